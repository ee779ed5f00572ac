"""Each row of the verdict table, and each way in which other gates have passed wrongly."""
import json
from pathlib import Path

import numpy as np
import pytest
from harness import (
    BACKEND,
    STAGE,
    attempt_of,
    boxgate,
    edit_json,
    gate,
    payload,
    prints,
    read_json,
    row,
    write_script,
)

SANITIZED = True
HEADER = (
    "frame_id,stream,input,release_ns,stage_begin_ns,backend_begin_ns,backend_end_ns,"
    "stage_end_ns,candidates,boxes,cpu,preemptions,page_faults"
)


def with_rows(**rows):
    return prints(payload(component_latency={BACKEND: [row(BACKEND)], STAGE: [row(STAGE)], **rows}))


def with_samples(backend_ms, **reported):
    rows = "".join(
        f"{i},0,a,0,0,0,{round(ms * 1e6)},{round(ms * 1e6)},0,0,0,0,0\n"
        for i, ms in enumerate(backend_ms)
    )
    figures = {
        "avg_ms": np.mean(backend_ms),
        "max_ms": max(backend_ms),
        **{f"p{q}_ms": np.percentile(backend_ms, q) for q in (50, 95, 99)},
        **reported,
    }
    return f'cat > "$BOXGATE_ATTEMPT_DIR/samples.csv" <<END\n{HEADER}\n{rows}END\n' + prints(
        payload(figures, figures)
    )


GOOD = prints(payload())
TABLE = [
    (None, GOOD),
    (
        None,
        prints(
            payload(
                {"ms": 0.7}, {"ms": 0.93}, throughput=89.1, p50=11.11, p95=11.44, extra="allowed"
            )
        ),
    ),
    (None, with_samples([0.6] * 991 + [5] * 9)),
    ("ENV_TIMEOUT", "exit 124"),
    ("ENV_RUNTIME_CRASH", "exit 77"),
    ("ENV_RUNTIME_CRASH", GOOD + "exit 3"),
    ("ENV_RUNTIME_CRASH", GOOD + "kill -KILL $$"),
    ("ENV_RUNTIME_CRASH", "echo PERF_HARNESS_ERROR:REGRESSION_P50: no; exit 1"),
    (
        "HARNESS_COMPONENT_AMBIGUOUS",
        "head -c 65530 /dev/zero; echo PERF_HARNESS_ERROR:HARNESS_COMPONENT_AMBIGUOUS: two; exit 1",
    ),
    ("HARNESS_SCHEMA_INVALID", "echo PERF_HARNESS_ERROR:HARNESS_SCHEMA_INVALID: bad >&2; exit 2"),
    ("HARNESS_SCHEMA_INVALID", "exit 0"),
    ("HARNESS_SCHEMA_INVALID", "echo starting; " + GOOD),
    ("HARNESS_SCHEMA_INVALID", "echo '[]'"),
    ("HARNESS_SCHEMA_INVALID", GOOD + "head -c 17000000 /dev/zero | tr '\\0' ' '"),
    ("HARNESS_SCHEMA_INVALID", prints(payload(scenario_id="another"))),
    ("HARNESS_SCHEMA_INVALID", prints(payload(run_mode="async"))),
    ("HARNESS_SCHEMA_INVALID", prints(payload(iterations=10))),
    ("HARNESS_METRIC_MISSING", prints(payload(startup=-1))),
    ("HARNESS_SCHEMA_INVALID", prints(payload({"surprise": 1}))),
    ("HARNESS_SCHEMA_INVALID", prints(payload({"p99_ms": float("nan")}))),
    ("HARNESS_METRIC_MISSING", "echo '{}'"),
    ("HARNESS_METRIC_MISSING", prints(payload(p95=float("nan")))),
    ("HARNESS_METRIC_MISSING", prints(payload(throughput=float("inf")))),
    ("HARNESS_COMPONENT_MISSING", with_rows(**{STAGE: []})),
    (
        "HARNESS_COMPONENT_MISSING",
        prints(payload(component_latency={"boxdecode_backend": [row("boxdecode_backend")]})),
    ),
    ("HARNESS_COMPONENT_AMBIGUOUS", with_rows(**{STAGE: [row(STAGE), row(STAGE)]})),
    ("HARNESS_COMPONENT_UNRELIABLE", prints(payload({"reliable": False}))),
    (
        "HARNESS_COMPONENT_UNRELIABLE",
        prints(payload({"kernel_name": "boxdecode_plugin_exclusive"})),
    ),
    ("HARNESS_COMPONENT_UNRELIABLE", prints(payload({"p50_ms": 0.15}))),
    ("HARNESS_COMPONENT_UNRELIABLE", prints(payload({"ms": 0}))),
    ("HARNESS_COMPONENT_UNRELIABLE", prints(payload({"ms": 0.3}))),
    ("HARNESS_COMPONENT_UNRELIABLE", with_samples([0.6] * 990 + [20] * 10, p99_ms=0.6)),
    ("HARNESS_COMPONENT_UNRELIABLE", with_samples([0.6] * 999)),
    ("HARNESS_COMPONENT_UNRELIABLE", 'echo junk > "$BOXGATE_ATTEMPT_DIR/samples.csv"; ' + GOOD),
    ("HARNESS_COMPONENT_SAMPLE_COUNT", prints(payload({"ms": 5}, {"ms": 5, "samples": 999}))),
    ("HARNESS_COMPONENT_PERCENTILES_MISSING", prints(payload({"percentiles_available": False}))),
    ("REGRESSION_COMPONENT_P99", prints(payload({"ms": 0.7001}, {"ms": 0.8}, throughput=1))),
    ("REGRESSION_COMPONENT_P99", with_samples([0.6] * 990 + [20] * 10)),
    (
        "REGRESSION_COMPONENT_P99",
        with_samples([0.700002] * 1000, p50_ms=0.7, p95_ms=0.7, p99_ms=0.7),
    ),
    ("REGRESSION_COMPONENT_MAX", prints(payload(stage={"max_ms": 50.5}))),
    ("REGRESSION_THROUGHPUT", prints(payload(throughput=89, p50=20, p95=20))),
    ("REGRESSION_P50", prints(payload(p50=11.2, p95=20))),
    ("REGRESSION_P95", prints(payload(p95=11.5, startup=9999))),
    ("REGRESSION_STARTUP", prints(payload(startup=1761, rss_peak_kb=1e9))),
    ("REGRESSION_RSS", prints(payload(rss_peak_kb=286001, input_drop_count=1))),
    ("REGRESSION_DROPS", prints(payload(output_drop_count=1))),
]


