"""A whole weekly matrix, and each way in which Neat's programs and results are particular."""
import json
import random
import re
from contextlib import nullcontext
from pathlib import Path

import pytest
from checkout import (
    ENVELOPE,
    PROFILE,
    RESULTS,
    SCENARIOS,
    WEEKLY,
    YOLO,
    matrix,
    program_of,
    rows,
    set_hash,
    started,
    write_checkout,
    write_preflight,
    write_stand_in,
)
from harness import (
    BACKEND,
    SCENARIO,
    STAGE,
    boxgate,
    edit_json,
    gate,
    payload,
    prints,
    read_json,
    write_baseline,
    write_json,
    write_script,
)
from supervision import state, supervised

FANOUT = "runtime_graph_fanout"
REPORTS = ("html", "markdown", "junit")


@pytest.fixture(autouse=True)
def checkout(isolated):
    write_checkout()


def verdict_on(name, status=1, **changes):
    write_stand_in(name, **changes)
    return matrix(name, status=status)[name]


def report(folder, form, **keywords):
    boxgate("report", folder, "--format", form, "-o", "report", status=None, **keywords)
    return Path("report").read_text()


def as_neats_runner_writes(result):
    """Its folder has the top-level results alone, without boxgate's additions to run_meta."""
    kept = ("phase", "iterations", "component_latency", "measure_report", "power")
    return {**result, "run_meta": {key: result["run_meta"][key] for key in kept}}


@pytest.mark.parametrize("with_supervisor", [False, True])
def test_the_weekly_matrix_passes_20_times_in_20(monkeypatch, open_folder, with_supervisor):
    write_preflight()
    generator = random.Random(1)
    hashes = [generator.getrandbits(64) for _ in range(20)]
    assert min(hashes) < 2**63 < max(hashes)

    scope = supervised(monkeypatch, open_folder / "state", *WEEKLY)
    with scope if with_supervisor else nullcontext():
        for number in hashes:
            set_hash(number)
            results = matrix("--include-long")
            assert started() == ["preflight", *SCENARIOS]
            assert [result["status"] for result in results.values()] == ["PASS"] * 12
            for result in (results[SCENARIO], read_json(RESULTS / f"{YOLO}.json")):
                assert result["run_meta"]["measure_report"]["run_id_hash"] == number
        assert not with_supervisor or state(0)["runs"] == 20 * 13
    boxgate("verify", RESULTS)


@pytest.mark.parametrize("number", ["9223372036854775808", "-" + "9" * 400, "1e999"])
def test_a_number_of_any_size_is_stored_digit_for_digit(number):
    set_hash(number)
    printed = boxgate("run", SCENARIO, "--repo-root", "neat", "--json").stdout
    for text in (printed, (RESULTS / f"{SCENARIO}.json").read_text()):
        assert re.findall(r'"run_id_hash": (\S+),', text) == [number]
    boxgate("verify", RESULTS)


def test_a_failure_with_a_large_hash_decides_a_folder_that_neat_wrote():
    write_stand_in(SCENARIO, component_latency=rows(stage_ms=2.0))
    for name, result in matrix(FANOUT, SCENARIO, status=1).items():
        write_json(f"neats/{name}.json", as_neats_runner_writes(result))
    shown = report("neats", "markdown")
    assert "FAIL" in shown.splitlines()[0] and "REGRESSION_COMPONENT" in shown


@pytest.mark.parametrize("word", ["nan", "-inf", "NaN", "18446744073709551615x", "01"])
def test_output_that_is_not_json_fails_and_is_named_in_every_report(word):
    result = verdict_on(SCENARIO, measure_report={"mean": f"@{word}@"})
    assert result["reason_code"] == "HARNESS_SCHEMA_INVALID"
    for form in REPORTS:
        assert re.search(r"HARNESS\\?_SCHEMA\\?_INVALID", report(RESULTS, form))


def test_a_result_that_is_not_json_is_named_in_every_report():
    for name, result in matrix(FANOUT, SCENARIO).items():
        write_json(f"neats/{name}.json", as_neats_runner_writes(result))
    cut = Path(f"neats/{SCENARIO}.json")
    cut.write_text(cut.read_text()[:-20])
    for form in REPORTS:
        shown = report("neats", form).replace("\\", "")
        assert f"{SCENARIO}.json" in shown and re.search("FAIL|<failure|<error", shown)


