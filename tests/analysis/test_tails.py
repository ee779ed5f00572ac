"""Ordinary regressions in a provider's tail, and a healthy provider under a container's quota."""
import contextlib
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from harness import (
    BOXGATE,
    BUILD,
    FRAMES,
    PROVIDERS,
    SCENARIO,
    SOURCE,
    attempt_of,
    boxgate,
    boxgate_json,
    fake_sysfs,
    gate,
    read_json,
    run,
    write_baseline,
    write_json,
)

HICCUPS = BUILD / "tests/analysis/providers"
COARSE_CPU_CLOCK = {"LD_PRELOAD": str(BUILD / "tests/analysis/libcoarse_cpu_clock.so")}


def write_profile(provider, iterations=480, limit_ms=2, **work):
    """An ordinary frame takes a hundredth of the limit, and a hiccup several times it."""
    how = {"provider": str(provider), **work}
    write_baseline("profile", SCENARIO, iterations, limit_ms, limit_ms, how)


def diagnose(*words, status=1, **keywords):
    return boxgate_json("diagnose", "--profile-dir", "profile", *words, status=status, **keywords)


def commonest_function(diagnosis):
    functions = [it["function"] for it in diagnosis["stacks"] for _ in range(it["samples"])]
    return max(functions, key=functions.count)


@pytest.mark.parametrize(
    "function, finding, part, work",
    [
        ("rebuild_cache", "page_faults", "page_faults", {}),
        ("append_to_log", "sleeping", "sleeping", {}),
        ("poll_device", "sleeping", "sleeping", {}),
        ("poll_device", "sleeping", "sleeping", {"dispatch": "queued"}),
        ("poll_device", "sleeping", "sleeping", {"rate": 2000}),
        ("sort_tracks", "decode", "computing", {}),
        ("sort_tracks", "decode", "computing", {"streams": 2}),
    ],
)
def test_the_cause_its_period_and_its_function_are_named(function, finding, part, work):
    write_profile(HICCUPS / f"{function}.so", **work)
    found = diagnose()
    assert (found["finding"], found["period"]) == (finding, 40)
    assert commonest_function(found) == function and f"in {function}," in found["explanation"]
    assert found["stacks"][0]["calls"][-1] == "decode"

    for frame in (found["typical"], found["slow"], *found["slowest"]):
        assert sum(frame["parts_ns"].values()) == frame["stage_ns"]
        assert min(frame["parts_ns"].values()) >= 0
    assert found["slow"]["parts_ns"][part] > 10 * found["typical"]["parts_ns"][part]


def test_frames_that_queue_behind_a_slow_one_are_not_blamed_on_dispatch():
    """One worker decodes six streams, so most slow frames only wait for it."""
    write_profile(HICCUPS / "poll_device.so", 1200, streams=6, workers=1, dispatch="queued")
    found = diagnose()
    assert (found["finding"], found["period"]) == ("sleeping", 40)
    assert "every 40 frames of a stream" in found["explanation"]


CXX_HICCUP = """
#include <algorithm>
#include <vector>
namespace {
template <class Track> struct Tracker {
    __attribute__((noinline)) int resort(std::vector<Track> &tracks) const {
        std::sort(tracks.begin(), tracks.end());
        return tracks[7];
    }
};
}
extern "C" int track(void *) {
    static std::vector<int> tracks(300000);
    for (unsigned i = 0; i < tracks.size(); i++)
        tracks[i] = int(i * i * 2654435761u);
    return Tracker<int>().resort(tracks) + 1;
}
"""


def test_a_cxx_provider_is_named_as_its_author_wrote_it():
    Path("track.cc").write_text(CXX_HICCUP)
    Path("track.h").write_text("int track(void *);\n")
    flags = ("-O2", "-fPIC", f"-I{SOURCE}/include")
    hiccup = ("-DHICCUP=track", "-include", "track.h", "-D_GNU_SOURCE")
    run("cc", *flags, *hiccup, "-c", SOURCE / "tests/analysis/planted/every_40th.c")
    parts = ("track.cc", "every_40th.o", BUILD / "lib/libboxgate.a")
    run("c++", *flags, "-shared", *parts, "-o", "cxx.so")
    write_profile("../../cxx.so", iterations=320)

    found = diagnose()
    assert commonest_function(found) == "Tracker::resort"
    calls = {call for stack in found["stacks"] for call in stack["calls"]}
    assert any(call.startswith("std::__") for call in calls) and max(map(len, calls)) < 60


