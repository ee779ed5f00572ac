"""Masks, keypoints, rotated boxes and DETR against an independent reading of docs/recipes.md, in
double precision. It covers the recipes and exports of which there is no real frame."""
from pathlib import Path

import numpy as np
import pytest
from harness import boxgate, boxgate_json

SANITIZED = True
SIDE, WIDTH, HEIGHT = 128, 500, 333
FACTOR, PAD = SIDE / WIDTH, np.array([0, 21])
CELLS = np.array([(x, y, s) for s in (8, 16, 32) for y, x in np.ndindex(SIDE // s, SIDE // s)])
CENTRES, STRIDES = (CELLS[:, :2] + 0.5) * CELLS[:, 2:], CELLS[:, 2:]
LIT = [40, 137, 250, 270, 330]  # anchors, best first
RULES = ("--nms", "none", "--as-given")


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def draw(*shape, low=-1, high=1):
    return np.random.default_rng(shape).uniform(low, high, shape).astype(np.float32)


DISTANCES = draw(len(CELLS), 4, low=0.5, high=3)
BOXES = np.hstack([CENTRES - DISTANCES[:, :2] * STRIDES, CENTRES + DISTANCES[:, 2:] * STRIDES])
LOGITS = np.full((len(CELLS), 3), -9, np.float32)
LOGITS[LIT, 1] = [5, 4, 3, 2, 1]


def save(**arrays):
    geometry = {"image_size": [WIDTH, HEIGHT], "input_size": [SIDE, SIDE]}
    np.savez("frame.npz", **geometry, **arrays)


def save_heads(proto=None, **extras):
    ends = np.cumsum([(SIDE // s) ** 2 for s in (8, 16)])
    arrays = {
        f"{name}{level}": part.reshape(SIDE >> 3 + level, SIDE >> 3 + level, -1)
        for name, rows in {"loc": DISTANCES, "conf": LOGITS, **extras}.items()
        for level, part in enumerate(np.split(rows, ends))
    }
    save(**arrays, **({} if proto is None else {"proto": proto}))


def save_export(extras, centres=(BOXES[:, :2] + BOXES[:, 2:]) / 2, **others):
    rows = np.hstack([centres, BOXES[:, 2:] - BOXES[:, :2], sigmoid(LOGITS), extras])
    save(output0=rows.T[None].astype(np.float32), **others)


def decode(recipe, *options):
    found = boxgate_json("decode", "frame.npz", "--recipe", recipe, *RULES, *options)
    return found["frames"][0]["detections"]


def from_coco(mask):
    runs, number, shift = [], 0, 0
    for digit in (ord(character) - 48 for character in mask["counts"]):
        number, shift = number | (digit & 31) << shift, shift + 5
        if not digit & 32:
            number -= (digit & 16) << shift - 4
            runs.append(number + (runs[-2] if len(runs) > 2 else 0))
            number = shift = 0
    return np.repeat(np.arange(len(runs)) % 2, runs).reshape(mask["size"][::-1]).T


def within(box, height, width):
    rows, columns = np.ogrid[:height, :width]
    return (box[0] <= columns) & (columns < box[2]) & (box[1] <= rows) & (rows < box[3])


def source_mask(plane, box):
    for axis, pixels in ((1, WIDTH), (0, HEIGHT)):
        places = ((np.arange(pixels) + 0.5) * FACTOR + PAD[1 - axis]) / 4 - 0.5
        plane = np.apply_along_axis(lambda line: np.interp(places, range(32), line), axis, plane)
    return (plane > 0) & within((box - np.tile(PAD, 2)) / FACTOR, HEIGHT, WIDTH)


@pytest.mark.parametrize("form", ["heads", "export", "export with channels last"])
def test_masks_at_both_sizes_and_in_their_message(form):
    coefficients, proto = draw(len(CELLS), 16), draw(32, 32, 16)
    if form == "heads":
        save_heads(coef=coefficients, proto=proto)
    else:
        save_export(
            coefficients, output1=proto[None] if "last" in form else proto.transpose(2, 0, 1)[None]
        )
    recipe = "yolo26-seg" if form == "heads" else "yolov8-seg"
    found = decode(recipe, "--wire", "wire")

    sent = np.fromfile("wire", np.uint8)[4 + 24 * 24 :].reshape(24, 32, 32)
    assert len(found) == len(LIT) and not sent[len(LIT) :].any()
    for detection, anchor, cells in zip(found, LIT, sent):
        plane = proto.astype(float) @ coefficients[anchor]
        wanted = (plane > 0) & within(BOXES[anchor] / 4, 32, 32)
        assert np.array_equal(from_coco(detection["prototype_mask"]), wanted)
        assert np.array_equal(cells, 255 * wanted)
        assert (from_coco(detection["mask"]) != source_mask(plane, BOXES[anchor])).sum() <= 1


@pytest.mark.parametrize("depth", [2, 3])
@pytest.mark.parametrize("recipe", ["yolo26-pose", "yolov8-pose"])
def test_keypoints_with_and_without_visibility(recipe, depth):
    values = draw(len(CELLS), 6, depth, low=-3, high=3)
    places = CENTRES[:, None] + values[..., :2] * STRIDES[:, None]
    if recipe == "yolo26-pose":
        save_heads(kpt=values.reshape(len(CELLS), -1))
    else:
        save_export(np.dstack([places, sigmoid(values[..., 2:])]).reshape(len(CELLS), -1))

    found = np.array([each["keypoints"] for each in decode(recipe, "--keypoints", f"6x{depth}")])
    if recipe == "yolov8-pose":
        unnamed = boxgate_json("decode", "frame.npz", *RULES, "--keypoints", f"6x{depth}")
        assert [each["keypoints"] for each in unnamed["frames"][0]["detections"]] == found.tolist()

    wanted = ((places[LIT] - PAD) / FACTOR).clip(0, [WIDTH, HEIGHT])
    assert np.allclose(found[..., :2], wanted, atol=1e-3)
    assert np.allclose(found[..., 2], sigmoid(values[LIT, :, 2]) if depth == 3 else 1, atol=1e-6)


@pytest.mark.parametrize("recipe", ["yolo26-obb", "yolov8-obb"])
def test_rotated_boxes_in_radians_and_the_boxes_that_enclose_them(recipe):
    angles = draw(len(CELLS), 1, low=-0.7, high=2.3)
    u, v = (DISTANCES[:, 2:] - DISTANCES[:, :2]).T / 2
    cos, sin = np.cos(angles[:, 0]), np.sin(angles[:, 0])
    centres = CENTRES + np.stack([u * cos - v * sin, u * sin + v * cos], 1) * STRIDES
    if recipe == "yolo26-obb":
        save_heads(angle=angles)
    else:
        save_export(angles, centres)

    found = decode(recipe)
    centres, sizes = (centres - PAD) / FACTOR, (BOXES[:, 2:] - BOXES[:, :2]) / FACTOR
    wanted = np.hstack([centres, sizes, angles])[LIT]
    assert np.allclose([each["rotated"] for each in found], wanted, atol=1e-3)
    halves = (sizes * abs(cos)[:, None] + sizes[:, ::-1] * abs(sin)[:, None]) / 2
    around = np.hstack([centres - halves, centres + halves]).clip(0, [WIDTH, HEIGHT] * 2)
    assert np.allclose([each["box"] for each in found], around[LIT], atol=1e-3)


def test_detr_has_a_softmax_with_the_background_last():
    logits, boxes = draw(100, 7, low=-4, high=4), draw(100, 4, low=0.2, high=0.6)
    np.savez("frame.npz", pred_logits=logits[None], pred_boxes=boxes[None], image_size=[500, 333])
    scores = (np.exp(logits) / np.exp(logits).sum(1, keepdims=True))[:, :-1]
    best = np.argsort(-scores.max(1))[:24]

    found = decode("detr")
    corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
    assert [each["class_id"] for each in found] == list(scores.argmax(1)[best])
    assert np.allclose([each["score"] for each in found], scores.max(1)[best], atol=1e-6)
    wanted = corners.clip(0, 1)[best] * [500, 333, 500, 333]
    assert np.allclose([each["box"] for each in found], wanted, atol=1e-3)


@pytest.mark.parametrize(
    "recipe, arrays, options, words",
    [
        ("yolo26-seg", {"coef": (16,)}, [], "there is no proto"),
        ("yolo26-seg", {"proto": (32, 32, 16)}, [], "a coef at each level"),
        ("yolo26-seg", {"coef": (16,), "proto": (32, 32, 24)}, [], "as many channels"),
        ("yolo26-seg", {"coef": (4,), "proto": (1028, 1028, 4)}, [], "1024"),
        ("yolo26-seg", {"coef": (16,), "proto": (20, 32, 16)}, [], "proto is 32x20"),
        ("yolo26-pose", {}, [], "need a kpt"),
        ("yolo26-pose", {"kpt": (24,)}, [], "8x3"),
        ("yolo26-pose", {"kpt": (35,)}, [], "kpt has 35"),
        ("yolo26-pose", {"kpt": (51,)}, ["--keypoints", "16x3"], "need a kpt"),
        ("yolo26-pose", {"kpt": (771,)}, [], "256"),
        ("yolo26-obb", {}, [], "need an angle"),
        ("yolo26-obb", {"angle": (1,)}, ["--resize", "stretch"], "letterbox"),
        ("yolo26-obb", {"angle": (1,)}, ["--clip", "before_nms"], "clipped"),
        ("yolo26", {}, ["--angle", "radians"], "angle"),
        ("yolo26", {}, ["--keypoints", "17x3"], "keypoints"),
    ],
)
def test_a_missing_or_mismatched_array_is_refused_by_name(recipe, arrays, options, words):
    save_heads(
        **{
            name: draw(*(shape if name == "proto" else (len(CELLS), *shape)))
            for name, shape in arrays.items()
        }
    )
    done = boxgate(
        "decode", "frame.npz", "--recipe", recipe, *RULES, *options, "--wire", "w", status=2
    )
    assert words in done.stderr.split("\n")[0] and not Path("w").exists()
