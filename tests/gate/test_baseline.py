"""What `boxgate baseline` calls a scenario, and what it says of limits that show little."""
from pathlib import Path

import pytest
from harness import FRAMES, SCENARIO, SOURCE, boxgate, gate, read_json, write_script

SANITIZED = True
MODELS = SOURCE / "tests/frames"
WIDE = ("--backend-p99-ms", "6e4", "--stage-p99-ms", "6e4")


def baseline(*more, **keywords):
    return boxgate("baseline", "profile", "--iterations", 3, "--warmup", 0, *more, **keywords)


def scenarios():
    return sorted(path.stem for path in Path("profile/scenarios").iterdir())


@pytest.mark.parametrize(
    "frame, name, recipe",
    [
        (FRAMES / "pen.npz", SCENARIO, "ssd-mobile-300-v1"),
        (MODELS / "yolov8n/jockey.npz", "yolov8_boxdecode", "yolov8"),
        (MODELS / "yolov8n/exported/jockey.npz", "yolov8_boxdecode", "yolov8"),
        (MODELS / "yolov8n-seg", "yolov8_seg_boxdecode", "yolov8-seg"),
        (MODELS / "yolox-nano/jockey.npz", "yolox_boxdecode", "yolox"),
    ],
)
def test_a_new_profiles_scenario_is_named_after_its_recipe_and_states_it(frame, name, recipe):
    baseline("--fixture", frame, *WIDE)
    assert scenarios() == [name]
    assert read_json(f"profile/scenarios/{name}.json")["recipe"] == recipe
    assert gate()["run_meta"]["measured"]["recipe"] == recipe


def test_a_profiles_only_scenario_keeps_its_name():
    yolo = ("--fixture", MODELS / "yolov8n/jockey.npz", *WIDE)
    baseline(*yolo, "--scenario", "doorbell")
    assert "doorbell.json exists" in baseline(*yolo, status=2).stderr
    baseline(*yolo, "--force")
    assert scenarios() == ["doorbell"]

    baseline(*yolo, "--scenario", "gate")
    baseline(*yolo)
    assert "yolov8_boxdecode.json exists" in baseline(*yolo, status=2).stderr
    assert scenarios() == ["doorbell", "gate", "yolov8_boxdecode"]


def test_a_command_is_not_replaced_unless_it_is_named():
    write_script("true")
    baseline(*WIDE, "--force")
    assert "command" in read_json("profile/scenarios/script.json") and SCENARIO in scenarios()


def test_a_p99_of_one_sample_is_said_to_show_little():
    one = ("--fixture", FRAMES / "pen.npz", "--iterations", 1, *WIDE)
    assert "1 sample, and a p99 needs 100" in baseline(*one).stderr
    assert "1 sample shows little" in gate()["run_meta"]["detail"]
    assert "shows little" in boxgate("run", "--profile-dir", "profile").stdout

    assert baseline(*one, "--iterations", 100, "--force").stderr == ""
    assert "shows little" not in gate()["run_meta"]["detail"]


def test_a_limit_that_is_already_exceeded_is_named():
    said = " ".join(baseline(*WIDE, "--stage-p99-ms", 1e-4, "--json").stderr.split())
    assert "already over its limit of 0.0001 ms" in said and "backend" not in said
