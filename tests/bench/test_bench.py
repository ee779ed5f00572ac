"""`bench` and `doctor` report what they measured. How fast that is, is not tested here."""
import numpy as np
import pytest
from harness import FRAMES, PROVIDERS, boxgate, boxgate_json, fake_sysfs


def test_every_kernel_is_timed_warm_and_cold_beside_the_floor():
    report = boxgate_json("bench", "--iterations", "28", "--provider", PROVIDERS / "right.so")
    assert not report["synthetic"] and report["frames"] == 14
    assert {("portable", "warm"), ("portable", "cold"), ("test-right", "cold")} <= {
        (r["kernel"], r["input_cache"]) for r in report["results"]
    }
    assert all(r["ratio"] == pytest.approx(r["p50_us"] / r["floor_us"]) for r in report["results"])


@pytest.mark.parametrize(
    "options, passing",
    [
        ("--recipe ssd300-v1 --classes 8", 87),
        ("--recipe ssdlite-mobile-320-v1 --dtype bf16", 32),
        ("--density 0.5 --activation none --dtype uint8", 959),
        ("--recipe yolov8 --input-size 320x160 --background last", 11),
        ("--recipe yolo26 --input-size 320x320 --dtype fp32", 21),
        ("--recipe yolox --activation none", 35),
        ("--recipe yolov5 --input-size 320x320 --dtype bf16", 63),
        ("--recipe nanodet --storage hwc16", 35),
    ],
)
def test_synthetic_frames_have_the_density_asked_for_and_are_called_so(options, passing):
    shown = boxgate(
        "bench", "--iterations", "8", "--warmup", "1", "--kernel", "auto", *options.split()
    ).stdout
    assert "synthetic frames" in shown and f"and {passing}.0 candidates" in shown


def test_headroom_ends_at_the_ceiling_or_where_a_limit_breaks():
    quick = ("bench", FRAMES / "pen.npz", "--headroom", "--rate", "20000", "--warmup", "1")
    report = boxgate_json(*quick, "--backend-p99-ms", "60000", "--stage-p99-ms", "60000")
    assert (report["candidates"]["most_that_holds"], report["candidates"]["breaks_at"]) == (
        1917,
        None,
    )
    assert report["streams"]["most_that_holds"] < report["streams"]["breaks_at"]
    shown = boxgate(*quick, "--backend-p99-ms", "0.000001").stdout
    assert "0 candidates a synthetic frame hold" in shown and "backend p99 broken" in shown


def test_headroom_is_searched_on_the_fixtures_own_shapes():
    """YOLOv5 with a fourth level and two classes, which is not the recipe's usual model."""
    heads = {f"head{i}": np.full((8 >> i, 8 >> i, 21), -9, np.float32) for i in range(4)}
    np.savez("frame.npz", **heads, input_size=[64, 64])
    model = ("frame.npz", "--recipe", "yolov5", "--anchors", ",".join(["10,20"] * 12))
    quick = ("--rate", "20000", "--backend-p99-ms", "60000", "--stage-p99-ms", "60000")
    search = boxgate_json("bench", *model, "--headroom", *quick)["candidates"]
    assert search["most_that_holds"] == search["ceiling"] == 255


def test_the_doctor_says_what_to_do():
    env = fake_sysfs(
        {
            "devices/system/cpu/cpu0/cpufreq/scaling_governor": "powersave",
            "class/thermal/thermal_zone0/type": "cpu-thermal",
            "class/thermal/thermal_zone0/temp": "91000",
            "devices/system/cpu/cpu0/topology/thread_siblings_list": "0-1",
        }
    )
    checks = {check["name"]: check for check in boxgate_json("doctor", env=env)["checks"]}
    assert not any(checks[name]["ok"] for name in ("governor", "temperature_c", "sibling_threads"))
    assert (
        checks["lttng"]["ok"]
        and checks["emulation"]["ok"]
        and checks["memory_read_gb_s"]["value"] > 0
    )
    assert "cpupower" in boxgate("doctor", env=env).stdout
