"""How frames reach the subject, and what is and is not charged to it."""
import json
import os
import resource
import shutil
from pathlib import Path
from statistics import median

import pytest
from harness import (
    FRAMES,
    LIBEXEC,
    PROVIDERS,
    SCENARIO,
    as_ordinary_user,
    boxgate,
    boxgate_json,
    copy_installation,
    gate,
    read_json,
    run,
    write_baseline,
    write_json,
)
from replaying import COARSE_CLOCK, CPU, HABITS, a_rival, samples_of, write_frames

PROGRAM = LIBEXEC / f"perf_{SCENARIO}_test"


REMEMBERING = HABITS / "remembering.so"


@pytest.mark.parametrize("inputs", [2, 3, 4, 6, 14])
@pytest.mark.parametrize("streams", [1, 2, 3, 7])
def test_a_provider_that_remembers_answers_by_address_fails(inputs, streams):
    write_baseline("profile", iterations=56)
    work = ("--fixture", write_frames(inputs), "--streams", streams)
    result = gate(*work, "--provider", REMEMBERING, status=1)
    assert result["reason_code"] == "HARNESS_COMPONENT_UNRELIABLE"
    assert "wrong output" in result["run_meta"]["detail"]


def frames_named(*names):
    Path("frames").mkdir()
    for number, name in enumerate(names):
        shutil.copy(FRAMES / f"{name}.npz", f"frames/{number}.npz")
    return "frames"


@pytest.mark.parametrize("repeats", [1, 2, 3])
def test_frames_that_alternate_as_the_buffers_do_expose_it_in_every_command(repeats):
    work = ("--fixture", frames_named(*["pen", "jockey"] * repeats))
    write_baseline("profile", iterations=14)
    assert "wrong output" in str(gate(*work, "--provider", REMEMBERING, status=1))

    refusal = boxgate("baseline", "new", *work, "--provider", REMEMBERING, status=2).stderr
    assert "varies between runs, or with the frames' order" in refusal
    assert not Path("new").exists()

    done = boxgate("compare", *work, "--a", "", "--b", f"--provider {REMEMBERING}", status=None)
    assert done.returncode != 0 and "wrong output" in " ".join((done.stdout + done.stderr).split())


@pytest.mark.parametrize("names", [["pen"], ["pen", "pen"]])
def test_a_pass_on_frames_with_one_output_says_what_it_cannot_show(names):
    write_baseline("profile", iterations=14)
    work = ("--fixture", frames_named(*names))
    assert "first answer" in gate(*work, "--provider", REMEMBERING)["run_meta"]["detail"]
    shown = boxgate("run", "--profile-dir", "profile", *work, "--provider", REMEMBERING).stdout
    assert "caution" in shown

    assert "first answer" not in gate(*work)["run_meta"]["detail"]
    assert "first answer" not in gate("--provider", HABITS / "working.so")["run_meta"]["detail"]


@pytest.mark.parametrize("streams", [1, 3])
def test_throughput_counts_only_the_time_in_which_frames_are_in_flight(streams):
    write_baseline("profile", iterations=42)
    result = gate("--streams", streams)

    ends = {}
    for row in samples_of(result):
        release = int(row["release_ns"])
        ends[release] = max(ends.get(release, 0), int(row["stage_end_ns"]))
    seconds = sum(end - release for release, end in ends.items()) / 1e9
    assert len(ends) == 42 / streams
    assert result["metrics"]["throughput"] == pytest.approx(42 / seconds)


def test_the_throughput_of_a_paced_run_is_the_rate_that_it_reached():
    write_baseline("profile", iterations=28)
    result = gate("--rate", 1000, "--streams", 2)
    window = result["run_meta"]["measured"]["window_seconds"]
    assert result["metrics"]["throughput"] == pytest.approx(28 / window)
    assert result["metrics"]["throughput"] <= 2000


