"""Users' own decoders under the gate; baselines and soaks."""
import os
import pty
import shutil
from pathlib import Path

import pytest
from harness import (
    BACKEND,
    BOXGATE,
    BUILD,
    FRAMES,
    PROVIDERS,
    SCENARIO,
    STAGE,
    boxgate,
    boxgate_json,
    fake_sysfs,
    gate,
    read_json,
    write_baseline,
)


@pytest.mark.parametrize(
    "library",
    [PROVIDERS / "right.so", PROVIDERS / "ties.so", BUILD / "tools/libexample_provider.so"],
)
def test_a_right_provider_passes_under_its_own_name(library):
    write_baseline("profile", iterations=56)
    meta = gate("--provider", library, "--streams", "2")["run_meta"]
    assert meta["subject"] == "provider" and len(meta["digests"]["provider"]) == 64
    assert f"provider: {meta['measured']['kernel']}" in boxgate("report", "boxgate-results").stdout


def test_decode_can_use_a_provider():
    assert (
        boxgate("decode", FRAMES, "--provider", PROVIDERS / "right.so").stdout
        == boxgate("decode", FRAMES).stdout
    )
    assert (
        "provider failed"
        in boxgate("decode", FRAMES, "--provider", PROVIDERS / "fail.so", status=2).stderr
    )


@pytest.mark.parametrize(
    "name, code, cause",
    [
        ("crash", "ENV_RUNTIME_CRASH", "signal 9"),
        ("hang", "ENV_TIMEOUT", "deadline"),
        ("wrong", "HARNESS_COMPONENT_UNRELIABLE", "wrong output"),
        ("stale", "HARNESS_COMPONENT_UNRELIABLE", "'baby_bear'"),
        ("silent", "HARNESS_COMPONENT_UNRELIABLE", "no boxes were published"),
        ("fail", "HARNESS_COMPONENT_UNRELIABLE", "no boxes were published"),
        ("refuse", "HARNESS_SCHEMA_INVALID", "not today"),
        ("future", "HARNESS_SCHEMA_INVALID", "interface version 99"),
        ("absent", "HARNESS_SCHEMA_INVALID", "absent.so"),
        (
            "../../../tools/libplain_peer",
            "HARNESS_SCHEMA_INVALID",
            "does not define boxgate_provider",
        ),
    ],
)
def test_a_faulty_provider_fails_for_its_own_reason(name, code, cause):
    result = gate(
        "--provider",
        PROVIDERS / f"{name}.so",
        "--scenario-timeout-sec",
        2 if name == "hang" else 180,
        status=1,
    )
    assert result["reason_code"] == code and cause in result["run_meta"]["detail"]


def test_a_provider_of_another_architecture():
    content = bytearray((PROVIDERS / "right.so").read_bytes())
    content[18] = 62 + 183 - content[18]
    Path("other.so").write_bytes(content)
    assert "is built for" in gate("--provider", "other.so", status=1)["run_meta"]["detail"]


def test_a_baseline_moves_with_its_repository_and_runs_as_canonical():
    Path("repo/frames").mkdir(parents=True)
    shutil.copy(FRAMES / "pen.npz", "repo/frames")
    shutil.copy(PROVIDERS / "right.so", "repo")
    arguments = (
        "baseline",
        "repo/profile",
        "--fixture",
        "repo/frames",
        "--provider",
        "repo/right.so",
        "--top-k",
        "5",
        "--iterations",
        "50",
        "--backend-p99-ms",
        "50000",
        "--stage-p99-ms",
        "60000",
    )
    boxgate(*arguments)
    assert "--force" in boxgate(*arguments, status=2).stderr
    boxgate(*arguments, "--force")
    os.rename("repo", "clone")
    meta = gate(profile="clone/profile")["run_meta"]
    assert (meta["execution_purpose"], meta["subject"], meta["work"]["top_k"]) == (
        "baseline_comparison",
        "provider",
        5,
    )


