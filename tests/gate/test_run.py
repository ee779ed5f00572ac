"""`boxgate run` on the built-in scenario."""
import csv
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import (
    BACKEND,
    BOXGATE,
    FRAMES,
    LIBEXEC,
    SCENARIO,
    STAGE,
    as_ordinary_user,
    attempt_of,
    boxgate,
    boxgate_json,
    copy_installation,
    edit_json,
    gate,
    read_json,
    run,
    write_baseline,
    write_json,
    write_program,
)

SANITIZED = True
PROGRAM = f"perf_{SCENARIO}_test"


def samples_of(result):
    with open(attempt_of(result) / "samples.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_the_canonical_run_keeps_evidence_that_gives_its_result():
    result = gate(env={"A_SECRET": "hunter2"})
    assert list(result) == [
        "scenario_id",
        "modalix_profile_id",
        "status",
        "failure_class",
        "reason_code",
        "metrics",
        "run_meta",
        "timestamp",
    ]
    assert len(result["metrics"]) == 7 and re.fullmatch(
        r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}\+00:00", result["timestamp"]
    )
    meta, folder, rows = result["run_meta"], attempt_of(result), samples_of(result)
    assert (meta["execution_purpose"], meta["overrides"], meta["subject"]) == (
        "baseline_comparison",
        {},
        "builtin",
    )
    assert read_json(folder / "invocation.json")["command"] == [str(LIBEXEC / PROGRAM)]
    assert len(rows) == 1000 and len({row["input"] for row in rows}) == 14
    assert {row["candidates"] for row in rows if row["input"] == "jockey"} == {"62"}
    for component, span in ((BACKEND, "backend"), (STAGE, "stage")):
        ms = [(int(row[f"{span}_end_ns"]) - int(row[f"{span}_begin_ns"])) / 1e6 for row in rows]
        assert meta["component_latency"][component][0]["p99_ms"] == pytest.approx(
            np.percentile(ms, 99), rel=1e-12
        )
    assert sorted(os.listdir(folder)) == [
        "SHA256SUMS",
        "baseline.json",
        "invocation.json",
        "outcome.json",
        "request.json",
        "result.json",
        "samples.csv",
        "stderr.log",
        "stdout.log",
    ]
    run("sha256sum", "--check", "SHA256SUMS", cwd=folder)
    run("grep", "-r", "hunter2", "boxgate-results", status=1)


def test_a_tight_component_limit_fails_and_says_why_and_what_next():
    write_baseline("profile", backend_ms=1e-6)
    shown = boxgate("run", "--profile-dir", "profile", status=1).stdout
    result = read_json(f"boxgate-results/{SCENARIO}.json")
    assert (
        result["run_meta"]["regression_reasons"]
        == ["REGRESSION_COMPONENT_P99"]
        == [result["reason_code"]]
    )
    for words in (
        "over its limit",
        "1000 of 1000, confident fail",
        "preempted",
        "boxgate diagnose --from boxgate-results",
        result["run_meta"]["slowest_frames"][0]["input"],
    ):
        assert words in shown
    assert "\033" not in shown


@pytest.mark.parametrize("limit_ms, status", [(1e-6, 1), (60000, 0)])
def test_the_main_table_fits_a_terminal_and_has_plain_numbers(limit_ms, status):
    write_baseline("profile", backend_ms=limit_ms)
    shown = boxgate("run", "--profile-dir", "profile", status=status).stdout
    table = shown.split("\n\n")[1].splitlines()
    assert "headroom" in table[0] and len(table) == 3 and max(map(len, table)) <= 80
    assert re.search(r" [\d.,]+x over$" if status else r" [\d.,]+x$", table[1])


def test_the_shipped_profiles_have_the_budget_and_a_laptop_is_no_board():
    for name in ("host", "modalix_default"):
        boxgate("run", "--profile", name, "--failfast-only")
        limits = read_json(FRAMES.parent / "profiles" / name / f"{SCENARIO}.json")[
            "component_latency_thresholds"
        ]
        assert [limits[component]["p99_max_ms"] for component in (BACKEND, STAGE)] == [0.7, 0.93]
    assert not Path("boxgate-results").exists()
    [result] = boxgate_json("run", "--profile", "modalix_default", status=1)["results"]
    assert result["failure_class"] == "ENV_BROKEN" and "Cortex-A65" in result["run_meta"]["detail"]


@pytest.mark.parametrize(
    "options, env, overrides",
    [
        (
            "--top-k 24 --kernel auto --storage cblock --nms per_class --scenario-timeout-sec 170",
            {},
            {},
        ),
        ("--iterations 1000", {}, {"iterations": 1000}),
        ("--storage hwc16 --input-cache warm", {}, {"storage": "hwc16", "input_cache": "warm"}),
        (
            "--dispatch queued --workers 3 --streams 3",
            {},
            {"dispatch": "queued", "workers": 3, "streams": 3},
        ),
        ("--wrapper env", {"SIMA_SSD_PERF_WARMUP": "2"}, {"wrapper": "env", "warmup": 2}),
    ],
)
def test_only_what_changes_the_measurement_makes_it_diagnostic(options, env, overrides):
    meta = gate(*options.split(), env=env)["run_meta"]
    assert meta["overrides"] == overrides
    assert meta["execution_purpose"] == ("diagnostic" if overrides else "baseline_comparison")


