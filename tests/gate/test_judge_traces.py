"""Traces of a live pipeline, from LTTng and as Chrome trace JSON. Both follow the same rules."""
import json
import shutil
import statistics
from pathlib import Path

import pytest
from harness import BACKEND, STAGE, attempt_of, boxgate
from judging import counts, detail, healthy, judge, p99s, refusal, span_events, write_ctf

SANITIZED = True

LIMIT = ("--limit", "decode=0.93ms")
WHOLE = span_events("decode", healthy(500))
LAST_NS = WHOLE[-1][2]


def as_chrome(events):
    return [
        {
            "ph": "BE"[is_end],
            "name": name,
            "ts": ns / 1000,
            "pid": owners.get("process", 1),
            "tid": name,
        }
        for is_end, _, ns, name, owners in events
    ]


@pytest.fixture(params=["lttng", "chrome"])
def judge_events(request):
    def judged(events, *options, status=0):
        if request.param == "lttng":
            return judge(None, *LIMIT, *options, name=write_ctf(events), status=status)
        return judge(json.dumps(as_chrome(events)), *LIMIT, *options, name="t.json", status=status)

    return judged


@pytest.mark.parametrize(
    "more",
    [
        [
            (0, 7, 10**8, "other", {}),
            (1, 9, 10**9, "other", {}),
            (1, 9, 10**9 + 5, "other", {}),
        ],
        [(1, 999, 5, "decode", {})],
        [(0, 999, LAST_NS + 100, "decode", {})],
        [(0, 999, LAST_NS + 100, "decode", {}), (0, 0, LAST_NS + 900_000, "other", {})],
    ],
    ids=["no limit", "started inside", "stopped inside", "stopped soon after"],
)
def test_what_a_live_pipelines_trace_nearly_always_has(judge_events, more):
    assert counts(judge_events(WHOLE + more))["decode"] == 500
    boxgate("verify", "boxgate-results")


def test_a_hang(judge_events):
    more = [(0, 999, LAST_NS + 100, "decode", {}), (0, 0, LAST_NS + 2 * 10**9, "other", {})]
    assert "decode hung" in detail(judge_events(WHOLE + more, status=1))
    assert (
        json.loads(boxgate("verify", "boxgate-results", "--json", status=1).stdout)["problems"]
        == []
    )


@pytest.mark.parametrize("lost", [2, 400, 401, 997])
def test_an_event_that_is_lost_in_the_midst(judge_events, lost):
    result = judge_events(WHOLE[:lost] + WHOLE[lost + 1 :], status=1)
    assert result["reason_code"] == "HARNESS_COMPONENT_UNRELIABLE"


def test_warm_up_is_skipped_in_each_group(judge_events):
    events = [e for n in (1, 2) for e in span_events("decode", [5] * 5 + healthy(60), process=n)]
    judge_events(events[::-1], status=1)
    assert counts(judge_events(events[::-1], "--skip", 5)) == {"decode": 120}


def four(owner, slow):
    times = [healthy(500), healthy(500), healthy(300, slow), healthy(500)]
    return [e for n, own in enumerate(times) for e in span_events("decode", own, **{owner: n})]


def test_each_process_is_judged_by_itself(judge_events):
    assert counts(judge_events(four("process", 0))) == {"decode": 1800}
    assert " 2, which is" in detail(judge_events(four("process", 15), status=1))


@pytest.mark.parametrize("owner", ["stream", "instance"])
def test_each_stream_and_instance_is_judged_by_itself(owner):
    result = judge(None, *LIMIT, name=write_ctf(four(owner, 15)), status=1)
    assert f"the 300 spans of {owner} 2" in detail(result) and p99s(result)["decode"] < 0.93
    assert "always judged" in boxgate("judge", "session", *LIMIT, "--pool", status=2).stderr


def test_min_samples_counts_the_streams_together():
    events = [e for n in range(4) for e in span_events("decode", healthy(25), stream=n)]
    judge(None, *LIMIT, name=write_ctf(events))
    few = judge(None, *LIMIT, name=write_ctf(events[:-2]), status=1)
    assert few["reason_code"] == "HARNESS_COMPONENT_SAMPLE_COUNT"


def test_a_stream_that_hangs_while_the_others_go_on():
    hung = span_events("decode", healthy(200), stream=1)[:-1]
    assert "hung" in detail(judge(None, *LIMIT, name=write_ctf(WHOLE + hung), status=1))


