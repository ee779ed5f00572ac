"""Tables of an application's own spans: limits, groups, and what would pass wrongly."""
import hashlib
import json
import shlex
from pathlib import Path

import pytest
from harness import (
    STAGE,
    attempt_of,
    boxgate,
    boxgate_json,
    gate,
    payload,
    prints,
    write_script,
)
from judging import LIMIT, counts, csv, detail, healthy, judge, p99s, refusal

SANITIZED = True

APP = csv(
    "frame,clock_s,Inference (ms),end_to_end_us,frames/s",
    [(n, n / 30, 10 + n % 100 / 100, 25000 + n % 100, 30) for n in range(1000)],
)
APP_LIMITS = ("--limit", "inference=16ms", "--limit", "end_to_end=0.033s")


def test_limits_by_name():
    result = judge(APP, *APP_LIMITS)
    assert result["scenario_id"] == "pipeline"
    assert p99s(result) == pytest.approx({"inference": 10.9801, "end_to_end": 25.09801})
    assert judge(None, *APP_LIMITS, "--scenario", "cameras")["scenario_id"] == "cameras"

    tight = ("--limit", "inference=16ms", "--limit", "end_to_end=25000us")
    assert "end_to_end has a p99 of 25.098" in detail(judge(None, *tight, status=1))
    assert "end_to_end=25000us" in boxgate("verify", "boxgate-results", status=1).stdout
    typo = judge(None, "--limit", "inference=16ms", "--limit", "end2end=33ms", status=1)
    assert typo["reason_code"] == "HARNESS_COMPONENT_MISSING"


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--limit inference", "NAME=TIME"),
        ("--limit inference=16", "unit"),
        ("--limit inference=0ms", "above 0"),
        ("--limit inference=1,5ms", "unit"),
        ("--limit inference=-1ms", "NAME=TIME"),
        ("--limit a=1ms --limit a=2ms", "two limits"),
        ("--limit stage=1ms --stage-p99-ms 1", "two limits"),
        ("--limit a=1ms --profile host", "not both"),
        ("--where camera", "COLUMN=VALUE"),
        ("--where a=1 --where b=2", "only once"),
        ("--by a --by b", "only once"),
    ],
)
def test_bad_usage_records_nothing(options, cause):
    Path("spans.csv").write_text(APP)
    assert cause in boxgate("judge", "spans.csv", *options.split(), status=2).stderr
    assert not Path("boxgate-results").exists()


@pytest.mark.parametrize("limits", [(), ("--limit", "detect=1ms")])
def test_with_no_limit_that_fits_the_advised_command_works_and_clears(limits):
    message = refusal(APP, *limits)
    assert "Its spans are Inference, end_to_end. " in message
    boxgate(*shlex.split(message.split("`")[1])[1:])
    boxgate("verify", "boxgate-results")


def cameras(heading="camera", names="abcd", slow=15):
    """One camera of four is over the limit in 5% of its frames, which is 0.8% of all."""
    times = [healthy(500, seed=1), healthy(500, seed=2), healthy(300, slow), healthy(500, seed=3)]
    return csv(f"{heading},stage_ms", [(n, ms) for n, own in zip(names, times) for ms in own])


@pytest.mark.parametrize("heading, names", [("board", "abcd"), ("camera_id", "0123")])
def test_a_group_that_the_whole_would_hide(heading, names):
    slow = names[2]
    assert f"{heading} {slow} has" in refusal(cameras(heading, names), *LIMIT)
    assert counts(judge(None, *LIMIT, "--pool")) == {STAGE: 1800}
    boxgate("verify", "boxgate-results")

    assert counts(judge(None, *LIMIT, "--where", f"{heading}={names[0]}")) == {STAGE: 500}
    picked = judge(None, *LIMIT, "--where", f"{heading}={slow}", status=1)
    assert 1000 < picked["run_meta"]["slowest_frames"][0]["frame_id"] <= 1300
    each = judge(None, *LIMIT, "--by", heading, status=1)
    assert f"the 300 spans of {heading} {slow}" in detail(each)
    assert counts(each) == {STAGE: 1800}
    [slowest] = each["run_meta"]["slowest_groups"]
    assert (slowest["group"], slowest["frames_over_limit"]) == (f"{heading} {slow}", 15)
    report = boxgate("report", "boxgate-results", "--format", "markdown").stdout
    assert "15 of 300, confident fail" in report

    judge(None, *LIMIT, "--pool")
    boxgate("verify", "boxgate-results", status=1)


