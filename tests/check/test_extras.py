"""Masks, keypoints and rotated boxes through the gate: a provider's, and what `decode` shows."""
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import (
    BUILD,
    SCENARIO,
    SOURCE,
    boxgate,
    boxgate_json,
    edit_json,
    gate,
    read_json,
    write_baseline,
    write_json,
)

SANITIZED = True
MODELS = SOURCE / "tests/frames"
FRAME = {
    "seg": MODELS / "yolov8n-seg/dog_human.npz",
    "pose": MODELS / "yolov8n-pose/soccer.npz",
    "obb": MODELS / "yolov8n-obb/harbor.npz",
}
KEY = {"seg": "prototype_mask", "pose": "keypoints", "obb": "rotated"}
PROVIDER = ("--provider", BUILD / "tests/check/extras.so")
LOOSE = (
    "--scenario",
    SCENARIO,
    "--iterations",
    6,
    "--warmup",
    2,
    "--backend-p99-ms",
    60000,
    "--stage-p99-ms",
    60000,
)
RECORDED = Path(f"profile/expected/{SCENARIO}.json")
WRONG = "HARNESS_COMPONENT_UNRELIABLE"
each_kind = pytest.mark.parametrize("kind", FRAME)


def baseline(kind, *options, **keywords):
    return boxgate("baseline", "profile", "--fixture", FRAME[kind], *LOOSE, *options, **keywords)


def assert_fails(habit, words):
    result = gate("--results-dir", habit, env={"HABIT": habit}, status=1)
    assert result["reason_code"] == WRONG
    assert re.search(words, result["run_meta"]["detail"])


@each_kind
@pytest.mark.parametrize("recorded", [True, False])
def test_a_provider_with_wrong_stale_or_missing_extras_fails(kind, recorded):
    if recorded:
        baseline(kind, *PROVIDER)
        assert KEY[kind] in RECORDED.read_text()
    else:
        work = {"fixture": str(FRAME[kind]), "recipe": f"yolov8-{kind}", "warmup": 2}
        write_baseline("profile", iterations=6, how={**work, "provider": str(PROVIDER[1])})

    for habit in ("exact", "near", "reworded"):
        gate(env={"HABIT": habit})
    how = {"seg": "12 differ", "pose": "keypoint 16 is at", "obb": "radians, not"}[kind]
    assert_fails("wrong", f"(?s)1 box reshaped.*{how}")
    for habit in ("stale", "missing", "blank"):
        assert_fails(habit, "wrong output")


@each_kind
@pytest.mark.parametrize(
    "habit, cause", [("missing", "none that is valid"), ("blank", "agree with boxgate's own")]
)
def test_such_a_provider_is_not_recorded(kind, habit, cause):
    assert cause in baseline(kind, *PROVIDER, env={"HABIT": habit}, status=2).stderr
    assert not Path("profile").exists()


@each_kind
def test_what_decode_prints_can_be_expected_but_not_without_its_extras(kind):
    write_json("right.json", boxgate_json("decode", FRAME[kind]))
    check = ("decode", FRAME[kind], "--expected", "right.json", "--pixel-tolerance", 0.001)
    extras = {"seg": "masks", "pose": "keypoints", "obb": "angles"}[kind]
    assert f"with their {extras}" in boxgate(*check).stderr
    boxgate(*check, *PROVIDER)
    boxgate(*check, *PROVIDER, env={"HABIT": "wrong"}, status=1)

    for value in ([1, 2], {"size": [160, 160], "counts": "123"}):
        edit_json(
            "right.json", lambda f: f["frames"][0]["detections"][0].update({KEY[kind]: value})
        )
        assert KEY[kind] in boxgate(*check, status=2).stderr
    edit_json("right.json", lambda file: file["frames"][0]["detections"][0].pop(KEY[kind]))
    assert f'"{KEY[kind]}" is needed' in boxgate(*check, status=2).stderr


@pytest.mark.parametrize("kind", ["seg", "pose"])
def test_a_scenario_does_the_extras_only_if_it_names_their_recipe(kind):
    baseline(kind)
    scenario = f"profile/scenarios/{SCENARIO}.json"
    assert read_json(scenario)["recipe"] == f"yolov8-{kind}"
    assert gate()["run_meta"]["measured"]["recipe"] == f"yolov8-{kind}"

    edit_json(scenario, lambda work: work.pop("recipe"))
    assert gate()["run_meta"]["measured"]["recipe"] == "yolov8"

    shutil.copy(FRAME[kind], "other.npz")
    meta = gate("--fixture", "other.npz")["run_meta"]
    assert meta["measured"]["recipe"] == meta["work"]["recipe"] == f"yolov8-{kind}"