def test_memory_is_shown_beside_that_of_a_typical_frame():
    write_profile(HICCUPS / "rebuild_cache.so", iterations=200)
    found = diagnose()
    typical, slow = found["typical"], found["slow"]
    assert (typical["allocations"], typical["allocated_bytes"]) == (0, 0)
    assert (slow["allocations"], slow["allocated_bytes"]) == (1, 48 << 20)
    assert slow["page_faults"] >= (48 << 20) // os.sysconf("SC_PAGE_SIZE") > typical["page_faults"]

    shown = boxgate("diagnose", "--profile-dir", "profile", status=1).stdout
    assert "50331648" in shown and "from decode" in shown
    page = boxgate("report", "boxgate-results", "--format", "html").stdout
    assert "rebuild_cache" in page and "50331648" in page


def test_taking_stacks_cuts_no_measured_sleep_short():
    write_profile(HICCUPS / "poll_device.so", iterations=200)
    found = diagnose()
    assert found["stacks"] and all(frame["stage_ns"] >= 15e6 for frame in found["slowest"])

    stacks = attempt_of(found["result"]) / "stacks.json"
    assert read_json(stacks)["stacks"] == found["stacks"]
    assert "stacks.json" in stacks.with_name("SHA256SUMS").read_text()


def test_the_image_that_every_40th_frame_falls_on_is_not_blamed():
    Path("frames").mkdir()
    for number in range(8):
        shutil.copy(FRAMES / "pen.npz", f"frames/{number}.npz")
    write_profile(HICCUPS / "poll_device.so", fixture="../../frames")
    found = diagnose()
    assert found["period"] == 40 and not any(row["crowded"] for row in found["inputs"])

    # A frame that another process delayed stays in, so the count tells, and not the longest time.
    assert sum(row["frames"] for row in found["inputs"]) <= 480 - 9


def test_slow_frames_that_do_not_recur_have_no_period():
    write_profile(PROVIDERS / "steady.so", iterations=8, warmup=0)
    found = diagnose()
    assert (found["finding"], found["period"]) == ("sleeping", None)
    assert found["stacks"][0]["function"] in ("decode", "decode_in_character")


def test_a_run_within_its_limits_takes_no_stacks():
    write_baseline("profile", iterations=14)
    assert diagnose(status=0)["stacks"] == []


def test_a_stripped_provider_is_named_by_its_file():
    run("strip", "-o", "stripped.so", HICCUPS / "sort_tracks.so")
    write_profile("../../stripped.so", iterations=200)
    assert commonest_function(diagnose()).startswith("stripped.so+0x")


PYTHON_PROVIDER = """
import gc, itertools, time
calls, tracks = itertools.count(1), [[] for _ in range(400000)]

def poll_device():
    time.sleep(0.05)

def sort_tracks():
    sorted([str(number) for number in range(200000)])

def decode(arrays, image_size):
    if next(calls) % 40 == 0:
        {}()
    return [[10, 10, 50, 50]], [0.9], [1]
"""


@pytest.mark.parametrize(
    "hiccup, findings, function",
    [
        ("poll_device", ["sleeping"], "poll_device"),
        ("sort_tracks", ["decode", "page_faults"], "sort_tracks"),
        ("gc.collect", ["decode"], "the garbage collector"),
    ],
)
def test_a_python_provider_is_named_by_its_own_functions(hiccup, findings, function):
    Path("post.py").write_text(PYTHON_PROVIDER.format(hiccup))
    box = {"x": 10, "y": 10, "w": 40, "h": 40, "score": 0.9, "class_id": 1}
    write_json("boxes.json", {"frames": [{"name": "pen", "detections": [box]}]})
    work = {"recipe": "none", "fixture": str(FRAMES / "pen.npz"), "expected": "../../boxes.json"}
    write_profile("../../post.py", iterations=320, **work)

    found = diagnose("--python", sys.executable)
    assert found["finding"] in findings and found["period"] == 40 and found["remarks"] == []
    assert commonest_function(found) == function
    assert found["stacks"][0]["calls"][-1] == "decode (post.py:13)"


def test_a_cpu_clock_that_ticks_every_10_ms_excuses_no_regression():
    write_profile(PROVIDERS / "working.so", iterations=50, limit_ms=1, warmup=1)
    assert gate(status=1, env=COARSE_CPU_CLOCK)["run_meta"]["disturbed"] is False
    assert diagnose(env=COARSE_CPU_CLOCK)["finding"] == "decode"


