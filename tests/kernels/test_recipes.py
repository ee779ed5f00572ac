"""Each recipe against an independent reading of docs/recipes.md, in double precision."""
import numpy as np
import pytest
from harness import boxgate, boxgate_json

SANITIZED = True
SSD300 = ([38, 19, 10, 5, 3, 1], [4, 6, 6, 6, 4, 4])
SHAPES = {
    "ssd-mobile-300-v1": ([19, 10, 5, 3, 2, 1], [3] + [6] * 5),
    "ssd-mobile-320-v1": ([20, 10, 5, 3, 2, 1], [3] + [6] * 5),
    "ssdlite-mobile-320-v1": ([20, 10, 5, 3, 2, 1], [6] * 6),
    "ssd300-v1": SSD300,
    "ssd300-torchvision-v1": SSD300,
}
CLASSES = 11


def priors_of(recipe):
    rows = []
    for level, (grid, count) in enumerate(zip(*SHAPES[recipe])):
        scales = np.append(np.linspace(0.2, 0.95, 6), 1)
        step = 1 / grid
        if "ssd300" in recipe:
            scales = np.array([21, 45, 99, 153, 207, 261, 315]) / 300
            step = [8, 16, 32, 64, 100, 300][level] / 300
        s, between = scales[level], np.sqrt(scales[level] * scales[level + 1])
        shapes = [(s, 1), (between, 1), (s, 2), (s, 1 / 2), (s, 3), (s, 1 / 3)]
        if recipe.startswith("ssd-"):
            shapes = [(s if level else 0.1, 1), (s, 2), (s, 0.5), (s, 3), (s, 0.3333), (between, 1)]
        rows += [
            ((y + 0.5) * step, (x + 0.5) * step, side / ratio**0.5, side * ratio**0.5)
            for y in range(grid)
            for x in range(grid)
            for side, ratio in shapes[:count]
        ]
    priors = np.array(rows)
    if not recipe.startswith("ssd-"):
        priors[:, 0 if recipe == "ssd300-v1" else 2 :] = priors[
            :, 0 if recipe == "ssd300-v1" else 2 :
        ].clip(0, 1)
    return priors


def model_output(recipe):
    """Offsets as y, x, h, w and logits; the last anchors and a scattering of others pass."""
    random = np.random.default_rng(5)
    anchors = len(priors_of(recipe))
    logits = random.normal(-6, 1, (anchors, CLASSES))
    logits[:, 0] = 0
    for anchor in [*random.choice(anchors, 60), *range(anchors - 40, anchors)]:
        logits[anchor, random.integers(1, CLASSES)] = random.uniform(0, 5)
    return random.normal(0, 1, (anchors, 4)).astype(np.float32), logits.astype(np.float32)


def save(recipe, offsets, logits):
    arrays, first = {}, 0
    for level, (grid, count) in enumerate(zip(*SHAPES[recipe])):
        for kind, values in (
            ("loc", offsets if recipe.startswith("ssd-") else offsets[:, [1, 0, 3, 2]]),
            ("conf", logits),
        ):
            cells = values[first : first + grid * grid * count].reshape(grid, grid, count, -1)
            arrays[f"{kind}{level}"] = (
                cells.swapaxes(2, 3) if recipe == "ssd300-v1" else cells
            ).reshape(grid, grid, -1)
        first += grid * grid * count
    np.savez("frame.npz", **arrays, image_size=[4000, 3000])


def oracle(recipe, offsets, logits):
    priors, powers = priors_of(recipe), np.exp(logits.astype(float))
    scores = powers / (1 + powers if recipe.startswith("ssd-") else powers.sum(1, keepdims=True))
    centres = offsets[:, :2] * 0.1 * priors[:, 2:] + priors[:, :2]
    sizes = np.exp(offsets[:, 2:] * 0.2) * priors[:, 2:]
    low, high = (centres - sizes / 2).clip(0, 1), (centres + sizes / 2).clip(0, 1)
    classes, best = scores[:, 1:].argmax(1) + 1, scores[:, 1:].max(1)
    kept = []
    for i in np.argsort(-best)[: (best >= 0.3).sum()]:
        shared = (np.minimum(high[i], high[kept]) - np.maximum(low[i], low[kept])).clip(0).prod(1)
        union = (high[i] - low[i]).prod() + (high[kept] - low[kept]).prod(1) - shared
        if (high[i] > low[i]).all() and not (
            (shared / union > 0.6) & (classes[kept] == classes[i])
        ).any():
            kept.append(i)
    corners = np.floor(np.hstack([low, high]) * [3000, 4000, 3000, 4000] + 0.5)[kept]
    return (
        classes[kept],
        best[kept],
        np.hstack([corners[:, 1::-1], corners[:, :1:-1] - corners[:, 1::-1]]),
    )


def check(wanted, *options):
    options = ("--as-given", *options)  # random boxes do not agree with their neighbours
    found = boxgate_json("decode", "frame.npz", "--top-k", "200", *options)["frames"][0][
        "detections"
    ]
    assert len(found) > 50 and [box["class_id"] for box in found] == list(wanted[0])
    assert np.abs([box["score"] for box in found] - wanted[1]).max() <= 1e-6
    assert np.abs([[box[key] for key in "xywh"] for box in found] - wanted[2]).max() <= 1


@pytest.mark.parametrize("recipe", SHAPES)
def test_a_recipe(recipe):
    output = model_output(recipe)
    save(recipe, *output)
    if "ssd300" in recipe:
        assert "--recipe" in boxgate("decode", "frame.npz", "--as-given", status=2).stderr
    check(oracle(recipe, *output), *(["--recipe", recipe] if "ssd300" in recipe else []))


@pytest.mark.parametrize("name, write", [("priors.npy", np.save), ("priors.txt", np.savetxt)])
def test_custom_priors(name, write):
    output = model_output("ssd300-v1")
    save("ssd300-v1", *output)
    write(name, priors_of("ssd300-v1"))
    check(
        oracle("ssd300-v1", *output),
        "--priors",
        name,
        "--activation",
        "softmax",
        "--box-order",
        "xywh",
        "--channel-order",
        "anchor_minor",
        "--variances",
        "0.1,0.2",
    )
    assert "activation" in boxgate("decode", "frame.npz", "--priors", name, status=2).stderr


def test_ssd300_of_zeros_has_no_detections():
    save("ssd300-v1", np.zeros((8732, 4), np.float32), np.zeros((8732, 81), np.float32))
    options = ("--as-given", "--recipe", "ssd300-v1", "--score-threshold", "0.4")
    found = boxgate_json("decode", "frame.npz", *options)
    assert found["frames"][0]["detections"] == []
