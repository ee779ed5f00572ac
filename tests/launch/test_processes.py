"""Deadlines, signals, large output, the lock and a full disk."""
import fcntl
import os
import random
import resource
import signal
import time
from pathlib import Path

import pytest
from harness import (
    attempt_of,
    boxgate,
    boxgate_json,
    eventually,
    gate,
    payload,
    prints,
    processes,
    read_json,
    start,
    write_baseline,
    write_script,
)

SLEEPER = f"sleep 9{os.getpid()}"


def test_both_logs_are_kept_whole_in_constant_memory():
    write_script(
        "head -c 1048576 /dev/urandom | tee sent >&2; cat sent; head -c 200000000 /dev/zero; exit 1"
    )
    limit = 150 << 20
    folder = attempt_of(
        gate(status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)))
    )
    sent = Path("sent").read_bytes()
    assert (folder / "stderr.log").read_bytes() == sent
    assert (folder / "stdout.log").read_bytes() == sent + bytes(200_000_000)
    (folder / "stdout.log").unlink()


def test_the_deadline_ends_the_whole_tree():
    write_script(f"echo partial; (trap '' TERM; setsid {SLEEPER} &); {SLEEPER}")
    result = gate(status=1, env={"SIMA_PERF_SCENARIO_TIMEOUT_SEC": "1"})
    assert result["reason_code"] == "ENV_TIMEOUT" and not processes(SLEEPER)
    assert (attempt_of(result) / "stdout.log").read_text() == "partial\n"
    assert read_json(attempt_of(result) / "outcome.json")["timed_out"] is True


def test_an_orphan_does_not_outlive_a_pass():
    write_script(f"setsid {SLEEPER} &\n" + prints(payload()))
    gate()
    assert not processes(SLEEPER)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_is_a_recorded_failure(number):
    write_script(SLEEPER, scenario="a")
    write_script(prints(payload()), scenario="b")
    running = start("run", "--profile-dir", "profile")
    eventually(lambda: processes(SLEEPER))
    running.send_signal(number)
    assert running.wait() == 1 and not processes(SLEEPER)
    result = read_json("boxgate-results/a.json")
    assert number.name in result["run_meta"]["detail"] and result["run_meta"][
        "not_run_scenarios"
    ] == ["b"]
    assert "never finished" in boxgate("verify", "boxgate-results", status=1).stdout


def test_a_second_measurement_waits_and_its_deadline_has_not_begun():
    write_script(prints(payload()))
    with open(os.environ["BOXGATE_LOCK_FILE"], "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        running = start("run", "--profile-dir", "profile")
        assert "waiting" in running.stderr.readline()
        assert not list(Path("boxgate-results").rglob("stdout.log"))
    assert running.wait() == 0


@pytest.mark.parametrize("room", [0, 300, 20_000])
def test_a_full_disk_is_a_failure(room):
    write_baseline("profile")
    gate()
    done = boxgate(
        "run",
        "--profile-dir",
        "profile",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert "PASS" not in done.stdout
    assert all(
        read_json(path)["status"] == "FAIL" for path in Path("boxgate-results").glob("*.json")
    )
    boxgate("verify", "boxgate-results", status=1)


def attempt_files():
    return {
        file.path: (file.stat().st_size, file.stat().st_ctime_ns)
        for folder in os.scandir("boxgate-results/scenario-logs")
        for file in os.scandir(folder)
    }


def test_being_killed_at_any_moment_leaves_nothing_false():
    write_script(f"{SLEEPER} &\nsleep 0.01\n[ -e healthy ] || exit 1\n" + prints(payload()))
    Path("healthy").touch()
    began = time.monotonic()
    gate()
    usual, chance, earlier = time.monotonic() - began, random.Random(1), attempt_files()
    for _ in range(200):
        healthy = chance.random() < 0.5
        Path("healthy").touch() if healthy else Path("healthy").unlink(missing_ok=True)
        runs = len(list(Path("boxgate-results/runs").glob("*.json")))
        running = start("run", "--profile-dir", "profile")
        time.sleep(chance.uniform(0, 1.2 * usual))
        running.kill()
        running.communicate()
        assert not processes(SLEEPER)
        now = attempt_files()
        records = sorted(Path("boxgate-results/runs").glob("*.json"))
        for path in [
            records[-1],
            *(path for path in now.keys() - earlier if path.endswith(".json")),
        ]:
            read_json(path)
        top = next(map(read_json, Path("boxgate-results").glob("*.json")), None)
        if len(records) > runs and top and top["status"] == "PASS":
            assert healthy
            assert f"boxgate-results/{top['run_meta']['attempt']}/result.json" not in earlier
        assert earlier.items() <= now.items()
        earlier = now
    Path("healthy").touch()
    gate()
    [standing] = boxgate_json("verify", "boxgate-results")["scenarios"]
    assert not all(attempt["finished"] for attempt in standing["attempts"])