def shipped_limits(baseline):
    baseline["metrics_thresholds"].update(
        throughput_min=99, p50_max=10.1, p95_max=10.4, startup_max=1600, rss_peak_kb_max=260000
    )
    baseline["component_latency_thresholds"][STAGE]["max_max_ms"] = 50


@pytest.mark.parametrize(
    "code, script", TABLE, ids=[f"{i}-{code}" for i, (code, _) in enumerate(TABLE)]
)
def test_the_first_match_decides_and_verify_agrees(code, script):
    write_script(script)
    edit_json("profile/script.json", shipped_limits)
    result = gate(status=1 if code else 0)
    classes = {"ENV": "ENV_BROKEN", "HARNESS": "HARNESS_ERROR", "REGRESSION": "REGRESSION"}
    assert (result["status"], result["reason_code"]) == ("FAIL" if code else "PASS", code)
    assert result["failure_class"] == (classes[code.split("_")[0]] if code else None)
    assert result["run_meta"]["detail"] and read_json("boxgate-results/script.json") == result
    assert read_json(attempt_of(result) / "outcome.json")["reason_code"] == code
    assert "intact" in boxgate("verify", "boxgate-results", status=1 if code else 0).stdout


def test_a_skip_is_not_a_pass():
    write_script("echo no model here >&2; exit 77", may_skip=True)
    result = gate(status=77)
    assert (result["status"], result["reason_code"]) == ("SKIP", None)
    assert "no model here" in result["run_meta"]["detail"]
    gate("--allow-skip")
    boxgate("verify", "boxgate-results", status=77)
    boxgate("verify", "boxgate-results", "--allow-skip")


def test_an_optional_component_may_be_absent():
    write_script(with_rows(**{STAGE: []}))
    edit_json(
        "profile/script.json",
        lambda baseline: baseline["component_latency_thresholds"][STAGE].update(required=False),
    )
    assert "not recomputed" in boxgate("run", "--profile-dir", "profile").stdout


@pytest.mark.parametrize(
    "file, change, cause",
    [
        ("script.json", lambda d: d.update(colour=1), 'unknown key "colour"'),
        ("script.json", lambda d: d.update(scenario_id="other"), "as the file is named"),
        ("script.json", lambda d: d.update(iterations=10_000_001), "10000000"),
        ("script.json", lambda d: d["metrics_thresholds"].pop("p95_max"), '"p95_max" is missing'),
        (
            "script.json",
            lambda d: d["component_latency_thresholds"][STAGE].pop("p99_max_ms"),
            "p99_max_ms",
        ),
        (
            "script.json",
            lambda d: d["component_latency_thresholds"][STAGE].update(p99_max_ms="0.7"),
            "must be a number",
        ),
        ("script.json", lambda d: d.update(encoder_reference=" " * (16 << 20)), "16 MiB"),
        ("profile.json", lambda d: d.pop("compiler"), '"compiler" is missing'),
        ("scenarios/script.json", lambda d: d.update(top_k=3), 'unknown key "top_k"'),
        ("scenarios/script.json", lambda d: d.update(command=["./absent"]), "no such executable"),
    ],
)
def test_an_invalid_profile_fails_with_its_file_and_cause(file, change, cause):
    write_script(GOOD)
    edit_json(f"profile/{file}", change)
    result = gate(status=1)
    assert (
        result["reason_code"] == "HARNESS_SCHEMA_INVALID" and cause in result["run_meta"]["detail"]
    )
    assert "/profile/" in result["run_meta"]["detail"]
    boxgate("verify", "boxgate-results", status=1)


def test_a_missing_baseline_fails_until_it_is_there():
    write_script(GOOD)
    baseline = read_json("profile/script.json")
    Path("profile/script.json").unlink()
    assert gate(status=1)["reason_code"] == "HARNESS_BASELINE_MISSING"
    Path("profile/script.json").write_text(
        "\ufeff" + json.dumps(baseline, indent=1), newline="\r\n"
    )
    gate()
    boxgate("verify", "boxgate-results")