def test_measured_limits_are_the_worst_run_plus_the_margin():
    written = boxgate_json(
        "baseline", "profile", "--runs", "3", "--margin", "50", "--iterations", "50"
    )
    limits = read_json(f"profile/{SCENARIO}.json")["component_latency_thresholds"]
    for component in (BACKEND, STAGE):
        assert (
            1.5
            <= limits[component]["p99_max_ms"] / written["worst_p99_ms"][component] + 1e-9
            <= 1.52
        )
    assert (
        "varies"
        in boxgate("baseline", "none", "--provider", PROVIDERS / "stale.so", status=2).stderr
    )
    assert not Path("none").exists()


@pytest.mark.parametrize("name, drifting", [("drifting", True), ("steady", False)])
def test_a_soak_shows_drift_beside_the_sensors(name, drifting):
    env = fake_sysfs(
        {
            "class/hwmon/hwmon0/power1_input": "2500000",
            "class/thermal/thermal_zone0/type": "cpu-thermal",
            "class/thermal/thermal_zone0/temp": "55000",
            "devices/system/cpu/cpu0/cpufreq/scaling_cur_freq": "1400000",
        }
    )
    write_baseline("profile", iterations=10)
    shown = boxgate(
        "run",
        "--profile-dir",
        "profile",
        "--duration",
        "3s",
        "--warmup",
        "1",
        "--provider",
        PROVIDERS / f"{name}.so",
        env=env,
    ).stdout
    meta = read_json(f"boxgate-results/{SCENARIO}.json")["run_meta"]
    assert (
        meta["soak"]["drifting"] is drifting
        and "2.50 W on average" in shown
        and "mJ a frame" in shown
    )
    assert (1400, 55) in [
        (window["cpu_mhz"], window["temperature_c"]) for window in meta["soak"]["windows"]
    ]
    assert "over the soak" in boxgate("report", "boxgate-results").stdout


def test_a_terminal_gets_a_progress_bar_and_colour_unless_told_not_to(monkeypatch):
    write_baseline("profile", iterations=10)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("BOXGATE_SYSFS", os.getcwd())
    for no_color in ("", "1"):
        monkeypatch.setenv("NO_COLOR", no_color)
        shown = bytearray()
        command = [
            str(BOXGATE),
            "run",
            "--profile-dir",
            "profile",
            "--duration",
            "600ms",
            "--rate",
            "100",
        ]
        assert pty.spawn(command, lambda fd: shown.extend(data := os.read(fd, 4096)) or data) == 0
        assert (
            (b"\033[1;32mPASS" in shown and b"[###" in shown)
            if not no_color
            else b"\033" not in shown
        )
        assert b"not available" in shown


def test_a_longer_run_takes_no_more_memory_beyond_its_samples():
    write_baseline("profile", iterations=10)
    short, long = (
        gate(
            "--fixture",
            FRAMES / "pen.npz",
            "--iterations",
            count,
            "--input-cache",
            "warm",
            "--score-threshold",
            "0.9",
        )["metrics"]["rss_peak_kb"]
        for count in (1000, 50000)
    )
    assert long < short + 2500


def test_a_provider_that_leaves_another_rounding_mode_is_measured_as_usual():
    work = {"provider": str(PROVIDERS / "rounding.so"), "score_threshold": 0.3, "rate": 1000.1}
    write_baseline("profile", iterations=14, how=work)
    assert gate()["run_meta"]["work_done"]["score_threshold"] == 0.3


@pytest.mark.parametrize("habit, word", [("nan", "NaN"), ("infinite", "infinite")])
def test_a_score_that_is_not_finite_is_named(habit, word):
    provider = PROVIDERS / f"{habit}.so"
    done = boxgate("decode", FRAMES / "pen.npz", "--json", "--provider", provider, status=2)
    assert f"the score of box 0 is {word}" in " ".join(done.stderr.split()) and not done.stdout
