"""`boxgate judge`: spans that were recorded elsewhere, held to a profile's limits."""
import hashlib
import json
import shutil
import struct
from pathlib import Path

import pytest
from harness import (
    BACKEND,
    SCENARIO,
    STAGE,
    attempt_of,
    boxgate,
    boxgate_json,
    edit_json,
    gate,
    write_baseline,
)
from judging import judge, p99s

SANITIZED = True

# Frame n takes n / 2 microseconds in the backend, and 100 more in the stage.
FRAMES = [(n / 2, n / 2 + 100) for n in range(1, 1001)]
P99_MS = {BACKEND: 0.495005, STAGE: 0.595005}


def table(frames=FRAMES, header="backend_us,stage_us", row="{},{}", end="\n"):
    return end.join([header, *(row.format(*frame) for frame in frames)]) + end


def test_a_table_is_recorded_as_a_canonical_attempt_that_verifies_and_reports():
    result = judge(table(header="frame,backend_us,stage_us,camera", row="1,{},{},left"))
    meta = result["run_meta"]
    assert (result["status"], result["scenario_id"]) == ("PASS", SCENARIO)
    assert (meta["execution_purpose"], meta["subject"]) == ("baseline_comparison", "recorded")
    assert p99s(result) == pytest.approx(P99_MS)
    assert all(component["recomputed"] for component in meta["component_summary"])
    assert "frame, camera" in boxgate("judge", "spans.csv").stdout

    copy = attempt_of(result) / "input.csv"
    assert copy.read_bytes() == Path("spans.csv").read_bytes()
    Path("spans.csv").unlink()
    boxgate("verify", "boxgate-results")
    for form in ("html", "markdown", "junit", "json"):
        assert SCENARIO in boxgate("report", "boxgate-results", "--format", form).stdout
    copy.write_text(table())
    assert "input.csv" in boxgate("verify", "boxgate-results", status=1).stdout


def test_the_input_is_the_subject_so_a_better_recording_clears_a_failure():
    slow = [(backend + 300, stage + 300) for backend, stage in FRAMES]
    failure = judge(table(slow), status=1, name="monday.csv")
    assert failure["reason_code"] == "REGRESSION_COMPONENT_P99"
    assert "boxgate judge" in boxgate("verify", "boxgate-results", status=1).stdout
    assert "recording" in boxgate("diagnose", "--from", "boxgate-results", status=2).stderr
    shutil.copytree("boxgate-results", "monday")

    judge(table(), "--machine", "another", name="tuesday.csv")
    boxgate("verify", "boxgate-results", status=1)
    judge(table(), name="tuesday.csv")
    boxgate("verify", "boxgate-results")

    judge(table(), "--results-dir", "tuesday")
    assert STAGE in boxgate("compare", "tuesday", "monday", "--json", status=None).stdout


def test_a_recording_does_not_clear_the_failure_of_a_run():
    write_baseline("profile", iterations=14, backend_ms=1e-4)
    gate(status=1)
    judge(table([(0.02, 1)] * 14), "--profile-dir", "profile")
    boxgate("verify", "boxgate-results", status=1)


def test_a_run_and_a_recording_clear_nothing_of_each_other_that_judged_nothing():
    write_baseline("profile", iterations=14, how={"provider": "absent.so"})
    gate(status=1)
    judge(table(), "--profile-dir", "profile")
    assert "the kind of subject" in boxgate("verify", "boxgate-results", status=1).stdout

    write_baseline("profile", iterations=14)
    judge(None, "--profile-dir", "profile", "--results-dir", "other", name="absent.csv", status=2)
    gate("--results-dir", "other")
    boxgate("verify", "other", status=1)


def test_a_recording_does_not_end_the_failure_of_a_run_in_a_history():
    write_baseline("profile", iterations=14, backend_ms=1e-4)
    gate("--results-dir", "run", status=1)
    judge(table([(0.02, 1)] * 14), "--profile-dir", "profile", "--results-dir", "recorded")
    report = boxgate("report", "run", "recorded", "--format", "markdown").stdout
    assert report.startswith("# boxgate: FAIL")