@pytest.mark.parametrize("heading, frames", [("camera", 60), ("sensor", 100)])
def test_one_slow_group_among_many(heading, frames):
    def fleet(slow):
        times = [healthy(frames, slow if n == 50 else 0, seed=n) for n in range(64)]
        rows = [(f"n{n}", ms) for n, own in enumerate(times) for ms in own]
        return csv(f"{heading},stage_ms", rows)

    assert f"{heading} n50 has" in refusal(fleet(slow=20), *LIMIT)
    judge(fleet(slow=2), *LIMIT)


def test_chance_numbers_and_free_text_make_no_groups():
    judge(cameras(slow=5), *LIMIT)
    judge(cameras("boxes", "0123"), *LIMIT)
    judge(
        csv("image,stage_ms", [(f"i{n % 200}", ms) for n, ms in enumerate(healthy(2000, 10))]),
        *LIMIT,
    )


def test_a_mixture_that_fails_as_a_whole_is_a_failure():
    assert judge(cameras(slow=100), *LIMIT, status=1)["reason_code"] == "REGRESSION_COMPONENT_P99"


@pytest.mark.parametrize(
    "option", ["--by=lens", "--where=lens=1", "--where=camera=z", "--skip=2000"]
)
def test_a_choice_that_fits_nothing(option):
    refusal(cameras(), *LIMIT, option)


def test_appended_runs():
    runs = [healthy(1000, seed=1), healthy(1000, seed=2), healthy(200, slow=20)]
    content = csv(
        "lane,frame,stage_ms", [(n % 8, n, ms) for run in runs for n, ms in enumerate(run)]
    )
    assert "the run from line 2002" in refusal(content, *LIMIT)
    assert "the run from line 2002" in detail(judge(None, *LIMIT, "--by", "frame", status=1))
    assert counts(judge(None, *LIMIT, "--by", "frame", "--skip", 200)) == {STAGE: 1600}

    in_any_order = [
        (n ^ 1 if n % 20 > 17 else n, ms)
        for n, ms in enumerate(healthy(2000) + healthy(200, slow=20))
    ]
    judge(csv("frame,stage_ms", in_any_order), *LIMIT)


def test_only_the_streams_of_samples_are_groups():
    def samples(stream_of, input_of):
        header = (
            "frame_id,stream,input,release_ns,stage_begin_ns,backend_begin_ns,backend_end_ns,"
            "stage_end_ns,candidates,boxes,cpu,preemptions,page_faults"
        )
        return csv(
            header,
            [
                (n, stream_of(n), input_of(n), 0, 0, 0, 1000, int(ms * 1e6), 0, 0, 0, 0, 0)
                for n, ms in enumerate(healthy(1500) + healthy(300, slow=15))
            ],
        )

    judge(samples(lambda n: 0, lambda n: "ab"[n >= 1500]), *LIMIT)
    assert "stream 1 has" in refusal(samples(lambda n: int(n >= 1500), lambda n: "a"), *LIMIT)
    assert "stream 1" in detail(judge(None, *LIMIT, "--by", "stream", status=1))
    one = judge(None, *LIMIT, "--where", "stream=0", "--skip", 100, "--results-dir", "one")
    assert counts(one)[STAGE] == 1400 and one["run_meta"]["slowest_frames"][0]["input"] == "a"
    boxgate("verify", "one")


def test_warm_up_is_skipped_and_that_is_part_of_the_work():
    content = csv("stage_ms", [50] * 20 + healthy(500))
    judge(content, *LIMIT, status=1)
    assert counts(judge(None, *LIMIT, "--skip", 20)) == {STAGE: 500}
    assert "skip" in boxgate("verify", "boxgate-results", status=1).stdout
    judge(csv("stage_ms", healthy(500, seed=2)), *LIMIT, "--skip", 0)
    boxgate("verify", "boxgate-results")


