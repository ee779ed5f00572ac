"""The shipped scenarios of other models and layouts, and `bench` on users' models."""
import shutil

import pytest
from harness import BUILD, SOURCE, STAGE, boxgate_json, edit_json, gate, read_json

PROFILES = SOURCE / "fixtures/profiles"
MODELS = SOURCE / "tests/frames"


def loosen(baseline):
    baseline["metrics_thresholds"].update(
        throughput_min=0, p50_max=1e6, p95_max=1e6, startup_max=1e6
    )
    baseline["iterations"] = 28
    for limits in baseline["component_latency_thresholds"].values():
        limits.update(p99_max_ms=60000, min_samples=28)


@pytest.mark.parametrize("profile", ["host", "modalix_default"])
@pytest.mark.parametrize(
    "scenario, stage_ms, recipe, work",
    [
        ("yolov8_boxdecode", 0.85, "yolov8", {"storage": "cblock", "top_k": 100}),
        ("yolov8_seg_boxdecode", 2, "yolov8-seg", {"storage": "cblock", "top_k": 24}),
        (
            "ssd_mobilenet_boxdecode_padded",
            0.93,
            "ssd-mobile-300-v1",
            {"storage": "hwc", "cell_align": 16, "selection": "all_classes"},
        ),
    ],
)
def test_a_long_scenario_runs_its_work(profile, scenario, stage_ms, recipe, work):
    shutil.copytree(PROFILES.parent, "share")
    baseline = f"share/profiles/{profile}/{scenario}.json"
    assert read_json(baseline)["component_latency_thresholds"][STAGE]["p99_max_ms"] == stage_ms
    assert read_json(f"share/profiles/{profile}/scenarios/{scenario}.json")["long"]

    edit_json(baseline, loosen)
    edit_json(f"share/profiles/{profile}/profile.json", lambda p: p.update(board_class="host"))
    meta = gate(scenario, profile=f"share/profiles/{profile}")["run_meta"]
    assert meta["measured"]["recipe"] == recipe and work.items() <= meta["work"].items()


def test_bench_times_only_the_provider_where_there_is_no_recipe():
    options = ("--recipe", "none", "--provider", BUILD / "tests/check/blazeface.so")
    boxgate_json(
        "baseline",
        "profile",
        "--fixture",
        MODELS / "blazeface",
        *options,
        "--iterations",
        3,
        "--backend-p99-ms",
        60000,
        "--stage-p99-ms",
        60000,
    )
    options += ("--expected", "profile/expected/boxdecode.json", "--iterations", 8)
    report = boxgate_json("bench", MODELS / "blazeface", *options)
    assert report["recipe"] == "none"
    assert {row["kernel"] for row in report["results"]} == {"blazeface"}