def test_a_trace_that_starts_and_stops_inside_a_stage():
    stage = span_events(STAGE, [0.6] * 200)[1:-1]
    events = stage + span_events(BACKEND, [0.5] * 200)
    assert counts(judge(None, "--stage-p99-ms", 1, name=write_ctf(events)))[STAGE] == 198


def complete(times_ms, **more):
    return [
        {
            "ph": "X",
            "name": "decode",
            "ts": n * 10**4,
            "dur": round(ms * 1000),
            "pid": 1,
            "tid": 1,
            **more,
        }
        for n, ms in enumerate(times_ms)
    ]


def test_a_profile_that_onnx_runtime_wrote():
    shutil.copy(Path(__file__).with_name("recordings") / "onnxruntime.json", "profile.json")
    assert "--limit model_run=" in refusal(None, name="profile.json")

    result = judge(None, "--limit", "model_run=16ms", "--skip", 5, name="profile.json")
    events = json.loads(Path("profile.json").read_text())
    times = [event["dur"] / 1000 for event in events if event["name"] == "model_run"][5:]
    p99 = statistics.quantiles(times, n=100, method="inclusive")[-1]
    assert p99s(result) == pytest.approx({"model_run": p99})
    assert (attempt_of(result) / "input.json").read_bytes() == Path("profile.json").read_bytes()
    boxgate("verify", "boxgate-results")
    judge(None, "--limit", "SequentialExecutor::Execute=20us", name="profile.json", status=1)


TIMES = [round(ms, 3) for ms in healthy(200)]
EVENTS = complete(TIMES)
PAIRED = as_chrome(span_events("decode", TIMES))
FORMS = {
    "object": json.dumps({"id": 2**64, "traceEvents": [{"ph": "M"}, *EVENTS], "unit": "ms"}),
    "left open": json.dumps(EVENTS)[:-1] + ",\n",
    "UTF-16": json.dumps(EVENTS, indent=1).encode("utf-16"),
    "since 1970": json.dumps([{**e, "ts": e["ts"] + 1_800_000_000_000_000} for e in PAIRED]),
    "nameless ends": json.dumps(
        [
            event
            for begin, end in zip(PAIRED[::2], PAIRED[1::2])
            for event in (
                begin,
                {**begin, "name": "inner"},
                {"ph": "E", "pid": 1, "tid": "decode", "ts": begin["ts"] + 1},
                {"ph": "E", "pid": 1, "tid": "decode", "ts": end["ts"]},
            )
        ]
    ),
    "async": json.dumps(
        [{**e, "ph": e["ph"].lower(), "tid": n, "id": n // 2} for n, e in enumerate(PAIRED)]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_forms_of_chrome_trace_json(form):
    p99 = statistics.quantiles(TIMES, n=100, method="inclusive")[-1]
    result = judge(FORMS[form], *LIMIT, name="trace")
    assert (counts(result), p99s(result)) == ({"decode": 200}, pytest.approx({"decode": p99}))


@pytest.mark.parametrize(
    "content, cause",
    [
        (json.dumps(EVENTS)[:-20], "cut short"),
        (json.dumps({"traceEvents": EVENTS})[:-2], "cut short"),
        (json.dumps(EVENTS) * 2, "more follows"),
        (json.dumps(EVENTS + complete([-5])), "event 201"),
        (json.dumps(EVENTS + complete([1], dur="9000")), "event 201"),
        (json.dumps(EVENTS + complete([0] * 50)), "decode is 0"),
    ],
    ids=["cut", "cut object", "appended", "negative", "text", "zeros"],
)
def test_chrome_trace_json_that_is_refused(content, cause):
    assert cause in refusal(content, *LIMIT, name="trace.json")


def test_a_thread_that_the_whole_would_hide():
    content = json.dumps(complete(healthy(1500)) + complete(healthy(300, 15), tid=2))
    assert "--by tid" in refusal(content, *LIMIT)
    assert counts(judge(None, *LIMIT, "--where", "tid=1")) == {"decode": 1500}
    assert "tid 2" in detail(judge(None, *LIMIT, "--by", "tid", status=1))


def test_a_name_with_commas_and_equals_signs():
    name = "conv<3, k=1>"
    content = json.dumps(EVENTS + complete(TIMES, name=name))
    assert set(counts(judge(content, "--limit", f"{name}=1ms", *LIMIT))) == {name, "decode"}
    boxgate("verify", "boxgate-results")
