"""Is B slower than A? Sensitivity to small changes is a benchmark: see tools/benchmarks."""
import json
import re
from pathlib import Path

import pytest
from harness import (
    BUILD,
    PROVIDERS,
    SCENARIO,
    boxgate,
    boxgate_json,
    copy_installation,
    gate,
    payload,
    prints,
    row,
    write_baseline,
    write_json,
    write_program,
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
        ("--bogus", "--bogus"),
        ("--installation absent", "no such executable"),
        (f"--provider '{PROVIDERS}/fail.so'", "side B"),
    ],
)
def test_live_sides_that_cannot_be_compared(side, cause):
    assert cause in boxgate("compare", "--a", "", "--b", side, *QUICK, status=2).stderr


@pytest.mark.parametrize(
    "a, b, said",
    [
        ("", "--score-threshold 0.5", "--score-threshold is 0.3 in A, and 0.5 in B"),
        ("--dtype int8", "--dtype fp32", "--dtype is int8 in A, and fp32 in B"),
        ("--top-k 24", "--top-k 24", None),
    ],
)
def test_live_sides_may_do_the_work_that_they_name(a, b, said):
    shown = boxgate("compare", "--a", a, "--b", b, "--threshold", "90000%", *QUICK).stdout
    assert (f"The work differs: {said}." in shown) if said else ("differs" not in shown)


def test_another_installation_may_not_do_other_work_unasked():
    copy_installation("other")
    program = Path(f"other/libexec/boxgate/perf_{SCENARIO}_test").resolve()
    program.rename(f"{program}.real")
    write_program(program, f'exec {program}.real "$@" --top-k 5')
    refusal = boxgate("compare", "--b", "--installation other", *QUICK, status=2).stderr
    assert "different work" in refusal and "top_k" in refusal


def test_a_change_is_that_of_its_columns():
    live = boxgate_json("compare", "--a", FAST, "--b", FAST, *QUICK, status=None)
    stored = boxgate_json("compare", store("a", 0.1, 0.2, 0.2), store("b", 0.19, 0.19, 0.19))
    for change in live["changes"] + stored["changes"]:
        assert change["b_ms"] / change["a_ms"] == pytest.approx(1 + change["change_percent"] / 100)


@pytest.mark.parametrize(
    "a, b, status",
    [
        (FAST, SLOW, 1),
        (SLOW, FAST, 0),
        (FAST, f"--provider '{PROVIDERS}/fail.so'", 125),
        ("--provider absent.so", FAST, 128),
        ("--provider absent.so", "--provider absent.so", 128),
    ],
)
def test_a_bisection_is_told_bad_good_skip_or_stop(a, b, status):
    boxgate("compare", "--bisect", "--a", a, "--b", b, *QUICK, status=status)


def test_a_bisection_skips_what_is_inconclusive():
    folders = store("a", 0.1), store("b", 0.11)
    assert boxgate("compare", "--bisect", *folders, status=125).stdout.startswith("inconclusive")
    boxgate("compare", *folders)


def test_a_long_comparison_is_not_silent_in_a_log():
    slow = ("--provider", PROVIDERS / "steady.so", "--iterations", 6, "--warmup", 0)
    done = boxgate("compare", "--b", "", *QUICK, *slow, "--json", status=None)
    assert re.search(r"^comparing: \d pairs? done, about \d+ s to go$", done.stderr, re.M)
    assert json.loads(done.stdout)["paired"]


def test_live_sides_do_the_work_of_a_profile():
    write_baseline("profile", iterations=20, how={"provider": f"{PROVIDERS}/slow.so", "warmup": 2})
    sides = ("compare", "--profile-dir", "profile", "--pairs", "6", "--a", FAST)
    assert boxgate_json(*sides, status=1)["verdict"] == "slower"
    boxgate(*sides, "--b", "--iterations 20", status=1)

    write_baseline("profile", "second", iterations=20, how={"fixture": "absent.npz"})
    assert "--scenario" in boxgate(*sides, status=2).stderr
    assert "absent.npz" in boxgate(*sides, "--scenario", "second", status=2).stderr
    assert SCENARIO in boxgate(*sides, "--scenario", "typo", status=2).stderr


