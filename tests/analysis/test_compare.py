"""Is B slower than A? Sensitivity to small changes is a benchmark: see tools/benchmarks."""
from pathlib import Path

import pytest
from harness import (
    BUILD,
    PROVIDERS,
    boxgate,
    boxgate_json,
    copy_installation,
    gate,
    payload,
    prints,
    row,
    write_baseline,
    write_script,
)

QUICK = (
    "--pairs",
    "6",
    "--iterations",
    "20",
    "--warmup",
    "2",
    "--fixture",
    BUILD / "share/boxgate/frames/pen.npz",
)
FAST, SLOW = (f"--provider '{PROVIDERS}/{name}.so'" for name in ("right", "slow"))


def test_live_sides():
    slower = boxgate_json("compare", "--a", FAST, "--b", SLOW, *QUICK, status=1)
    change = slower["changes"][0]
    assert (
        slower["verdict"] == "slower"
        and 0 < change["low_percent"] <= change["change_percent"] <= change["high_percent"]
    )
    assert "B is faster than A" in boxgate("compare", "--a", SLOW, "--b", FAST, *QUICK).stdout
    copy_installation("other")
    assert (
        "no detectable change"
        in boxgate(
            "compare", "--a", "", "--b", "--installation other", "--threshold", "90000%", *QUICK
        ).stdout
    )


@pytest.mark.parametrize(
    "side, cause",
    [
        ("--top-k 3", "different work"),
        ("--bogus", "--bogus"),
        ("--installation absent", "no such executable"),
        (f"--provider '{PROVIDERS}/fail.so'", "side B"),
    ],
)
def test_live_sides_that_cannot_be_compared(side, cause):
    assert cause in boxgate("compare", "--a", "", "--b", side, *QUICK, status=2).stderr


def store(folder, *runs):
    write_script("cat next.json")
    for ms in runs:
        Path("next.json").write_text(prints(payload({"ms": ms}, {"ms": ms})).split("\n")[1])
        gate("--results-dir", folder)
    return folder


def test_stored_runs_count_their_variation():
    assert boxgate_json("compare", store("one", 0.1), store("another", 0.11))["verdict"] == "same"
    assert boxgate_json("compare", "one", store("double", 0.2), status=1)["verdict"] == "slower"
    store("one", *[0.099, 0.101] * 6)
    store("another", *[0.109, 0.111] * 6)
    assert boxgate_json("compare", "one", "another", status=1)["verdict"] == "slower"
    assert boxgate_json("compare", "another", "one")["verdict"] == "faster"
    assert boxgate_json("compare", "one", "another", "--threshold", "15")["verdict"] == "same"


def test_stored_runs_that_cannot_be_compared():
    store("a", 0.1)
    more = payload()
    more["component_latency"]["boxdecode_backend"] = [row("boxdecode_backend")]
    write_script(prints(more))
    gate("--results-dir", "b")
    assert "different spans" in boxgate("compare", "a", "b", status=2).stderr
    write_baseline("builtin", iterations=20)
    gate("--results-dir", "c", profile="builtin")
    gate("--results-dir", "d", "--score-threshold", "0.5", profile="builtin")
    assert "score_threshold" in boxgate("compare", "c", "d", status=2).stderr
    assert "share no scenario" in boxgate("compare", "a", "c", status=2).stderr
