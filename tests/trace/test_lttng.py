"""Real LTTng sessions, and traces that are damaged or come from other programs."""
import csv
import json
import os
import re
import shutil
import signal
import socket
import statistics
import struct
import subprocess
from pathlib import Path

import pytest
from harness import (
    BACKEND,
    BUILD,
    LIBEXEC,
    SCENARIO,
    STAGE,
    as_ordinary_user,
    attempt_of,
    boxgate,
    boxgate_json,
    copy_installation,
    eventually,
    gate,
    payload,
    prints,
    processes,
    run,
    start,
    write_baseline,
    write_script,
)

DAEMONS = "^(/\\S*/)?lttng-(sessiond|consumerd|runas)"


def trace_of(result):
    return Path(result["run_meta"]["measure_report"]["plugin_latency"]["trace_dir"])


@pytest.fixture(autouse=True)
def nothing_is_left_behind():
    # A system daemon that is running already keeps the consumer that it starts.
    pattern = "lttng-sessiond" if processes(DAEMONS) else DAEMONS
    before = processes(pattern)
    yield
    eventually(lambda: processes(pattern) == before)


def test_a_real_trace_of_four_streams_is_judged_stream_by_stream():
    measured = gate("--trace", "--streams", "4", "--dispatch", "queued")
    p99s = {}
    with open(attempt_of(measured) / "samples.csv") as file:
        rows = list(csv.DictReader(file))
    for stream in "0123":
        own = [
            int(r["stage_end_ns"]) - int(r["stage_begin_ns"]) for r in rows if r["stream"] == stream
        ]
        p99s[stream] = statistics.quantiles(own, n=100, method="inclusive")[-1]
    slowest = max(p99s, key=p99s.get)
    every = [int(r["stage_end_ns"]) - int(r["stage_begin_ns"]) for r in rows]
    pooled = statistics.quantiles(every, n=100, method="inclusive")[-1]

    def judge(limit_ns, status):
        limit = ("--limit", f"stage={limit_ns:.0f}ns", "--results-dir", status)
        [result] = boxgate_json("judge", trace_of(measured), *limit, status=status)["results"]
        return result["run_meta"]

    detail = judge(p99s[slowest] - 2, status=1)["detail"]
    # With a few stalls in each stream, the p99 of all spans can be above that of every stream.
    where = "" if pooled > p99s[slowest] else f" in the 250 spans of stream \\D*{slowest}"
    [figure] = re.findall(f"has a p99 of (\\S+) ms{where},", detail)
    assert float(figure) * 1e6 == pytest.approx(max(pooled, p99s[slowest]), rel=1e-4)
    meta = judge(60e9, status=0)
    assert meta["recorded_on"] == meta["machine_name"] == socket.gethostname()
    assert measured["run_meta"]["launched_at"] < meta["recorded_at"] < meta["launched_at"]
    boxgate("verify", 0)


def test_a_retained_trace_has_every_span_and_the_results_percentiles():
    result = gate("--trace", "--streams", "2", "--dispatch", "queued")
    folder = trace_of(result)
    assert folder.parent == attempt_of(result) and folder.name.startswith("sima-neat-metrics-")
    lines = run("babeltrace2", folder).stdout.splitlines()
    assert len(lines) == 4000 and all(
        "sima_neat_plugin:plugin_span" in line and "vtid" in line for line in lines
    )
    assert all('plugin_instance_id = "boxdecode0.m1"' in line for line in lines)
    spans = {c["kernel_name"]: c for c in boxgate_json("trace", folder)["components"]}
    for component in (BACKEND, STAGE):
        assert (
            spans[component]["p99_ms"]
            == result["run_meta"]["component_latency"][component][0]["p99_ms"]
        )
    assert (
        spans[STAGE]["slowest"][0]["frame_id"]
        == result["run_meta"]["slowest_frames"][0]["frame_id"]
    )
    assert "none lost" in boxgate("trace", folder).stdout
    assert boxgate_json("verify", "boxgate-results", status=77)["problems"] == []

    stream = max(folder.rglob("spans_?"), key=lambda path: path.stat().st_size)
    metadata = stream.with_name("metadata")
    for path, sizes in ((stream, (0, 5000)), (metadata, (0, 700, 1500, 3000))):
        whole = path.read_bytes()
        for size in sizes:
            path.write_bytes(whole[:size])
            assert str(folder) in boxgate("trace", folder, status=2).stderr
        path.write_bytes(whole)
    stream.unlink()
    assert "truncated" in boxgate("trace", folder, status=2).stderr
    boxgate("verify", "boxgate-results", status=1)