GOOD = healthy(1000)
MISJUDGED = {
    "timeouts as 0": (csv("stage_ms", GOOD + [0] * 600), "line 1002: stage is 0, as in 600"),
    "a wrong unit": (csv("stage_ns", [4] * 1000), "line 2: stage took at most 4 ns"),
    "seconds as ns": (csv("stage_ns", [0.004] * 1000), "under 10 ns"),
    "no stage at the end": (
        csv("backend_ms,stage_ms", [(0.4, ms) for ms in GOOD] + [(41, "")] * 500),
        "line 1002: stage is empty from here on, so frames are missing",
    ),
    "NaN in one column": (csv("stage_ms", GOOD + ['""'] * 500), "line 1002: stage is empty"),
    "NaN in the middle": (csv("stage_ms", GOOD + ['""'] + GOOD), "line 1002: stage_ms is empty"),
    "NaN in two columns": (
        csv("queue_ms,stage_ms", [(1, ms) for ms in GOOD] + [","] * 500),
        "line 1002 is the first of 500",
    ),
    "grouping points": (csv("stage_us", [412] * 900 + ["1.850"] * 100), "line 902: 1.850 is ambig"),
    "both marks": (csv("stage_ms", [0.52] * 900 + ["0,520"] * 100), "line 902: 0,520 is ambig"),
    "a late comma": (csv("stage_ms", [0.52] * 900 + ["1,520"] * 100), "line 902: 1,520 is ambig"),
    "a quote over rows": (
        csv("stage_ms,note", [*GOOD, '0.5,"from here', *["9.5,slow"] * 50, '0.5,to here"']),
        "line 1002: a quote opens a cell that would swallow",
    ),
    "a summary in the midst": (
        csv("frame,stage_ms", [*enumerate(GOOD), ("avg", 0.5), *enumerate(GOOD)]),
        'line 1002: frame is "avg"',
    ),
    "last frames with no number": (
        csv("frame,stage_ms", [*enumerate(GOOD), *[("timeout", 41)] * 15]),
        'line 1002: frame is "timeout"',
    ),
    "NULs in UTF-16": (
        csv("stage_ms", GOOD + ["\0\0"] + [9] * 500).encode("utf-16"),
        "a NUL at byte",
    ),
    "NULs in UTF-8": (csv("stage_ms", GOOD + ["\0\0"] + [9] * 500), "a NUL at byte"),
}


@pytest.mark.parametrize("case", MISJUDGED)
def test_a_table_that_would_pass_wrongly_is_refused(case):
    content, cause = MISJUDGED[case]
    assert cause in refusal(content, *LIMIT)


def test_zeros_are_readings_of_a_coarse_clock():
    assert (
        counts(judge(csv("stage_ms", [0, 1, 1, 2] * 250), "--limit", "stage=30ms"))[STAGE] == 1000
    )
    assert "is 0" in refusal(csv("stage_ms", [0, 12, 13, 14] * 250), "--limit", "stage=30ms")


@pytest.mark.parametrize(
    "times, limit, code",
    [
        ([1], "1.2ms", "ENV_RUNTIME_CRASH"),
        ([1.0], "1.2ms", "ENV_RUNTIME_CRASH"),
        ([2], "1.2ms", "ENV_RUNTIME_CRASH"),
        ([3], "1.2ms", "REGRESSION_COMPONENT_P99"),
        ([1], "2ms", None),
        ([1, 1.1], "1.2ms", None),
        (["1.00"], "1.2ms", None),
        ([1.19, 1.2], "1.2ms", "ENV_RUNTIME_CRASH"),
        ([1.21], "1.2ms", "REGRESSION_COMPONENT_P99"),
    ],
)
def test_a_pass_needs_a_tick_to_spare(times, limit, code):
    result = judge(
        csv("stage_ms", times * 500), "--limit", f"stage={limit}", status=int(bool(code))
    )
    assert result["reason_code"] == code


def test_a_ditto_mark_swallows_no_row():
    rows = [(ms, "ok") for ms in GOOD] + [(9.5, '"')] * 50
    for content in (csv("stage_ms,note", rows), csv("note,stage_ms", [r[::-1] for r in rows])):
        assert counts(judge(content, *LIMIT, status=1)) == {STAGE: 1050}


@pytest.mark.parametrize("labels", [["avg", "p99"], ["Mittelwert"], ["count", "50%", "Σ"]])
def test_last_rows_that_are_no_frames_are_not_counted(labels):
    content = csv("frame,stage_ms", [*enumerate(GOOD), *((label, 500) for label in labels)])
    assert counts(judge(content, *LIMIT)) == {STAGE: 1000}


