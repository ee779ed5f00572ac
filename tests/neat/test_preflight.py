"""Neat's CTest preflight, which under a supervisor is that supervisor's client."""
import os
import signal
import socket
from pathlib import Path

import neat_client
import pytest
from checkout import (
    PREFLIGHT,
    PROGRAMS,
    SCENARIOS,
    WEEKLY,
    matrix,
    started,
    write_checkout,
    write_preflight,
)
from harness import eventually, start, write_program
from supervision import neats_supervisor, state, supervised

SANITIZED = True


@pytest.fixture(autouse=True)
def checkout(isolated):
    write_checkout()
    write_preflight()


def unguarded(body):
    """A preflight that CTest runs by itself, so that no supervisor could refuse it."""
    write_preflight(body)
    program = (PROGRAMS / PREFLIGHT).resolve()
    (PROGRAMS / "CTestTestfile.cmake").write_text(f'add_test({PREFLIGHT} "{program}")')


def assert_nothing_starts(cause):
    first, *_ = results = matrix(status=1).values()
    assert started() == [] and not (PROGRAMS / "Testing/Temporary/CTestCostData.txt").exists()
    assert {result["status"] for result in results} == {"FAIL"}
    assert cause in first["run_meta"]["detail"]
    assert cause in first["run_meta"]["hardware_fail_stop"]["reason"]


def test_its_failure_fails_every_scenario():
    write_preflight("exit 1")
    phases = [result["run_meta"]["phase"] for result in matrix("--include-long", status=1).values()]
    assert phases == ["modalix_preflight"] * len(SCENARIOS) and started() == ["preflight"]


def test_nothing_starts_without_a_socket(monkeypatch):
    unguarded("true")
    monkeypatch.setenv(neat_client.SOCKET_VARIABLE, os.path.abspath("absent"))
    assert_nothing_starts("no supervisor is listening")


@pytest.mark.parametrize("socket_name", ["state/socket", "elsewhere"])
def test_nothing_starts_in_a_sealed_scope(monkeypatch, open_folder, socket_name):
    unguarded("true")
    socket_path = str(open_folder / socket_name)
    with supervised(monkeypatch, open_folder / "state", *WEEKLY, socket=socket_path):
        assert neat_client.request(["/bin/true"], None)["status"] == "refused"
        assert_nothing_starts("the scope is sealed")


def test_nothing_starts_in_a_sealed_scope_of_neats(monkeypatch):
    unguarded("true")
    with neats_supervisor(monkeypatch, sealed_because="Owner died by signal") as requests:
        assert_nothing_starts("the scope is sealed: Owner died by signal")
    assert requests == []


def test_a_ctest_file_without_the_test_means_no_preflight():
    (PROGRAMS / "CTestTestfile.cmake").write_text("add_test(other /bin/false)")
    matrix("--include-long")
    assert started() == list(SCENARIOS)


def test_a_ctest_file_that_cannot_be_read_is_not_taken_for_that():
    (PROGRAMS / "CTestTestfile.cmake").write_text("add_test(other")
    matrix(status=1)
    assert started() == []


def test_nothing_starts_in_a_dead_scope(monkeypatch, open_folder):
    unguarded("true")
    with supervised(monkeypatch, open_folder / "state", *WEEKLY) as server:
        server.kill()
        server.wait()
        assert (open_folder / "state/socket").is_socket()
        assert_nothing_starts("no supervisor is listening")


def test_looking_for_the_supervisor_does_not_connect_to_it(monkeypatch):
    unguarded("exit 1")
    monkeypatch.setenv(neat_client.SOCKET_VARIABLE, "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
        listener.listen()
        matrix(status=1)
        assert started() == ["preflight"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_fault_in_the_preflight_stops_the_run(monkeypatch, open_folder):
    write_preflight("echo DMA_RETIREMENT_UNKNOWN")
    with supervised(monkeypatch, open_folder / "state", *WEEKLY):
        first, *_ = matrix(status=1).values()
        assert "hardware fault" in first["run_meta"]["hardware_fail_stop"]["reason"]
        assert started() == ["preflight"] and state(1)["runs"] == 1


@pytest.mark.parametrize("ending", ["deadline", signal.SIGTERM, signal.SIGKILL])
def test_under_a_supervisor_it_is_never_killed(monkeypatch, open_folder, ending):
    here = Path.cwd()
    unguarded(
        f"""cd {here}; touch waiting; while [ ! -e go ]; do sleep 0.05; done
        echo "${{RUNNER_TRACKING_ID-untracked}}" > finishing; mv finishing finished"""
    )
    monkeypatch.setenv("RUNNER_TRACKING_ID", "github_1")
    with supervised(monkeypatch, open_folder / "state", *WEEKLY):
        gate = start(*WEEKLY, "--scenario-timeout-sec", "0.2" if ending == "deadline" else "60")
        eventually(Path("waiting").exists)
        if ending != "deadline":
            gate.send_signal(ending)
        assert gate.wait(60) != 0 and state(0)["runs"] == 0

    eventually(Path("finished").exists)
    assert Path("finished").read_text() == "untracked\n" and started() == ["preflight"]


def test_a_ctest_that_cannot_list_its_tests_gives_no_config(monkeypatch):
    write_program("bin/ctest", "exit 1")
    monkeypatch.setenv("PATH", f"{os.path.abspath('bin')}:{os.environ['PATH']}")
    printing = start("supervisor", "serve", "--print-config", "--", *WEEKLY)
    assert PREFLIGHT in printing.communicate()[1] and printing.returncode == 2