@pytest.mark.parametrize("in_packets", [False, True])
def test_a_ctf_2_trace_is_not_called_corrupt(in_packets):
    metadata = b'\x1e{"type": "preamble", "version": 2}\n\x1e{"type": "trace-class"}\n'
    if in_packets:
        bits = 8 * (44 + len(metadata))
        metadata = struct.pack("<I20xII3xBB3xI", 0x75D11D57, bits, bits, 2, 0, 8 * 44) + metadata
    Path("metadata").write_bytes(metadata)
    message = boxgate("trace", ".", status=2).stderr
    assert "CTF 2" in message and "LTTng" in message and "corrupt" not in message


def test_an_ordinary_user_with_a_long_home_and_neats_variable(open_folder):
    program = copy_installation(open_folder)
    keywords = as_ordinary_user(open_folder)
    keywords["env"].update(HOME="/" + "x" * 100, SIMA_NEAT_METRICS_TRACE_DIR="traces")
    write_baseline(open_folder / "profile")
    [result] = json.loads(
        run(program, "run", "--profile-dir", "profile", "--json", **keywords).stdout
    )["results"]
    assert (
        trace_of(result).parent == open_folder / "traces"
        and result["run_meta"]["execution_purpose"] == "diagnostic"
    )
    assert boxgate_json("trace", trace_of(result))["events"] == 4000


@pytest.fixture
def user_with_a_daemon(open_folder):
    """The keywords that run a program as an ordinary user whose session daemon is up."""
    copy_installation(open_folder)
    keywords = as_ordinary_user(open_folder)
    keywords["env"] = {**os.environ, **keywords["env"]}
    daemon = subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"], **keywords)
    try:
        eventually(lambda: run("lttng", "-n", "list", status=None, **keywords).returncode == 0)
        yield keywords
        assert "boxgate" not in run("lttng", "-n", "list", **keywords).stdout
        assert daemon.poll() is None
    finally:
        daemon.terminate()
        daemon.wait()


def start_traced(folder, name, keywords):
    return subprocess.Popen(
        [folder / f"libexec/boxgate/perf_{SCENARIO}_test", "--rate=2000"],
        stdout=subprocess.DEVNULL,
        **{**keywords, "env": {**keywords["env"], "SIMA_NEAT_METRICS_TRACE_DIR": name}},
    )


def test_two_programs_under_a_running_daemon_each_get_their_own_frames(
    open_folder, user_with_a_daemon
):
    both = [start_traced(open_folder, name, user_with_a_daemon) for name in "ab"]
    assert [program.wait() for program in both] == [0, 0]
    for name, program in zip("ab", both):
        assert [
            (c["samples"], c["vpid"])
            for c in boxgate_json("trace", open_folder / name)["components"]
        ] == [(1000, program.pid)] * 2


def test_a_users_own_session_can_filter_on_the_fields(open_folder, user_with_a_daemon):
    def lttng(*arguments):
        run("lttng", "-n", *arguments, **user_with_a_daemon)

    lttng("create", "mine", "--output", open_folder / "mine")
    lttng("enable-event", "-u", "sima_neat_plugin:*", "-f", 'frame_id < 7 && phase == "Run"')
    lttng("start")
    assert start_traced(open_folder, "whole", user_with_a_daemon).wait() == 0
    lttng("destroy")
    assert boxgate_json("trace", open_folder / "mine")["events"] == 14
    assert boxgate_json("trace", open_folder / "whole")["events"] == 4000


def test_a_killed_gate_leaves_no_daemon():
    write_baseline("profile", how={"rate": 1})
    running = start("run", "--profile-dir", "profile", "--trace")
    eventually(lambda: list(Path("boxgate-results").rglob("spans_0")))
    running.send_signal(signal.SIGKILL)
    running.communicate()


@pytest.mark.parametrize(
    "env, cause",
    [
        ({}, "never joined"),
        ({"CLAIM_TO_RECORD": "1"}, "no CTF trace"),
        ({"PATH": "/nowhere"}, "lttng-tools"),
    ],
)
def test_tracing_that_records_nothing_fails(env, cause):
    program = copy_installation("copy")
    shutil.copy(BUILD / "tests/trace/libdeaf_tracepoints.so", "copy/libexec/boxgate/tracepoints.so")
    write_baseline("profile")
    [result] = json.loads(
        run(
            program, "run", "--profile-dir", "profile", "--trace", "--json", env=env, status=1
        ).stdout
    )["results"]
    assert result["reason_code"] == "HARNESS_COMPONENT_UNRELIABLE"
    assert cause in result["run_meta"]["detail"] or (processes(DAEMONS) and "PATH" in env)


