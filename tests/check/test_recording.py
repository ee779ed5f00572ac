"""A provider's own output as its reference: from `baseline` to `run`."""
import json
import os
import shutil
from pathlib import Path

import pytest
from harness import BUILD, FRAMES, SCENARIO, SOURCE, boxgate, boxgate_json, gate, write_json

HABITS = ("--provider", BUILD / "tests/check/habits.so", "--storage", "hwc")
LOOSE = ("--iterations", 28, "--backend-p99-ms", 60000, "--stage-p99-ms", 60000)
RECORDED = Path(f"profile/expected/{SCENARIO}.json")
WRONG = "HARNESS_COMPONENT_UNRELIABLE"


def baseline(*options, **keywords):
    return boxgate("baseline", "profile", *LOOSE, *options, **keywords)


@pytest.mark.parametrize(
    "habit",
    [
        "score_sort",
        "polynomial_exp",
        "grouped_by_class",
        "inclusive_width",
        "areas_plus_one",
        "cap_before_nms",
        "no_background_ids",
        "unclipped",
    ],
)
def test_an_ordinary_decoder_passes_until_it_loses_a_box(habit, monkeypatch):
    monkeypatch.setenv("HABIT", habit)
    options = (*HABITS, "--iou-threshold", 0.5)
    # Without a recording, the habit alone fails it.
    unrecorded = gate(*options, "--results-dir", "other", profile="plain", status=1)
    assert unrecorded["reason_code"] == WRONG

    shown = baseline(*options).stdout
    assert "agree with boxgate's own" in shown
    assert ("every class is one lower" in shown) == (habit == "no_background_ids")
    assert gate()["run_meta"]["execution_purpose"] == "baseline_comparison"

    lost = gate(env={"LOSE_A_BOX": "1"}, status=1)
    assert lost["reason_code"] == WRONG
    assert "1 of 14 frames differs" in lost["run_meta"]["detail"]
    assert "1 box missing" in lost["run_meta"]["detail"]


def test_the_recording_has_a_line_for_each_box_in_one_order():
    written = boxgate_json("baseline", "profile", *LOOSE, *HABITS)["recorded"]
    assert (written["boxes"], written["agreement"], written["pattern"]) == (77, 1, None)
    text = RECORDED.read_text()
    assert [line.count('"score"') for line in text.splitlines()].count(1) == 77
    exactly = ("--score-tolerance", 0, "--pixel-tolerance", 0)
    boxgate("decode", FRAMES, *HABITS, "--expected", RECORDED, *exactly)

    baseline(*HABITS, "--force", env={"HABIT": "grouped_by_class"})
    assert RECORDED.read_text() == text


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("empty", "no box in any frame"),
        ("varying", "varies between runs"),
        ("not_a_number", "score of box 0 is NaN"),
        ("crash", "crashed with signal 9"),
        ("swapped", "x and y are swapped"),
        ("letterbox", "boxes fit a letterbox"),
    ],
)
def test_output_that_is_no_reference_is_not_recorded(fault, cause):
    assert cause in baseline(*HABITS, env={"HABIT": fault}, status=2).stderr
    assert not Path("profile").exists()


def test_as_given_accepts_odd_output_but_not_empty_output():
    baseline(*HABITS, "--as-given", env={"HABIT": "empty"}, status=2)
    assert "swapped" in baseline(*HABITS, "--as-given", env={"HABIT": "swapped"}).stdout
    gate(env={"HABIT": "swapped"})


def test_a_refused_baseline_leaves_the_old_recording():
    baseline(*HABITS)
    text = RECORDED.read_text()
    baseline(*HABITS, "--force", env={"HABIT": "swapped"}, status=2)
    assert RECORDED.read_text() == text


def test_a_given_expected_file_checks_the_provider_and_nothing_is_recorded(monkeypatch):
    own = write_json("own.json", boxgate_json("decode", FRAMES))
    monkeypatch.setenv("HABIT", "no_background_ids")
    assert "one lower" in baseline(*HABITS, "--expected", own, status=2).stderr

    theirs = write_json("theirs.json", boxgate_json("decode", FRAMES, *HABITS))
    baseline(*HABITS, "--expected", theirs)
    assert not RECORDED.exists()
    gate()


def test_an_expected_file_without_a_box_is_no_reference(monkeypatch):
    monkeypatch.setenv("HABIT", "empty")
    empty = write_json("empty.json", boxgate_json("decode", FRAMES, *HABITS, "--as-given"))
    assert "no box in any frame" in baseline(*HABITS, "--expected", empty, status=2).stderr
    assert not Path("profile").exists()


def test_the_recording_moves_with_its_repository():
    shutil.copytree(FRAMES, "repo/frames")
    shutil.copy(HABITS[1], "repo")
    options = ("--fixture", "repo/frames", "--provider", "repo/habits.so", *HABITS[2:], *LOOSE)
    boxgate("baseline", "repo/profile", *options, env={"HABIT": "unclipped"})
    os.rename("repo", "clone")
    gate(profile="clone/profile", env={"HABIT": "unclipped"})


def test_a_model_with_no_recipe_is_gated():
    frames = ("--fixture", SOURCE / "tests/frames/blazeface", "--recipe", "none")
    provider = ("--provider", BUILD / "tests/check/blazeface.so")
    assert "--provider" in baseline(*frames, status=2).stderr
    unrecorded = gate(*frames, *provider, "--results-dir", "other", profile="plain", status=1)
    assert "nothing to check" in unrecorded["run_meta"]["detail"]

    assert "agree" not in baseline(*frames, *provider).stdout
    astronaut = json.loads(RECORDED.with_stem("boxdecode").read_text())["frames"][0]
    face = astronaut["detections"][0]
    # The astronaut's face is at about 225,115 of the photograph.
    assert face["x"] < 225 < face["x"] + face["w"] < 320
    assert face["y"] < 115 < face["y"] + face["h"] < 220

    gate()
    assert gate(env={"LOSE_A_BOX": "1"}, status=1)["reason_code"] == WRONG