def store(folder, *runs, flags=()):
    """A run of None crashes."""
    write_script("cat next.json")
    for ms in runs:
        Path("next.json").unlink(missing_ok=True)
        if ms:
            write_json("next.json", payload({"ms": ms}, {"ms": ms}))
        gate("--results-dir", folder, *flags, status=0 if ms else 1)
    return folder


def test_stored_runs_count_their_variation():
    few = boxgate_json("compare", store("one", 0.1), store("another", 0.11))
    assert few["verdict"] == "inconclusive"
    assert boxgate_json("compare", "one", store("double", 0.2), status=1)["verdict"] == "slower"
    store("one", *[0.099, 0.101] * 6)
    store("another", *[0.109, 0.111] * 6)
    assert boxgate_json("compare", "one", "another", status=1)["verdict"] == "slower"
    assert boxgate_json("compare", "another", "one")["verdict"] == "faster"
    assert boxgate_json("compare", "one", "another", "--threshold", "15")["verdict"] == "same"


def test_a_change_that_one_run_cannot_prove_is_not_called_same():
    printed = boxgate("compare", store("week-7", 0.041), store("week-8", 0.054)).stdout
    assert printed.startswith("inconclusive") and "+31.7%" in printed and "same" not in printed
    assert max(map(len, printed.splitlines())) <= 80


def test_a_crash_in_b_fails_and_is_named():
    found = boxgate_json("compare", store("a", 0.1), store("b", 0.1, None), status=1)
    assert found["verdict"] == "failed" and "script" in found["problems"][0]
    assert "ENV_RUNTIME_CRASH" in boxgate("compare", "a", "b", status=1).stdout

    # A's crash is not B's fault, and neither is one that B has made good.
    assert boxgate_json("compare", "b", "a")["verdict"] == "inconclusive"
    assert boxgate_json("compare", "a", store("b", 0.1))["verdict"] == "inconclusive"


def test_a_scenario_that_b_lacks_fails_and_is_named():
    store("b", 0.1)
    write_script("cat next.json", scenario="extra")
    boxgate("run", "--profile-dir", "profile", "--results-dir", "a")
    assert "B lacks extra" in boxgate("compare", "a", "b", status=1).stdout
    assert "Only B has extra" in boxgate("compare", "b", "a").stdout


def test_canonical_attempts_are_compared_where_there_are_any():
    for folder, provider in (("a", "right"), ("b", "slow")):
        how = {"provider": f"{PROVIDERS}/{provider}.so", "warmup": 2}
        write_baseline("profile", iterations=20, how=how)
        gate("--results-dir", folder)
    gate("--results-dir", "b", "--provider", f"{PROVIDERS}/right.so")
    assert boxgate_json("compare", "a", "b", status=1)["verdict"] == "slower"


def test_different_machines_are_both_named():
    store("a", 0.1, flags=("--machine", "laptop"))
    store("b", 0.2, flags=("--machine", "devkit"))
    printed = boxgate("compare", "a", "b", status=1).stdout
    assert "machines differ" in printed and "on laptop" in printed and "on devkit" in printed
    change = boxgate_json("compare", "a", "b", status=1)["changes"][0]
    assert (change["a_machine"], change["b_machine"]) == ("laptop", "devkit")


def test_each_machine_is_compared_with_itself():
    for machine, ms in (("fast", 0.1), ("slow", 0.4)):
        store("a", ms, flags=("--machine", machine))
    store("b", 0.4, flags=("--machine", "slow"))
    assert "B lacks script on fast" in boxgate("compare", "a", "b", status=1).stdout
    store("b", 0.1, flags=("--machine", "fast"))
    changes = boxgate_json("compare", "a", "b")["changes"]
    assert {change["change_percent"] for change in changes} == {0}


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