def test_fewer_iterations_do_not_pass():
    assert gate("--iterations", "999", status=1)["reason_code"] == "HARNESS_COMPONENT_SAMPLE_COUNT"


def test_pacing_is_against_absolute_deadlines_on_the_chosen_cpu():
    cpu = max(os.sched_getaffinity(0))
    write_baseline("profile", iterations=40, how={"rate": 200, "streams": 2, "cpu": cpu})
    result = gate()
    rows = samples_of(result)
    assert [int(row["release_ns"]) - int(rows[0]["release_ns"]) for row in rows] == [
        i // 2 * 5_000_000 for i in range(40)
    ]
    assert {row["cpu"] for row in rows} == {str(cpu)} and {row["stream"] for row in rows} == {
        "0",
        "1",
    }
    assert result["run_meta"]["execution_purpose"] == "baseline_comparison"
    assert gate("--rate", "1000000")["run_meta"]["pacing"]["late_starts"] > 30


def test_a_bad_fixture_or_expectation_never_passes():
    Path("frames.npz").write_text("not an archive")
    result = gate("--fixture", "frames.npz", status=1)
    assert (
        result["reason_code"] == "HARNESS_SCHEMA_INVALID"
        and "frames.npz: not an .npz" in result["run_meta"]["detail"]
    )
    write_json("expected.json", boxgate_json("decode", FRAMES, "--iou-threshold", "0.2"))
    assert (
        gate("--expected", "expected.json", status=1)["reason_code"]
        == "HARNESS_COMPONENT_UNRELIABLE"
    )
    assert (
        "past the limit"
        in gate("--duration", "2h", "--rate", "10000", status=1)["run_meta"]["detail"]
    )


@pytest.mark.parametrize(
    "wrapper, cause",
    [
        ('exec "$@" --top-k=5', "other work"),
        ('unset BOXGATE_ATTEMPT_DIR; exec "$@"', "no samples.csv"),
    ],
)
def test_the_built_in_scenario_must_prove_its_work(wrapper, cause):
    write_program("wrapper", wrapper)
    result = gate("--wrapper", "./wrapper", status=1)
    assert (
        result["reason_code"] == "HARNESS_COMPONENT_UNRELIABLE"
        and cause in result["run_meta"]["detail"]
    )


def test_the_scenario_program_serves_another_runner():
    done = run(LIBEXEC / PROGRAM, env={"SIMA_PERF_ITERS": "30"})
    assert '"iterations": 30' in done.stdout and not os.listdir(".")


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("run --frobnicate", "--frobnicate"),
        ("run --top-k 65537", "65536"),
        ("run --iterations 10000001", "10000000"),
        ("run --score-threshold 0,3", "'0,3'"),
        ("run --nms soft", "per_class|any_class"),
        ("run --profile mine", "--profile-dir"),
        ("run --image-size 640", "WxH"),
        ("run --duration 5days", "units"),
        ("run ../up", "name"),
        ("run --suite encoder", "encoder"),
        ("decode", "FIXTURE"),
        ("verify a b", "'b'"),
        ("verify absent", "no such folder"),
        ("dance", "unknown command"),
    ],
)
def test_bad_usage_is_one_message_and_touches_nothing(arguments, cause):
    done = boxgate(*arguments.split(), status=2)
    assert cause in done.stderr and not done.stdout and not os.listdir(".")


def test_every_command_has_help_with_an_example():
    commands = re.findall(r"^  (\w+) ", boxgate("--help").stdout, re.M)
    assert len(commands) == 13
    for command in commands:
        assert f"Example:\n  boxgate {command}" in boxgate(command, "--help").stdout


def test_an_unwritable_results_folder_fails(open_folder):
    program = copy_installation(open_folder)
    done = run(
        program, "run", "--results-dir", "/proc/results", status=1, **as_ordinary_user(open_folder)
    )
    assert "/proc/results" in done.stderr and "PASS" not in done.stdout


def test_locale_and_folder_names_change_nothing(tmp_path):
    run("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    assert run("/usr/bin/printf", "%.1f", "1", env=german).stdout == "1,0"
    folder = Path("мои данные, 'x' 試験")
    folder.mkdir()
    shutil.copy(FRAMES / "pen.npz", folder / '=ручка, "1".npz')
    arguments = ("decode", folder, "--score-threshold", "0.25")
    assert boxgate(*arguments, env=german).stdout == boxgate(*arguments, env={"LC_ALL": "C"}).stdout
    write_baseline(folder / "профиль")
    edit_json(
        folder / "профиль/scenarios" / f"{SCENARIO}.json",
        lambda how: how.update(fixture="../..", iou_threshold=0.5),
    )
    result = gate("--results-dir", folder / "итог", profile=folder / "профиль", env=german)
    assert samples_of(result)[0]["input"] == '\'=ручка, "1"'
    reports = [
        run(BOXGATE, "report", folder / "итог", env=env).stdout for env in (german, {"LC_ALL": "C"})
    ]
    assert reports[0] == reports[1] and "=ручка, &quot;1&quot;" in reports[0]
