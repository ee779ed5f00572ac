"""Folders that earlier releases stored still verify, report and take new attempts.

They were written on a host named "example", with the profile that write_profile() makes.
"""
import json
import shutil
from pathlib import Path

import pytest
from harness import (
    BUILD,
    FRAMES,
    boxgate,
    boxgate_json,
    payload,
    prints,
    read_json,
    run,
    write_baseline,
    write_script,
)
from verdict.recordings import write_table, write_trace

SANITIZED = True
STORED = Path(__file__).parent
NEAT_KEYS = (
    "scenario_id modalix_profile_id status failure_class reason_code metrics run_meta timestamp"
)


def write_profile(frame="pen", **changes):
    shutil.copy(BUILD / "tests/verdict/libobedient_provider.so", "own.so")
    Path("frames").mkdir(exist_ok=True)
    shutil.copy(FRAMES / f"{frame}.npz", "frames/pen.npz")
    how = {"provider": "../../own.so", "fixture": "../../frames", "warmup": 0, **changes}
    write_baseline("profile", "own", 2, 2000, 2000, how=how)
    write_script(prints(payload()))


def rerun(*options):
    boxgate("run", "--profile-dir", "profile", "--results-dir", "results", *options)


def standings(folder, status):
    report = boxgate_json("verify", folder, status=status)
    assert report["problems"] == []
    return {(s["scenario_id"], s["machine"]): s["status"] for s in report["scenarios"]}


def test_format_1_keeps_its_verdicts_and_its_diagnosis():
    report = boxgate_json("verify", STORED / "format-1", status=1)
    assert report["problems"] == []
    reasons = [attempt["reason_code"] for attempt in report["scenarios"][0]["attempts"]]
    assert reasons == ["REGRESSION_COMPONENT_P99"] * 2
    assert "Where the time went" in boxgate("report", STORED / "format-1").stdout


def test_a_new_pass_clears_a_measured_and_an_unfinished_failure_of_format_1():
    shutil.copytree(STORED / "format-1-failures", "results")
    old = {path: path.read_bytes() for path in Path("results").glob("*/**/*") if path.is_file()}
    assert standings("results", 1) == {("own", "example"): "FAIL", ("script", ""): "FAIL"}

    write_profile()
    rerun("--machine", "example")
    assert standings("results", 0) == {("own", "example"): "PASS", ("script", "example"): "PASS"}
    assert old == {path: path.read_bytes() for path in old}
    assert list(read_json("results/own.json")) == NEAT_KEYS.split()


@pytest.mark.parametrize(
    "machine, changes", [("other", {}), ("example", {"frame": "jockey"}), ("example", {"top_k": 5})]
)
def test_another_machine_or_other_work_does_not(machine, changes):
    shutil.copytree(STORED / "format-1-failures", "results")
    write_profile(**changes)
    rerun("--machine", machine)
    assert standings("results", 1)["own", "example"] == "FAIL"


def test_a_failure_of_format_1_is_repeated_in_the_layout_that_it_had():
    shutil.copytree(STORED / "format-1-failures", "results")
    write_profile()
    found = boxgate_json("diagnose", "own", "--from", "results", "--profile-dir", "profile")
    assert found["result"]["run_meta"]["work_done"]["storage"] == "cblock"


def test_a_failure_of_format_1_whose_frames_were_a_flag():
    """It is of `run --fixture frames --iterations 1`, which is one sample too few."""
    shutil.copytree(STORED / "format-1-flag", "results")
    write_profile()
    write_baseline("plain", "own", 2, 2000, 2000, how={"warmup": 0})
    found = boxgate_json("diagnose", "--from", "results", "--fixture", "frames", status=1)
    assert found["reproduced"] and "fixture" not in found["changed"]
    assert found["result"]["run_meta"]["work_done"]["storage"] == "cblock"

    # It was diagnostic, so a pass of the same flags ends it, and only a canonical one proves more.
    again = ("run", "--profile-dir", "plain", "--results-dir", "again", "--machine", "example")
    shutil.copytree(STORED / "format-1-flag", "again")
    assert standings("again", 1) == {("own", "example"): "FAIL"}
    boxgate(*again, "--fixture", "frames")
    assert standings("again", 77) == {("own", "example"): "UNPROVEN"}
    boxgate(*again)
    assert standings("again", 0) == {("own", "example"): "PASS"}