def test_a_scenario_with_no_recipe_is_refused_for_a_model_with_angles():
    write_baseline("profile", iterations=6, how={"fixture": str(FRAME["obb"])})
    assert "angle" in gate(status=1)["run_meta"]["detail"]
    assert "angle" in boxgate("decode", FRAME["obb"], "--recipe", "yolov8", status=2).stderr


@pytest.mark.parametrize(
    "kind, changes, words",
    [
        ("seg", {"proto": None}, "there is no proto"),
        ("seg", {"coef1": None}, "a coef at each level"),
        ("seg", {"proto": lambda proto: proto[..., :16]}, "as many channels"),
        ("pose", {"kpt2": lambda kpt: kpt[..., :48]}, "a kpt at each level"),
        ("obb", {"angle0": None}, "an angle at each level"),
    ],
)
def test_extras_that_do_not_fit_are_never_left_out_unasked(kind, changes, words):
    arrays = dict(np.load(FRAME[kind]))
    for name, change in changes.items():
        array = arrays.pop(name)
        arrays.update({name: change(array)} if change else {})
    np.savez("frame.npz", **arrays)
    assert words in boxgate("decode", "frame.npz", status=2).stderr
    boxgate("decode", "frame.npz", "--recipe", "yolov8", status=2 if kind == "obb" else 0)


def test_a_prototype_may_have_its_channels_first_beside_heads_that_do_not():
    arrays = dict(np.load(FRAME["seg"]))
    np.savez("dog_human.npz", **{**arrays, "proto": arrays["proto"].transpose(2, 0, 1).copy()})
    assert boxgate_json("decode", "dog_human.npz") == boxgate_json("decode", FRAME["seg"])


def test_a_message_past_its_limit_is_refused():
    done = boxgate("decode", FRAME["seg"], "--top-k", 20000, "--wire", "wire", status=2)
    assert "256 MiB" in done.stderr and not Path("wire").exists()
    assert "256 MiB" in baseline("seg", "--top-k", 20000, status=2).stderr


def test_the_table_has_rotated_boxes_and_not_those_around_them():
    best = boxgate_json("decode", FRAME["obb"])["frames"][0]["detections"][0]
    titles, first = boxgate("decode", FRAME["obb"]).stdout.splitlines()[3:5]
    assert titles.split()[2:7] == ["cx", "cy", "w", "h", "radians"]
    assert np.allclose([float(word) for word in first.split()[2:7]], best["rotated"], atol=0.051)


def drawing(kind, *options, **keywords):
    found = boxgate_json("decode", FRAME[kind], "--draw", "page.html", *options, **keywords)
    [figure] = re.findall(r"<figure>.*</figure>", Path("page.html").read_text(), re.S)
    return found["frames"][0], ElementTree.fromstring(figure)


@pytest.mark.parametrize("kind, tag", [("seg", "path"), ("pose", "line"), ("obb", "polygon")])
def test_each_detection_is_drawn_with_its_extras(kind, tag):
    frame, figure = drawing(kind)
    groups = figure.findall("svg/g")
    assert len(groups) == len(frame["detections"]) > 1
    assert all(group.find(tag) is not None for group in groups)


def test_labels_stay_apart_and_inside_the_image():
    frame, figure = drawing("obb", "--top-k", 300)
    covered = np.zeros((frame["height"], frame["width"]), int)
    size = int(figure.find("svg").get("font-size"))
    labels = figure.findall("svg/g/text[@class='placed']")
    for label in labels:
        x, y, width = (int(float(label.get(key))) for key in ("x", "y", "textLength"))
        assert 0 <= x <= frame["width"] - width and 0 <= y <= frame["height"] - size
        covered[y : y + size, x : x + width] += 1
    assert covered.max() == 1 and len(labels) > 30


def test_a_providers_drawing_shows_where_boxgate_differs():
    _, same = drawing("seg", *PROVIDER)
    assert "by extras.so, the same as boxgate's own" in "".join(same.itertext())
    _, other = drawing("seg", *PROVIDER, env={"HABIT": "wrong"})
    assert len(other.findall("svg/g[@class='own']")) == 1
    assert sum(text.text.startswith("≠") for text in other.iter("text")) == 1