@pytest.mark.parametrize(
    "work, frames",
    [
        ((), 30),
        (("--streams", "4"), 32),
        (("--streams", "40"), 30),
        (("--duration", "1ms", "--provider", HABITS / "sleeping.so"), 30),
        (("--duration", "10ms", "--rate", "1000"), 30),
    ],
)
def test_a_run_is_long_enough_to_measure_every_input(work, frames):
    write_baseline("profile", iterations=10)
    rows = samples_of(gate("--fixture", write_frames(30), *work))
    assert len(rows) == frames and len({row["input"] for row in rows}) == 30


def test_a_slow_input_past_the_count_fails_the_gate():
    frames = Path("frames")
    frames.mkdir()
    for number in range(30):
        shutil.copy(FRAMES / "pen.npz", frames / f"{number:02}.npz")
    shutil.copy(FRAMES / "jockey.npz", frames / "last.npz")
    work = {"fixture": "../../frames", "provider": str(PROVIDERS / "crowded.so"), "warmup": 1}
    write_baseline("profile", iterations=10, backend_ms=30, how=work)
    result = gate(status=1)
    assert result["reason_code"] == "REGRESSION_COMPONENT_P99"
    assert result["run_meta"]["slowest_frames"][0]["input"] == "last"


def test_expected_output_of_frames_that_the_fixture_lacks_fails():
    write_baseline("profile", iterations=14)
    write_json("expected.json", boxgate_json("decode", FRAMES))
    gate("--fixture", FRAMES, "--expected", "expected.json")
    result = gate("--fixture", FRAMES / "pen.npz", "--expected", "expected.json", status=1)
    assert "the fixture lacks" in result["run_meta"]["detail"]


def test_a_large_fixture_is_not_charged_to_the_subject():
    write_baseline("profile", iterations=150)
    small = gate("--fixture", FRAMES / "pen.npz")["metrics"]
    large = gate("--fixture", write_frames(150))["metrics"]
    assert large["rss_peak_kb"] < small["rss_peak_kb"] + 3000  # the frames take 27,000


def test_the_time_that_loading_takes_is_no_part_of_startup():
    write_baseline("profile", iterations=300)
    frames = write_frames(300)
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    startup_ms = min(gate("--fixture", frames)["metrics"]["startup"] for _ in range(3))
    cpu_ms = (resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before) * 1000 / 3
    assert startup_ms < cpu_ms / 3


def test_a_providers_own_start_and_memory_are_charged():
    write_baseline("profile", iterations=14)
    slow = gate("--provider", HABITS / "slow_to_start.so")["metrics"]
    hungry = gate("--provider", HABITS / "hungry.so")["metrics"]
    assert slow["startup"] >= 300
    assert hungry["rss_peak_kb"] > slow["rss_peak_kb"] + 39000


def test_a_diagnosis_of_a_duration_takes_memory_for_the_frames_that_it_measures():
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))

    write_baseline("profile", iterations=1)
    work = ("--duration", "200ms", "--storage", "hwc16")
    found = boxgate_json("diagnose", "--profile-dir", "profile", *work, preexec_fn=limit_memory)
    assert found["typical"]["phases_ns"]["conversion"] > 0


def spans_and_waits(habit, *work):
    write_baseline("profile", iterations=14)
    with a_rival():
        result = gate("--provider", HABITS / f"{habit}.so", "--cpu", CPU, "--warmup", "2", *work)
    spans = [
        (int(row["stage_end_ns"]) - int(row["stage_begin_ns"]), int(row["cpu_wait_ns"]))
        for row in samples_of(result)
    ]
    assert all(0 <= wait <= span for span, wait in spans)
    return spans


@pytest.mark.parametrize("dispatch", ["continuation", "queued"])
def test_a_sample_has_its_wait_for_a_cpu(dispatch):
    spans = spans_and_waits("yielding", "--dispatch", dispatch)
    assert median(wait / span for span, wait in spans) > 0.25


def test_a_first_frame_that_also_slept_has_its_wait():
    (_, wait), *_ = spans_and_waits("dozing", "--warmup", "0")
    assert wait > 0


THREADED = [("--dispatch", "queued"), ("--streams", "3")]


@pytest.mark.parametrize(
    "habit, work", [("sleeping", ()), *(("working", work) for work in [(), *THREADED])]
)
def test_a_subjects_own_work_and_sleep_are_no_wait(habit, work):
    assert median(span - wait for span, wait in spans_and_waits(habit, *work)) > 1.9e6