def test_a_boards_profile_can_be_judged_on_any_machine():
    assert judge(table(), "--profile", "modalix_default")["status"] == "PASS"


def test_limits_from_the_command_line():
    stage_only = table(header="stage_us", row="{1}")
    assert judge(stage_only, "--stage-p99-ms", 0.6)["run_meta"]["overrides"] == {}
    assert judge(table([(1, 699)] * 100), "--stage-p99-ms", 0.7)["status"] == "PASS"
    few = judge(table(FRAMES[:99]), "--stage-p99-ms", 0.6, status=1)
    assert few["reason_code"] == "HARNESS_COMPONENT_SAMPLE_COUNT"
    judge(stage_only, "--stage-p99-ms", 0.59, "--results-dir", "tight", status=1)
    assert "--stage-p99-ms 0.59" in boxgate("verify", "tight", status=1).stdout
    both = ("--stage-p99-ms", 1, "--profile", "host")
    assert "not both" in boxgate("judge", "spans.csv", *both, status=2).stderr


def test_a_profiles_own_components_and_scenarios():
    def set_limits(scenario, **components):
        write_baseline("profile", scenario)
        edit_json(
            f"profile/{scenario}.json",
            lambda baseline: baseline.update(component_latency_thresholds=components),
        )

    content = table(header="tracker_us,stage_us")
    set_limits("cameras", tracker={"required": True, "min_samples": 10, "max_max_ms": 0.4})
    result = judge(content, "--profile-dir", "profile", status=1)
    assert (result["scenario_id"], result["reason_code"]) == ("cameras", "REGRESSION_COMPONENT_MAX")

    set_limits("lidar", points={"required": False, "min_samples": 10, "p99_max_ms": 1})
    command = ("judge", "spans.csv", "--profile-dir", "profile")
    assert "--scenario" in boxgate(*command, status=2).stderr
    assert "no span that" in boxgate(*command, "--scenario", "lidar", status=2).stderr


@pytest.mark.parametrize(
    "content, code",
    [
        (table(FRAMES[:999]), "HARNESS_COMPONENT_SAMPLE_COUNT"),
        (table(header="stage_us", row="{1}"), "HARNESS_COMPONENT_MISSING"),
        (table(header="stage_us,backend_us"), "HARNESS_COMPONENT_UNRELIABLE"),
        (table([(b, s / 1000) for b, s in FRAMES]), "HARNESS_COMPONENT_UNRELIABLE"),
        (table([(0, 0)] * 1000), "HARNESS_COMPONENT_UNRELIABLE"),
        (table([(0, 0)] * 995 + [(1, 1)] * 5, "backend_ms,stage_ms"), "ENV_RUNTIME_CRASH"),
    ],
    ids="few missing swapped unit zeros whole-milliseconds".split(),
)
def test_a_table_fails_as_a_run_would(content, code):
    assert judge(content, status=1)["reason_code"] == code


