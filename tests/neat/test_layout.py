"""Finding scenarios in Neat's layout, with Neat's command line."""
import json
from pathlib import Path

import pytest
from checkout import (
    PROFILE,
    RESULTS,
    SCENARIOS,
    YOLO,
    matrix,
    program_of,
    started,
    write_checkout,
    write_stand_in,
)
from docs.manual import blocks
from harness import (
    BUILD,
    SCENARIO,
    SOURCE,
    boxgate,
    read_json,
    run,
    write_baseline,
    write_json,
    write_program,
)

FANOUT = "runtime_graph_fanout"


@pytest.fixture(autouse=True)
def checkout(isolated):
    write_checkout()


def test_all_run_in_neats_order_from_the_repository_root():
    assert list(matrix()) == started() == [name for name in SCENARIOS if name != SCENARIO]

    given = "$SIMA_PERF_ITERS $SIMA_NEAT_METRICS_RETAIN_TRACE"
    write_stand_in(YOLO, measure_report={"given": given})
    results = matrix(
        "--include-long", "--results-dir", "out", env={"SIMA_NEAT_METRICS_RETAIN_TRACE": "true"}
    )
    assert results[YOLO]["run_meta"]["measure_report"] == {"given": "1000 1"}
    assert {result["run_meta"]["subject"] for result in results.values()} == {"external"}
    assert all(read_json(f"neat/out/{name}.json")["status"] == "PASS" for name in SCENARIOS)
    boxgate("verify", "neat/out", status=77)


def test_the_built_in_program_never_stands_in_for_neats():
    program_of(SCENARIO).unlink()
    assert matrix(SCENARIO, status=1)[SCENARIO]["reason_code"] == "HARNESS_SCHEMA_INVALID"

    write_program(f"neat/elsewhere/perf_{SCENARIO}_test", "exit 77")
    skipped = matrix(SCENARIO, "--prebuilt-tests-dir", "elsewhere", status=77)
    assert skipped[SCENARIO]["status"] == "SKIP"
    assert "built-in" in boxgate("run", "--repo-root", "neat", "--top-k", "3", status=2).stderr


def test_the_manuals_script_puts_boxgates_decoder_among_neats_programs():
    (script,) = [text for _, text in blocks(SOURCE / "docs/from-neat.md") if text.startswith("#!")]
    write_program(program_of(SCENARIO), script.replace("/opt/boxgate", str(BUILD)))
    printed = json.loads(run(program_of(SCENARIO), env={"SIMA_PERF_ITERS": "20"}).stdout)
    assert (printed["scenario_id"], printed["iterations"]) == (SCENARIO, 20)


def test_a_program_without_a_baseline_fails_and_the_rest_still_run():
    (PROFILE / f"{FANOUT}.json").unlink()
    codes = [result["reason_code"] for result in matrix(status=1).values()]
    assert codes == [None, None, "HARNESS_BASELINE_MISSING"] + [None] * 8
    assert list(matrix("--failfast-only", status=1)) == [FANOUT]


def test_an_unreadable_profile_leaves_no_old_pass_and_no_other_file_is_touched():
    matrix("--include-long")
    (RESULTS / "notes.json").write_text("{}")
    (PROFILE / "profile.json").write_text("{")
    matrix(FANOUT, status=1)
    assert sorted(path.stem for path in RESULTS.glob("*.json")) == ["notes", FANOUT]
    assert read_json(RESULTS / f"{FANOUT}.json")["status"] == "FAIL"
    assert "intact" in boxgate("verify", RESULTS, status=1).stdout


def test_selecting_nothing_is_a_usage_error():
    write_baseline("only-long", how={"long": True})
    assert "--include-long" in boxgate("run", "--profile-dir", "only-long", status=2).stderr


@pytest.mark.parametrize("flag", ["--prebuilt-tests-dir", "--build-dir"])
def test_without_a_root_the_working_folder_is_the_checkout(flag):
    programs = program_of(SCENARIO).parent.resolve()
    command = ("run", SCENARIO, flag, programs if "tests" in flag else programs.parent)
    for more in ((), ("--profile", "host"), ("--profile", "host", "--repo-root", "neat")):
        assert "--repo-root" in boxgate(*command, *more, status=2).stderr
    assert not Path("boxgate-results").exists()

    boxgate(*command, "--results-dir", "out", cwd="neat")
    assert started() == [SCENARIO]
    assert read_json(f"neat/out/{SCENARIO}.json")["run_meta"]["subject"] == "external"


def test_a_run_adds_to_the_jobs_summary_and_clears_neats_fail_stop():
    fail_stop = write_json(RESULTS / "hardware-fail-stop-summary.json", {"status": "FAIL_STOP"})
    Path("summary.md").write_text("An earlier step.\n")
    job = {"GITHUB_STEP_SUMMARY": str(Path("summary.md").resolve())}
    program_of(FANOUT).unlink()
    matrix(FANOUT, YOLO, env=job, status=1)
    assert not fail_stop.exists()

    summary = Path("summary.md").read_text().replace("\\", "")
    assert summary.startswith("An earlier step.\n") and f"| {YOLO} | PASS | - | - |" in summary
    assert f"| {FANOUT} | FAIL | HARNESS_ERROR | HARNESS_SCHEMA_INVALID |" in summary

    write_baseline("profile", iterations=14)
    boxgate("run", "--profile-dir", "profile", env=job)
    assert Path("summary.md").read_text().replace("\\", "") == summary