@pytest.mark.parametrize("work", THREADED)
def test_nor_is_a_sleep_among_several_threads(work):
    """One thread may wait while another sleeps, so only some frames keep their 2 ms."""
    spans = spans_and_waits("sleeping", "--iterations", "150", *work)
    assert max(span - wait for span, wait in spans) > 1e6


def test_priority_reaches_the_workers():
    if run("chrt", "-f", "1", "true", status=None).returncode != 0:
        pytest.skip("this user may not use SCHED_FIFO")
    write_baseline("profile", iterations=14)
    work = ("--provider", HABITS / "realtime.so", "--dispatch", "queued")
    assert gate(*work, "--priority", "1")["status"] == "PASS"
    gate(*work, status=1)


def test_priority_without_the_right_to_it_fails_with_the_remedy(open_folder):
    program = copy_installation(open_folder)
    write_baseline(open_folder / "profile")
    command = ("prlimit", "--rtprio=0", program, "run", "--profile-dir", "profile", "--priority=5")
    done = run(*command, "--json", status=1, **as_ordinary_user(open_folder))
    assert "ulimit -r 5" in json.loads(done.stdout)["results"][0]["run_meta"]["detail"]


@pytest.mark.parametrize("device", ["/dev/dma_heap/absent", "a-file"])
def test_input_memory_that_is_no_allocator_is_refused(device):
    Path("a-file").write_text("kept")
    result = gate("--input-memory", device, status=1)
    assert result["reason_code"] == "HARNESS_SCHEMA_INVALID"
    assert f"--input-memory {device}" in result["run_meta"]["detail"]
    assert "dma-buf allocator" in result["run_meta"]["detail"]
    assert Path("a-file").read_text() == "kept"


def test_the_doctor_lists_the_allocators_and_knows_a_coarse_clock():
    def checks(**keywords):
        return {check["name"]: check for check in boxgate_json("doctor", **keywords)["checks"]}

    devices = sorted(Path("/dev/dma_heap").glob("*")) + list(Path("/dev").glob("udmabuf"))
    usual, coarse = checks(), checks(env=COARSE_CLOCK)
    assert (usual["input_memory"]["value"] or []) == [str(device) for device in devices]
    assert usual["clock_tick_ns"]["ok"]
    assert coarse["clock_tick_ns"]["value"] == 4e6 and not coarse["clock_tick_ns"]["ok"]


def test_the_scenario_program_works_through_a_link_and_a_copy_says_so():
    Path("build/tests").mkdir(parents=True)
    os.symlink(PROGRAM, "build/tests/linked")
    shutil.copy(PROGRAM, "build/tests/copied")
    assert json.loads(run("build/tests/linked").stdout)["iterations"] == 1000
    assert "must be linked" in run("build/tests/copied", status=1).stderr
    run("build/tests/copied", "--fixture", FRAMES)


def test_the_throughput_that_baseline_asks_for_is_one_that_a_slow_provider_reaches():
    work = ("--provider", HABITS / "yielding.so", "--fixture", write_frames(2), "--warmup", 1)
    limits = ("--iterations", 4, "--runs", 1, "--backend-p99-ms", 5000, "--stage-p99-ms", 5000)
    boxgate("baseline", "profile", *work, *limits)
    least = read_json(f"profile/{SCENARIO}.json")["metrics_thresholds"]["throughput_min"]
    assert 0 < least < gate()["metrics"]["throughput"] <= 1000 / 30


def test_the_deadline_of_a_paced_run_leaves_room_for_every_input():
    Path("frames").mkdir()
    for number in range(40):
        os.symlink(FRAMES / "pen.npz", f"frames/{number}.npz")
    write_baseline("profile", iterations=14, how={"fixture": "../../frames", "rate": 100})
    gate()
    [invocation] = Path("boxgate-results").glob("scenario-logs/*/invocation.json")
    assert read_json(invocation)["timeout_sec"] == pytest.approx(180 + 40 / 100)