@contextlib.contextmanager
def a_cgroup(version_1, version_2):
    """A new cgroup with one of these settings. Gives the keywords that start a program in it."""
    mount = Path("/sys/fs/cgroup")
    is_version_1 = (mount / "cpu").exists()
    group = (mount / "cpu" if is_version_1 else mount) / f"boxgate-test-{os.getpid()}"
    with contextlib.ExitStack() as cleanup:
        try:
            group.mkdir()
            cleanup.callback(group.rmdir)
            for name, value in (version_1 if is_version_1 else version_2).items():
                (group / name).write_text(value)
        except OSError as error:
            pytest.skip(f"this machine gives no such cgroup: {error}")
        yield {"preexec_fn": lambda: (group / "cgroup.procs").write_text(str(os.getpid()))}


def test_a_healthy_provider_under_a_quota_is_throttled():
    """It computes for 2 ms a frame, and is stopped for most of each 200 ms."""
    write_profile(PROVIDERS / "working.so", iterations=40, limit_ms=60, warmup=0)
    quota = {"cpu.cfs_period_us": "200000", "cpu.cfs_quota_us": "20000"}
    with a_cgroup(quota, {"cpu.max": "20000 200000"}) as inside:
        meta = gate(status=1, **inside)["run_meta"]
        found = diagnose(**inside)

    assert meta["disturbed"] and "CPU quota of 0.1 CPUs" in meta["detail"]
    assert found["finding"] == "throttled" and "quota of 0.1 CPUs" in found["explanation"]
    assert found["stacks"] == []


def own_group(version):
    """Where the kernel would mount this process's group, below /sys."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if "cpu" in controllers.split(",") if version == 1 else not controllers:
            break
    else:
        path = "/"
    return ("fs/cgroup/cpu" if version == 1 else "fs/cgroup") + path.rstrip("/")


@pytest.mark.parametrize(
    "version, files, cpus",
    [
        (2, {"cpu.max": "50000 100000"}, 0.5),
        (2, {"cpu.max": "max 100000"}, None),
        (1, {"cpu.cfs_quota_us": "25000", "cpu.cfs_period_us": "100000"}, 0.25),
        (1, {"cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "100000"}, None),
    ],
)
def test_the_doctor_names_a_quota(version, files, cpus):
    tree = fake_sysfs({f"{own_group(version)}/{name}": text for name, text in files.items()})
    [check] = [it for it in boxgate_json("doctor", env=tree)["checks"] if it["name"] == "cpu_quota"]
    assert (check["value"], check["ok"]) == (cpus, cpus is None)


def test_a_priority_in_a_cgroup_with_no_real_time_budget_says_so():
    write_baseline("profile", iterations=14)
    with a_cgroup({"cpu.rt_runtime_us": "0"}, {"cpu.rt_runtime_us": "0"}) as inside:
        detail = gate("--priority", 5, status=1, **inside)["run_meta"]["detail"]
    assert "cpu.rt_runtime_us is 0" in detail and "run as root" not in detail


def test_a_provider_with_recorded_output_can_be_benched_as_advised(monkeypatch):
    """It does not clip its boxes, so only its own recording accepts them."""
    shutil.copytree(FRAMES, "my frames")
    monkeypatch.setenv("HABIT", "unclipped")
    shutil.copy(BUILD / "tests/check/habits.so", "it's mine.so")
    limits = ("--backend-p99-ms", 1e-5, "--stage-p99-ms", 1e-5)
    work = ("--provider", "it's mine.so", "--fixture", "my frames", "--storage", "hwc")
    boxgate("baseline", "profile", *work, *limits, "--iterations", 14, "--runs", 1)
    assert "expected" in json.dumps(read_json(f"profile/scenarios/{SCENARIO}.json"))

    shown = boxgate("diagnose", "--profile-dir", "profile", status=1).stdout
    [command] = [line for line in shown.splitlines() if line.strip().startswith("boxgate ")]
    assert shlex.split(command)[1] == "bench"
    path = f"{BOXGATE.parent}:{os.environ['PATH']}"
    assert "habits" in run("sh", "-c", command, env={"PATH": path}).stdout
    assert "habits" in boxgate("bench", "--profile-dir", "profile").stdout
    assert "1e-05 ms" in boxgate("bench", "--profile-dir", "profile", "--headroom").stdout