IN_MS = [(backend / 1000, stage / 1000) for backend, stage in FRAMES]
IN_NS = [(int(backend * 1000), int(stage * 1000)) for backend, stage in FRAMES]
SAVED = {
    "ids": table(IN_NS, f"{BACKEND}_ns,{STAGE}_ns"),
    "brackets": table(IN_MS, "Backend (ms), Stage [MS]", "{}, {}"),
    "micro sign": table(header="backend µs,stage_μs"),
    "seconds": table([(b / 1e6, s / 1e6) for b, s in FRAMES], "backend_s,stage_s", "{:e},{:E}"),
    "excel": table(header="\ufeffbackend_us,stage_us,,", row="{},{},,", end="\r\n"),
    "german": "sep=;\n" + table(IN_MS, "backend_ms;stage_ms", "{};{}").replace(".", ","),
    "powershell": table(header='"backend_us"\t"stage_us"', row='"{}"\t"{}"').encode("utf-16"),
    "grouped": table(IN_NS, "backend_ns,stage_ns", '"{:,.1f}","{:,.1f}"'),
    "french": table(IN_NS, "backend_ns;stage_ns", "{:_.1f};{:_.1f}", "\r\n")
    .translate(str.maketrans("_.", "\u202f,"))
    .replace("\u202fns", "_ns"),
    "timestamps too": table(header="stage_begin_ns,backend_us,stage_us", row="5,{},{}"),
    "title and gaps": "Run 7, stage 2\n\n" + table(end="\n\n").replace("\n\n", "\n,\n", 5),
    "no last line end": table().rstrip(),
    "old mac": table(end="\r"),
    "labels": table(header="backend,backend_us,stage_name,stage_us", row='A65,{},"a,\n""b",{}'),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it(form):
    assert p99s(judge(SAVED[form])) == pytest.approx(P99_MS)


def test_one_column_with_decimal_commas():
    content = table(IN_MS, "stage_ms", "{1}").replace(".", ",")
    assert p99s(judge(content, "--stage-p99-ms", 1))[STAGE] == pytest.approx(P99_MS[STAGE])


@pytest.mark.parametrize(
    "content, cause",
    [
        ("backend,stage\n1,2\n", '"backend" has no unit'),
        ("backend_ms,stage\n1,2\n", '"stage" has no unit'),
        ("frame,latency\n1,2\n", "no column is a span's"),
        ("stage_ms\n0.5\n-0.1\n", "line 3: stage_ms is -0.1, and a duration cannot be negative"),
        ("stage_ms\n0.5\nnan\n", "not a number"),
        ("stage_ms\n0.5\n1e999\n", "not a number"),
        ("stage_ms\n0.5\n0,6\n", "ambiguous"),
        ("stage_us;n\n1.234;1\n950;2\n", "may group thousands"),
        ("stage_us\tn\n1.234\t1\n950\t2\n", "may group thousands"),
        ('stage_us,n\n"1,234",1\n', "may group thousands"),
        ("backend_ms,stage_ms\n0,4,0,5\n", "line 2 has 4 cells"),
        ("backend_ms,stage_ms\n1,2\n1,\n1,2\n", "line 3: stage_ms is empty"),
        ("backend_ms,stage_ms\n1,2\n90", "line 3: stage is empty"),
        ("backend_ms,stage_ms\n1,2\n90,", "line 3: stage is empty"),
        ("stage_ms\n0.5\nstage_us\n500\n", "line 3"),
        ("stage_ms\n0.5\n500 us\n", "line 3"),
        ("stage_ms,stage_us\n1,1000\n", "two columns"),
        ("n,stage_ms\n1,1\nAverage,1\n2,1\n", "line 3"),
        ('stage_ms\n"1\n', "not a number"),
        ("stage_ms\n", "no rows"),
        ("", "empty"),
        (b"stage_\xb5s", "not UTF-8"),
        (None, "No such file"),
    ],
)
def test_a_table_that_cannot_be_read_is_named_and_leaves_no_stale_pass(content, cause):
    judge(table(), name="good.csv")
    result = judge(content, status=2)
    message = boxgate("judge", "spans.csv", status=2).stderr
    assert cause in " ".join(message.split()) and "spans.csv" in message
    assert result["reason_code"] == "HARNESS_SCHEMA_INVALID"
    assert {path.name for path in Path().iterdir()} <= {"good.csv", "spans.csv", "boxgate-results"}

    boxgate("verify", "boxgate-results", status=1)
    judge(table([(b, s + 1) for b, s in FRAMES]), name="good.csv")
    boxgate("verify", "boxgate-results")


def test_samples_of_a_run_give_that_runs_figures_even_through_a_spreadsheet():
    measured = gate("--results-dir", "measured")
    text = (attempt_of(measured) / "samples.csv").read_text()
    for content in (text, text.replace(",", ";").replace("\n", ";\r\n").encode("utf-16")):
        result = judge(content, "--profile-dir", "profile")
        assert p99s(result) == p99s(measured)
        assert result["run_meta"]["slowest_frames"] == measured["run_meta"]["slowest_frames"]
    boxgate("verify", "boxgate-results")


METADATA = """/* CTF 1.8 */
typealias integer { size = 64; align = 8; signed = false; } := u64;
trace { major = 1; minor = 8; byte_order = le; };
stream { event.context := struct { u64 vpid; }; };
event { name = "sima_neat_plugin:plugin_span";
  fields := struct { u64 event_type; u64 frame_id; u64 clock_ns; string kernel_name; }; };
"""


def span_events(process=7, backend=BACKEND):
    return [
        struct.pack("<4Q", process, is_end, number, number * 10**7 + is_end * ns) + name.encode()
        for number, frame in enumerate(IN_NS)
        for name, ns in zip((backend + "\0", STAGE + "\0"), frame)
        for is_end in (0, 1)
    ]


def judge_trace(events, **keywords):
    Path("session/ust").mkdir(parents=True, exist_ok=True)
    Path("session/ust/metadata").write_text(METADATA)
    Path("session/ust/stream").write_bytes(b"".join(events))
    Path("session/notes.txt").write_text("no part of the trace")
    return judge(None, name="session", **keywords)


@pytest.mark.parametrize("backend", [BACKEND, BACKEND + ".execution_envelope_wall"])
def test_a_trace_is_copied_and_judged(backend):
    result = judge_trace(span_events(backend=backend))
    assert p99s(result) == pytest.approx(P99_MS)
    shutil.rmtree("session")
    copy = attempt_of(result) / "input-trace"
    assert sorted(path.name for path in copy.rglob("*")) == ["metadata", "stream", "ust"]
    boxgate("verify", "boxgate-results")
    (copy / "ust/stream").write_bytes(b"")
    boxgate("verify", "boxgate-results", status=1)


def test_a_trace_with_loss_fails():
    events = span_events()
    lossy = judge_trace(events[:2001] + events[2002:], status=1)
    assert lossy["reason_code"] == "HARNESS_COMPONENT_UNRELIABLE"
    assert "lack an event" in lossy["run_meta"]["detail"]
    assert "corrupt" in judge_trace([b"cut"], status=2)["run_meta"]["detail"]


def test_a_folder_without_a_trace():
    Path("empty").mkdir()
    assert "no CTF trace" in boxgate("judge", "empty", status=2).stderr


def test_a_trace_that_lacks_spans_fails():
    stage_only = [event for event in span_events() if STAGE.encode() in event]
    assert judge_trace(stage_only, status=1)["reason_code"] == "HARNESS_COMPONENT_MISSING"

    # One frame has lost both events of its stage span, and enough frames are left.
    extra = [
        struct.pack("<4Q", 7, is_end, 5000, 10**12 + is_end * 1000) + BACKEND.encode() + b"\0"
        for is_end in (0, 1)
    ]
    uneven = judge_trace(span_events() + extra, status=1)
    assert "lacks some" in uneven["run_meta"]["detail"]


def test_an_earlier_session_in_the_folder_does_not_dilute_a_slow_one():
    def write_session(name, uuid, first_frame, stage_ns):
        Path("traces", name).mkdir(parents=True)
        metadata = METADATA.replace("le;", f'le; uuid = "{uuid}0000000-0000-4000-8000-{0:012}";')
        Path("traces", name, "metadata").write_text(metadata)
        events = [
            struct.pack("<4Q", 1, is_end, frame, frame * 10**7 + is_end * ns) + STAGE.encode()
            for frame, ns in enumerate(stage_ns, first_frame)
            for is_end in (0, 1)
        ]
        Path("traces", name, "stream").write_bytes(b"\0".join(events) + b"\0")

    write_session("chunk-1", "a", 0, [10**5] * 500)
    write_session("chunk-2", "a", 500, [10**5] * 500)
    rotated = judge(None, "--stage-p99-ms", 1, name="traces")
    assert rotated["run_meta"]["component_summary"][0]["samples"] == 1000

    write_session("today", "b", 1000, [10**5] * 95 + [5 * 10**6] * 5)
    mixed = judge(None, "--stage-p99-ms", 1, name="traces", status=1)
    assert "the 100 spans of session 2" in mixed["run_meta"]["detail"]


@pytest.mark.parametrize("form", ["table", "trace"])
def test_a_recording_has_its_plots_and_slowest_frames(form):
    result = judge(table()) if form == "table" else judge_trace(span_events()[::-1])
    meta = result["run_meta"]
    assert all(component["recomputed"] for component in meta["component_summary"])
    last = 1000 if form == "table" else 999
    assert [frame["frame_id"] for frame in meta["slowest_frames"]] == [last - n for n in range(5)]
    assert meta["slowest_frames"][0] == {"frame_id": last, "stage_ms": 0.6, "backend_ms": 0.5}

    html = boxgate("report", "boxgate-results").stdout
    assert "Slowest frames" in html and "candidates" not in html
    for span in ("backend", "stage"):
        assert f"The {span} span frame by frame" in html
        assert f"The {span} span against percentile" in html


def test_a_traces_spans_go_to_perfetto_in_order_of_time():
    judge_trace(span_events()[::-1])
    report = json.loads(boxgate("report", "boxgate-results", "--format", "perfetto").stdout)
    times = [event["ts"] for event in report["traceEvents"] if event["name"] == STAGE]
    assert len(times) == 2000 and times == sorted(times)
    assert times[:3] == [0, 100.5, 10000]


@pytest.mark.parametrize("row", [f"{STAGE},5000,0,9000000\n", "cut"])
def test_verify_recomputes_a_traces_figures_from_its_spans(row):
    folder = attempt_of(judge_trace(span_events()))
    spans, digests = folder / "spans.csv", folder / "SHA256SUMS"
    before = hashlib.sha256(spans.read_bytes()).hexdigest()
    spans.write_text(spans.read_text() + row)
    assert "spans.csv" in boxgate("verify", "boxgate-results", status=1).stdout

    after = hashlib.sha256(spans.read_bytes()).hexdigest()
    digests.write_text(digests.read_text().replace(before, after))
    [problem] = boxgate_json("verify", "boxgate-results", status=1)["problems"]
    assert "does not follow" in problem


def test_an_old_recording_that_is_judged_again_clears_no_later_failure():
    judge(table(), name="monday.csv")
    judge(table([(b + 400, s + 400) for b, s in FRAMES]), name="tuesday.csv", status=1)
    judge(None, name="monday.csv")
    [standing] = boxgate_json("verify", "boxgate-results", status=1)["scenarios"]
    assert "recording is older" in str(standing)

    judge(table([(b, s + 1) for b, s in FRAMES]), name="wednesday.csv")
    boxgate("verify", "boxgate-results")


@pytest.mark.parametrize("easier", [("--stage-p99-ms", 1), ("--backend-p99-ms", 0.5), ()])
def test_a_pass_under_other_limits_clears_nothing(easier):
    judge(table(), "--backend-p99-ms", 0.5, "--stage-p99-ms", 0.5, status=1)
    judge(table([(b, s + 1) for b, s in FRAMES]), *easier)
    boxgate("verify", "boxgate-results", status=1)


def test_compare_finds_a_slower_recording_whatever_its_form():
    judge_trace(span_events())
    judge(table([(4 * b, 4 * s) for b, s in FRAMES]), "--results-dir", "slow", status=1)
    assert "slower" in boxgate("compare", "boxgate-results", "slow", status=1).stdout
