"""For every recipe, the package gives what `boxgate decode` gives."""
import ctypes
import itertools

import boxgate as package
import numpy as np
import pytest
from harness import BUILD, FRAMES, SOURCE, boxgate, boxgate_json
from kernels.test_recipes import SHAPES as SSD_SHAPES
from kernels.test_recipes import model_output as ssd_output
from kernels.test_recipes import save as save_ssd

MODELS = SOURCE / "tests/frames"


def run_lengths(mask):
    """COCO's compressed counts of a dense mask."""
    flat = np.concatenate([[False], mask.T.ravel()])
    runs = np.diff([0, *np.flatnonzero(flat[1:] != flat[:-1]), mask.size]).tolist()
    text = ""
    for i, run in enumerate(runs):
        rest, more = run - (runs[i - 2] if i > 2 else 0), True
        while more:
            bits, rest = rest & 0x1F, rest >> 5
            more = rest != (-1 if bits & 0x10 else 0)
            text += chr(48 + bits + 0x20 * more)
    return text


def flags(keywords):
    def text(name, value):
        separator = "x" if name.endswith("size") else ","
        return separator.join(map(str, value)) if isinstance(value, tuple) else value

    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={text(name, value)}")
        for name, value in keywords.items()
        if value is not False
    ]


def compare(path, **keywords):
    """Returns the reading that both give."""
    decoder = package.Decoder(**keywords)
    found = decoder(np.load(path))
    [frame] = boxgate_json("decode", path, *flags(keywords))["frames"]
    listed = frame["detections"]
    assert len(found) == len(listed) > 0

    keys = {"boxes": "box", "scores": "score", "classes": "class_id"}
    for name, key in {**keys, "keypoints": "keypoints", "rotated": "rotated"}.items():
        ours = getattr(found, name)
        assert (ours is not None) == (key in listed[0])
        assert ours is None or np.array_equal(ours, np.array([d[key] for d in listed], ours.dtype))
    masks = [run_lengths(mask) for mask in found.dense_masks()] if found.masks else []
    assert masks == [d["mask"]["counts"] for d in listed if "mask" in d]

    assert decoder.reading == boxgate("decode", path, *flags(keywords)).stdout.splitlines()[0]
    return decoder.reading


def recipes():
    library = ctypes.CDLL(str(BUILD / "lib/libboxgate.so"))
    library.bg_recipe_at.restype = ctypes.POINTER(ctypes.c_char_p)  # a recipe starts with its name
    rows = itertools.takewhile(bool, map(library.bg_recipe_at, itertools.count()))
    return [row[0].decode() for row in rows]


# Where no frame of a recipe is at hand, another model's of the same shapes is taken as given.
REAL = {
    "yolov8": "yolov8n/soccer",
    "yolo26": "yolo26n/soccer",
    "yolov5": "yolov5n/soccer",
    "yolox": "yolox-nano/soccer",
    "nanodet": "nanodet-m/soccer",
    "yolov8-seg": "yolov8n-seg/soccer",
    "yolov5-seg": "yolov5n-seg/soccer",
    "yolov8-pose": "yolov8n-pose/soccer",
    "yolo26-pose": "yolo26n-pose/soccer",
    "yolov8-obb": "yolov8n-obb/harbor",
    "rtdetr": "deimv2-atto/soccer",
}
BORROWED = {
    "yolov10": "yolov8n/soccer",
    "darknet": "yolov5n/soccer",
    "nanodet-plus": "nanodet-m/soccer",
    "yolov6": "yolo26n/soccer",
    "yolo26-obb": "yolo26n-obb/airfield",
    "detr": "deimv2-atto/soccer",
}


def made_up(recipe):
    if recipe in SSD_SHAPES:
        save_ssd(recipe, *ssd_output(recipe))
    elif recipe == "decoded":
        rows = np.load(MODELS / "yolov8n/exported/jockey_onnx.npz")["output"][0].T.copy()
        np.savez("frame.npz", boxes=rows[:, :4], scores=rows[:, 4:])
    else:
        assert recipe == "yolo26-seg"
        masks = np.load(MODELS / "yolov8n-seg/soccer.npz")
        np.savez("frame.npz", **{**masks, **np.load(MODELS / "yolo26n/soccer.npz")})
    return "frame.npz"


@pytest.mark.parametrize("recipe", recipes())
def test_every_recipe(recipe):
    saved = {**REAL, **BORROWED}.get(recipe)
    path = MODELS / f"{saved}.npz" if saved else made_up(recipe)
    reading = compare(
        path, recipe=recipe, as_given=recipe not in REAL, top_k=40, score_threshold=0.1
    )
    assert reading.startswith(f"Read as {recipe}")


@pytest.mark.parametrize(
    "path, keywords",
    [
        (FRAMES / "soccer.npz", {}),
        (FRAMES / "soccer.npz", {"selection": "all_classes", "nms": "any_class", "classes": 40}),
        (
            "yolov8n/soccer.npz",
            {"image_size": (333, 777), "resize": "stretch", "clip": "before_nms"},
        ),
        ("yolov8n/exported/jockey.npz", {"kernel": "reference", "iou_threshold": 0.9}),
        ("yolov8n/exported/jockey_onnx.npz", {}),
        ("yolov8n-seg/dog_human.npz", {}),
        ("yolov8n-obb/exported/courts_pothole.npz", {"score_threshold": 0.05}),
        ("yolox-nano/exported/jockey.npz", {"recipe": "yolox"}),
        ("yolov5n/exported/jockey.npz", {"recipe": "yolov5", "input_size": (320, 320)}),
        ("yolov5n/soccer.npz", {"recipe": "yolov5", "anchors": tuple(range(20, 200, 10))}),
        (
            "ultraface/astronaut.npz",
            {
                "priors": MODELS / "ultraface/priors.npy",
                "activation": "softmax",
                "box_order": "xywh",
                "channel_order": "anchor_major",
                "variances": (0.1, 0.2),
            },
        ),
    ],
)
def test_keywords_are_the_commands_options(path, keywords):
    compare(MODELS / path, **keywords)


def test_notes_in_an_archive_are_passed_over():
    notes = {"path": "a.jpg", "names": {0: "person"}, "flipped": False}
    np.savez("frame.npz", **np.load(MODELS / "yolov8n/soccer.npz"), **notes)
    compare("frame.npz")