def test_an_untraced_program_never_loads_lttng():
    assert "lttng" not in run("ldd", LIBEXEC / f"perf_{SCENARIO}_test").stdout


METADATA = """/* CTF 1.8 */
typealias integer { size = 64; align = 8; signed = false; } := u64;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = monotonic; freq = 1000000000; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := time;
stream {
  packet.context := struct { time timestamp_begin; time timestamp_end;
    u64 content_size; u64 packet_size; u64 events_discarded; };
  event.header := struct { time timestamp; };
  event.context := struct { u64 vpid; };
};
event { name = "%s";
  fields := struct { u64 event_type; u64 frame_id; u64 public_node_id; string kernel_name; }; };
"""


def neat_trace(events, discarded=0, name="sima_neat_plugin:plugin_span"):
    """A trace without clock_ns, as Neat's are, from (time, process, type, frame)."""
    body = b"".join(
        struct.pack("<5Q", *event, event[2]) + BACKEND.encode() + b"\0" for event in sorted(events)
    )
    end = max(events)[0]
    packets = [
        struct.pack("<5Q", 0, end, *[320 + 8 * len(body)] * 2, 0) + body,
        struct.pack("<5Q", end, end + 1, 320, 320, discarded),
    ]
    Path("neat/ust").mkdir(parents=True, exist_ok=True)
    Path("neat/ust/metadata").write_text(METADATA % name)
    Path("neat/ust/stream").write_bytes(b"".join(packets))
    return "neat"


def frames(process=7):
    """Frame n takes n microseconds."""
    return [
        (n * 10**7 + end * n * 1000, process, end, n) for n in range(1, 1001) for end in (0, 1)
    ]


def test_neats_traces_are_timed_by_the_tracer_and_processes_stay_apart():
    summary = boxgate_json("trace", neat_trace(frames(7) + frames(8)))
    assert [(c["vpid"], c["samples"], c["p99_ms"]) for c in summary["components"]] == [
        (7, 1000, 0.99001),
        (8, 1000, 0.99001),
    ]


def test_loss_is_reported_and_never_paired_by_guess():
    summary = boxgate_json(
        "trace", neat_trace([event for event in frames() if event[2:] != (1, 500)]), status=1
    )
    assert (
        summary["unmatched_begins"],
        summary["components"][0]["samples"],
        summary["components"][0]["max_ms"],
    ) == (1, 999, 1)
    assert (
        boxgate_json("trace", neat_trace(frames() + [(5, 7, 0, 9)]), status=1)["repeated_events"]
        == 3
    )
    assert (
        "12 events and 0 packets discarded"
        in boxgate("trace", neat_trace(frames(), discarded=12), status=1).stdout
    )


def test_an_empty_or_foreign_trace_is_an_error():
    assert "no CTF trace" in boxgate("trace", ".", status=2).stderr
    assert (
        "plugin_span" in boxgate("trace", neat_trace(frames(), name="other:event"), status=2).stderr
    )


def test_another_programs_diagnosis_uses_its_trace():
    neat_trace(frames())
    write_script(
        '[ "$SIMA_NEAT_METRICS_RETAIN_TRACE" = 1 ] || exit 1\n'
        + prints(payload(measure_report={"plugin_latency": {"trace_dir": "neat"}}))
    )
    diagnosis = boxgate_json("diagnose", "--profile-dir", "profile")
    assert (
        diagnosis["finding"] == "unavailable"
        and diagnosis["trace"]["components"][0]["slowest"][0]["frame_id"] == 1000
    )


def test_a_real_trace_is_judged_as_its_run_was():
    measured = gate("--trace", "--results-dir", "measured")
    command = ("judge", trace_of(measured), "--profile-dir", "profile")
    [judged] = boxgate_json(*command)["results"]
    for component in (BACKEND, STAGE):
        rows = (result["run_meta"]["component_latency"][component] for result in (judged, measured))
        assert len({(row["samples"], row["p99_ms"]) for [row] in rows}) == 1
    boxgate("verify", "boxgate-results")

    max(trace_of(measured).rglob("spans_?"), key=lambda path: path.stat().st_size).unlink()
    assert "truncated" in boxgate(*command, status=2).stderr
