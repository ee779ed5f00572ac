"""`boxgate baseline --recording`: a profile for `judge`, with limits from a recording."""
import shutil
from pathlib import Path

import pytest
from harness import boxgate, boxgate_json, gate, read_json, write_baseline
from judging import counts, csv, detail, healthy, judge, span_events, write_ctf

SANITIZED = True


def recording(scale=1, frames=1000):
    rows = [(n, n / 30, "ab"[n % 2], 10 * scale + n % 2, 25.5, 30) for n in range(frames)]
    return csv("frame,clock_s,camera,inference_ms,End to end (ms),frames/s", rows)


def limits_of(*arguments):
    written = boxgate_json("baseline", "perf", "--recording", *arguments)
    limits = written["baseline"]["component_latency_thresholds"]
    return {name: limit["p99_max_ms"] for name, limit in limits.items()}


def test_the_profile_passes_its_recording_and_fails_a_slower_one():
    Path("spans.csv").write_text(recording())
    assert limits_of("spans.csv") == {"inference": 22, "End to end": 51}
    assert judge(None, "--profile-dir", "perf")["scenario_id"] == "pipeline"
    assert "inference has" in detail(judge(recording(3), "--profile-dir", "perf", status=1))
    short = judge(recording(frames=499), "--profile-dir", "perf", status=1)
    assert short["reason_code"] == "HARNESS_COMPONENT_SAMPLE_COUNT"
    assert "--force" in boxgate("baseline", "perf", "--recording", "spans.csv", status=2).stderr


def test_the_choice_of_spans_is_kept_in_the_profile():
    Path("spans.csv").write_text(recording())
    options = ("--where", "camera=a", "--skip", 10, "--margin", 0, "--limit", "end_to_end=33ms")
    assert limits_of("spans.csv", *options) == {"inference": 11, "end_to_end": 33}
    assert read_json("perf/scenarios/pipeline.json") == dict(
        recording=True, where="camera=a", skip=10
    )
    assert counts(judge(None, "--profile-dir", "perf"))["inference"] == 490


@pytest.mark.parametrize(
    "options, skip", [((), 10), (("--skip", 4), 10), (("--by", "camera"), 5)], ids=str
)
def test_warm_up_sets_no_limit_unless_that_is_asked_for(options, skip):
    rows = [("ab"[n % 2], 150.5 if n < 10 else 4.5) for n in range(400)]
    Path("spans.csv").write_text(csv("camera,inference_ms", rows))
    refused = boxgate("baseline", "perf", "--recording", "spans.csv", *options, status=2).stderr
    assert f"Give --skip {skip} " in " ".join(refused.split()) and not Path("perf").exists()

    others = ("spans.csv", "--force", *(options if "--by" in options else ()))
    assert limits_of(*others, "--skip", skip) == {"inference": 9}
    assert limits_of(*others, "--skip", 0) == {"inference": 301}
    assert limits_of(*others, "--limit", "inference=200ms") == {"inference": 200}


@pytest.mark.parametrize("slow, limit", [([0], 9), (range(0, 1000, 30), 301)], ids=str)
def test_a_slow_start_that_does_not_move_the_p99_is_taken(slow, limit):
    rows = [(n, 150.5 if n in slow else 4.5) for n in range(1000)]
    Path("spans.csv").write_text(csv("frame,inference_ms", rows))
    assert limits_of("spans.csv") == {"inference": limit}
    assert "spans.csv" in boxgate("judge", "spans.csv", "--profile-dir", "perf").stdout


def test_run_leaves_such_a_scenario_to_judge():
    Path("spans.csv").write_text(recording())
    limits_of("spans.csv")
    for named in ([], ["pipeline"]):
        assert "judge" in boxgate("run", *named, "--profile-dir", "perf", status=2).stderr
    assert not Path("boxgate-results").exists()

    write_baseline("perf", iterations=14)
    gate(profile="perf")
    assert judge(None, "--profile-dir", "perf")["scenario_id"] == "pipeline"


def test_a_traces_limits_come_from_its_slowest_stream():
    events = span_events("nms", [0.1] * 5000, stream=0) + span_events("nms", [2] * 20, stream=1)
    assert limits_of(write_ctf(events)) == {"nms": 4}
    judge(None, "--profile-dir", "perf", name="session")


def test_spans_that_are_too_few_get_no_limit():
    shutil.copy(Path(__file__).with_name("recordings") / "onnxruntime.json", "profile.json")
    printed = boxgate("baseline", "perf", "--recording", "profile.json", "--skip", 5).stdout
    assert "No limit: session_initialization" in printed
    assert counts(judge(None, "--profile-dir", "perf", name="profile.json"))["model_run"] == 100


@pytest.mark.parametrize(
    "content, options, cause",
    [
        (csv("stage_ms", healthy(500) + [0] * 100), "", "line 502: stage is 0"),
        (csv("stage_ms", healthy(500) + ['""'] * 9), "", "frames are missing"),
        (csv("stage_ms", healthy(99)), "", "needs 100"),
        (csv("model,a_ms", [("x", 1.5)] * 2000 + [("y", 9.5)] * 10), "", "--by model"),
        (recording(), "--limit nms=1ms", "no span nms"),
        (recording(), "--top-k 5", "--top-k is for a replay"),
    ],
    ids=["zeros", "gaps", "few", "hidden", "absent", "mixed"],
)
def test_no_profile_comes_of_a_recording_that_judge_would_not_take(content, options, cause):
    Path("spans.csv").write_text(content)
    command = ("baseline", "perf", "--recording", "spans.csv", *options.split())
    assert cause in " ".join(boxgate(*command, status=2).stderr.split())
    assert not Path("perf").exists()


def test_a_recordings_options_need_a_recording():
    assert "needs --recording" in boxgate("baseline", "perf", "--skip", 5, status=2).stderr