def test_a_word_in_a_column_that_numbers_nothing_drops_no_frame():
    content = csv(
        "boxes,stage_ms", [(n * 7 % 5, ms) for n, ms in enumerate(GOOD)] + [("error", 41)] * 15
    )
    assert counts(judge(content, *LIMIT, status=1)) == {STAGE: 1015}


def test_a_recording_is_known_by_its_spans_however_it_is_saved():
    plain = csv("stage_ms", GOOD)
    saved = [
        plain,
        b"\xfe\xff" + plain.encode("utf-16-be"),
        csv("# stage_s", [f"{ms / 1000:.18e}" for ms in GOOD]),
        csv("Stage [µs];n", [f"{round(ms * 1000, 1)};1".replace(".", ",") for ms in sorted(GOOD)]),
    ]
    digests = [judge(content, *LIMIT)["run_meta"]["digests"]["spans"] for content in saved]
    assert len(set(digests)) == 1
    assert judge(plain + "0.5\n", *LIMIT)["run_meta"]["digests"]["spans"] != digests[0]


@pytest.mark.parametrize(
    "content, kind",
    [
        (b"\x1f\x8b\x08\0", "gzip archive"),
        (b"PK\3\4\0", "zip archive"),
        (b"spans".ljust(257, b"\0") + b"ustar\0", "tar archive"),
        ('{"stage_ms": [1, 2]}', "JSON, but not a Chrome trace"),
        ('[{"stage_ms": 1}]', "JSON, but not a Chrome trace"),
        ("[0.5, 0.6]", "JSON, but not a Chrome trace"),
    ],
)
def test_other_files_are_named_as_what_they_are(content, kind):
    assert kind in refusal(content, *LIMIT)


def test_verify_recomputes_from_the_stored_spans_and_not_from_the_input():
    def replace(name, change):
        path, digests = folder / name, folder / "SHA256SUMS"
        before = hashlib.sha256(path.read_bytes()).hexdigest()
        path.write_text(change(path.read_text()))
        after = hashlib.sha256(path.read_bytes()).hexdigest()
        digests.write_text(digests.read_text().replace(before, after))

    folder = attempt_of(judge(csv("stage_ms", GOOD), *LIMIT))
    replace("input.csv", lambda text: "what no reader takes")
    boxgate("verify", "boxgate-results")
    replace("spans.csv", lambda text: text + "1001,90000000\n" * 50)
    assert "does not follow" in boxgate("verify", "boxgate-results", status=1).stdout


def run_with_samples(content, status=0, **output):
    Path("table").write_text(content)
    printed = prints({**payload(), "component_latency": {}, **output})
    write_script(f'cp {Path("table").resolve()} "$BOXGATE_ATTEMPT_DIR/samples.csv"\n{printed}')
    return gate(status=status)


def test_a_commands_samples_may_be_any_table():
    rows = [(n, "a", 400, ms) for n, ms in enumerate(GOOD)]
    header = "frame,camera,backend_us,stage_ms"
    result = run_with_samples(csv(header, rows).replace(",", "\t"))
    assert p99s(result)[STAGE] == pytest.approx(0.55, abs=0.01)
    boxgate("verify", "boxgate-results")
    assert "frame by frame" in boxgate("report", "boxgate-results").stdout

    hidden = csv(header, rows + [(1000 + n, "b", 400, 1.5) for n in range(8)])
    assert "camera b" in detail(run_with_samples(hidden, status=1))
    flattering = run_with_samples(
        csv(header, rows), 1, component_latency=payload()["component_latency"]
    )
    assert "but its table gives" in detail(flattering)
    assert "line 1002" in detail(
        run_with_samples(csv(header, rows + [(1000, "a", 0, 0)]), status=1)
    )
    assert (
        json.loads(boxgate("verify", "boxgate-results", "--json", status=1).stdout)["problems"]
        == []
    )


def test_the_advice_after_a_failure_repeats_its_options():
    options = ("--limit", "other=9ms", *LIMIT, "--pool", "--skip", 1, "--where", "model=a b")
    judge(csv("model,other_ms,stage_ms", [("a b", 1, 2.25)] * 200), *options, status=1)
    [standing] = boxgate_json("verify", "boxgate-results", status=1)["scenarios"]

    Path("INPUT").write_text(csv("model,other_ms,stage_ms", [("a b", 1, ms) for ms in GOOD]))
    boxgate(*shlex.split(standing["next_step"].split("`")[1])[1:])
    boxgate("verify", "boxgate-results")