def test_a_format_1_run_is_imported_with_no_order():
    write_profile()
    rerun("--machine", "example")
    shutil.copytree(STORED / "format-1-failures", "staged")
    run(BUILD / "tests/verdict/board_driver", "import", "results", "staged")
    assert set(standings("results", 1).values()) == {"FAIL"}
    rerun("--machine", "example")
    standings("results", 0)


def test_format_2():
    shutil.copytree(STORED / "format-2", "results")
    expected = {("own", "A"): "FAIL", ("own", "B"): "PASS", ("script", "A"): "UNPROVEN"}
    assert standings("results", 1) == expected
    assert "v2" in boxgate("report", "results").stdout

    write_profile()
    rerun("--machine", "A")
    assert standings("results", 0) == dict.fromkeys(expected, "PASS")


def test_tables_of_format_2_keep_their_verdicts_whatever_the_reader_says_now():
    folder = STORED / "format-2-tables"
    assert list(standings(folder, 0).values()) == ["PASS"] * 6
    assert "Slowest frames" in boxgate("report", folder).stdout

    for table in folder.glob("*/*/input.csv"):
        assert boxgate("judge", table, "--stage-p99-ms", 1.2, status=None).returncode in (1, 2)


def attempt_every_kind(take, results="results"):
    """With a `take` of 0, which fails, this wrote format-2-kinds and format-3-kinds."""
    is_slow, into = take == 0, ("--results-dir", results, "--revision", f"r{take}")
    write_baseline("profile", "data", how={"command": ["sh", "./bench.sh", "./data.txt"]})
    Path("profile/scenarios/data.txt").write_text("hard")
    Path("profile/scenarios/bench.sh").write_text("exit 1" if is_slow else prints(payload()))
    on_board = {"BOXGATE_LAUNCH_CONTEXT": json.dumps({"board": "root@192.0.2.7"})}
    boxgate("run", "--profile-dir", "profile", *into, env=on_board, status=int(is_slow))

    limit = ("--stage-p99-ms", 0.93, *into)
    table = write_table("spans.csv", take, is_slow)
    boxgate("judge", table, "--scenario", "table", "--machine", "A", *limit, status=int(is_slow))
    trace = write_trace("session", take, is_slow, host="camera")
    boxgate("judge", trace, "--scenario", "trace", *limit, status=int(is_slow))


@pytest.mark.parametrize("results", ["results", "next week"])
@pytest.mark.parametrize("version, traced_on", [(2, "example"), (3, "camera")])
def test_a_true_rerun_clears_a_command_a_table_and_a_trace(results, version, traced_on):
    shutil.copytree(STORED / f"format-{version}-kinds", "results")
    failed = [("data", "192.0.2.7"), ("table", "A"), ("trace", traced_on)]
    assert standings("results", 1) == dict.fromkeys(failed, "FAIL")

    attempt_every_kind(1, results)
    report = boxgate("report", *dict.fromkeys(["results", results]), "--format", "json").stdout
    assert json.loads(report)["status"] == "PASS"


def test_format_3():
    """Its provider gave no boxes on machine A, and then passed on B."""
    shutil.copytree(STORED / "format-3", "results")
    assert standings("results", 1) == {("own", "A"): "FAIL", ("own", "B"): "PASS"}
    assert "v3" in boxgate("report", "results").stdout

    write_profile()
    rerun("own", "--machine", "A")
    assert standings("results", 0) == {("own", "A"): "PASS", ("own", "B"): "PASS"}


def test_a_later_format_is_named_and_left_alone():
    shutil.copytree(STORED / "format-2", "results")
    record = Path("results/runs/000003.json")
    record.write_text(record.read_text().replace('"format_version": 2', '"format_version": 99'))
    assert "read it with a newer boxgate" in boxgate("verify", "results", status=1).stdout