def test_run_mode_is_recorded_and_compared_only_for_other_programs():
    assert "graph_fanout" in json.dumps(matrix(FANOUT)[FANOUT]["run_meta"]).replace(FANOUT, "")
    write_script(prints(payload(run_mode="graph_fanout")))
    assert gate(status=1)["reason_code"] == "HARNESS_SCHEMA_INVALID"


@pytest.mark.parametrize(
    "backend_name, code",
    [(BACKEND, None), (ENVELOPE, None), (BACKEND + ".other", "HARNESS_COMPONENT_UNRELIABLE")],
)
def test_the_backend_span_has_two_names(backend_name, code):
    components = rows(backend_name=backend_name)
    assert verdict_on(SCENARIO, None, component_latency=components)["reason_code"] == code


def test_the_newer_name_is_held_to_the_limit():
    result = verdict_on(SCENARIO, component_latency=rows(backend_ms=0.71))
    assert result["failure_class"] == "REGRESSION"


def test_yolov8s_has_a_limit_on_the_stage_span_alone():
    assert YOLO in matrix()
    verdict_on(YOLO, 0, component_latency=rows(backend_ms=0.84, stage_ms=0.85))
    verdict_on(YOLO, 0, component_latency={STAGE: rows()[STAGE]})
    result = verdict_on(YOLO, component_latency=rows(stage_ms=0.86))
    assert result["failure_class"] == "REGRESSION"


def test_results_go_under_the_build_folder():
    matrix(FANOUT)
    assert (RESULTS / f"{FANOUT}.json").exists()
    Path("neat/build-perf-gate").rename("neat/other")
    matrix(FANOUT, "--build-dir", "other")
    assert len(list(Path("neat/other/perf_results/scenario-logs").iterdir())) == 2
    assert not Path("neat/build-perf-gate").exists()


def test_a_run_removes_the_results_that_it_did_not_make_but_no_standing():
    verdict_on(SCENARIO, component_latency=rows(stage_ms=2.0))
    write_json(RESULTS / "notes.json", {})
    ran = matrix()
    assert SCENARIO not in ran
    assert {path.stem for path in RESULTS.glob("*.json")} == {*ran, "notes"}
    assert SCENARIO in boxgate("verify", RESULTS, status=1).stdout


@pytest.mark.parametrize("key", ["power", "measure_report"])
@pytest.mark.parametrize("value", [[], "none", 0, "@1e999@"])
def test_a_passed_through_part_must_be_an_object(key, value):
    assert verdict_on(FANOUT, **{key: value})["reason_code"] == "HARNESS_SCHEMA_INVALID"


@pytest.mark.parametrize("value", [-1.0, "@1e999@", "@nan@"])
def test_a_negative_or_infinite_metric_is_missing(value):
    assert verdict_on(FANOUT, throughput=value)["reason_code"] == "HARNESS_METRIC_MISSING"


def test_a_metric_or_a_limit_may_be_a_large_integer():
    assert verdict_on(FANOUT, rss_peak_kb=2**64)["reason_code"] == "REGRESSION_RSS"
    edit_json(
        PROFILE / f"{FANOUT}.json",
        lambda baseline: baseline["metrics_thresholds"].update(rss_peak_kb_max=2**65),
    )
    matrix(FANOUT)


def test_an_option_that_is_too_large_is_named_with_its_digits():
    write_baseline("profile", how={"top_k": 2**64})
    assert str(2**64) in gate(status=1)["run_meta"]["detail"]


def test_a_scenario_with_neither_baseline_nor_program_is_named_as_not_run():
    (PROFILE / f"{FANOUT}.json").unlink()
    program_of(FANOUT).unlink()
    done = boxgate(*WEEKLY)
    assert FANOUT not in started()
    shown = [done.stdout + done.stderr, boxgate("verify", RESULTS).stdout]
    for text in shown + [report(RESULTS, form) for form in REPORTS]:
        assert FANOUT in text.replace("\\", "") and "not run" in text.lower()
