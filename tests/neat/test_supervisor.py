"""The gate against the real supervisor, and against sockets that misbehave."""
import json
import os
import socket
import threading
from contextlib import ExitStack
from pathlib import Path

import neat_client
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
    run,
    start,
    write_baseline,
    write_json,
    write_program,
    write_script,
)
from supervision import WAITS, neats_supervisor, state, supervised

SANITIZED = True
RUN = ("run", "--profile-dir", "profile")


@pytest.fixture
def serve(monkeypatch, open_folder):
    with ExitStack() as servers:
        yield lambda *command, **settings: servers.enter_context(
            supervised(monkeypatch, open_folder / "state", *command, **settings)
        )


def as_neat(deadline_sec=60, **variables):
    """Has Neat's client ask for the scope's first launch."""
    launch = read_json("scope.json")["launches"][0]
    pinned = {name: value for name, value in launch["env"].items() if value is not None}
    return neat_client.request(launch["command"], deadline_sec, **pinned, **variables)


def test_runs_complete_with_whole_logs_and_no_secret_is_kept(serve, open_folder):
    write_script("printf '\\377\\0x' >&2\n" + prints(payload()))
    server = serve(*RUN)
    assert (open_folder / "state/socket").stat().st_mode & 0o777 == 0o600
    for _ in range(2):
        folder = attempt_of(gate(env={"A_SECRET": "hunter2"}))
    assert (folder / "stderr.log").read_bytes() == b"\xff\0x"
    assert read_json(folder / "outcome.json") == {
        "status": "PASS",
        "reason_code": None,
        "returncode": 0,
        "supervisor_status": "completed",
        "retirement_proven": True,
    }
    assert state(0)["runs"] == 2 and "ready" in boxgate("supervisor", "status").stdout
    boxgate("supervisor", "shutdown")
    assert server.wait(60) == 0 and state(0)["state"] == "shut_down"
    run("grep", "-r", "hunter2", open_folder, status=1)
    assert (
        "new state folder"
        in boxgate("supervisor", "serve", "--config", "scope.json", status=2).stderr
    )


def test_a_traced_diagnosis(serve):
    write_baseline("profile")
    diagnose = ("diagnose", "--profile-dir", "profile", "--trace")
    serve(*RUN, "--", *diagnose)
    gate()
    meta = boxgate_json(*diagnose)["result"]["run_meta"]
    assert (
        boxgate_json("trace", meta["measure_report"]["plugin_latency"]["trace_dir"])["events"]
        == 4000
    )
    assert state(0)["runs"] == 2


@pytest.mark.parametrize(
    "options, env, edit, cause",
    [
        (["--iterations", "5"], {}, "", "SIMA_PERF_ITERS"),
        (["--scenario-timeout-sec", "999"], {}, "", "deadline"),
        (["--wrapper", "env"], {}, "", "not one of those admitted"),
        ([], {"LD_AUDIT": "absent.so"}, "", "LD_AUDIT"),
        ([], {}, "# edited", "digest"),
    ],
)
def test_a_mismatch_seals_the_scope_and_stops_the_run(serve, options, env, edit, cause):
    write_script("touch ran\n" + prints(payload()), scenario="a")
    write_script("touch ran", scenario="b")
    serve(*RUN)
    with open("profile/scenarios/a.sh", "a") as script:
        script.write(edit)
    meta = gate(*options, env=env, status=1)["run_meta"]
    assert cause in meta["hardware_fail_stop"]["reason"] and meta["not_run_scenarios"] == ["b"]
    assert gate(status=1)["reason_code"] == "ENV_RUNTIME_CRASH"
    assert state(1)["state"] == "sealed" and not Path("ran").exists()


def test_a_timeout_kills_nothing_and_shutdown_waits_for_retirement(serve):
    write_script("echo so far\n" + WAITS)
    serve(*RUN)
    result = gate("--scenario-timeout-sec", "1", status=1)
    assert (
        result["reason_code"] == "ENV_TIMEOUT"
        and (attempt_of(result) / "stdout.log").read_text() == "so far\n"
    )
    os.kill(state(1)["owner"]["pid"], 0)
    assert "not retired" in boxgate("supervisor", "shutdown", status=1).stderr
    Path("go").touch()
    eventually(lambda: not state(1)["unretired"])
    boxgate("supervisor", "shutdown")


def test_a_lost_client_seals_the_scope(serve):
    write_script(WAITS)
    serve(*RUN)
    client = start(*RUN)
    eventually(Path("started").exists)
    client.kill()
    assert "client was lost" in eventually(lambda: state(None)["fail_stop"])["reason"]
    assert processes(str(Path("profile/scenarios/script.sh").resolve()))


@pytest.mark.parametrize(
    "script, cause",
    [("kill -KILL $$", "signal"), (f"({WAITS}) &\n" + prints(payload()), "descendant")],
)
def test_an_unclean_end_is_no_pass(serve, script, cause):
    write_script(script)
    serve(*RUN)
    assert cause in gate(status=1)["run_meta"]["detail"]


@pytest.mark.parametrize(
    "reply",
    [
        None,
        b"",
        b"nonsense\n",
        b'{"schema": 2, "status": "completed"}\n',
        b'{"schema": 1, "status": "completed", "returncode": 0, "retirement_proven": false}\n',
        (
            b'{"schema": 1, "status": "completed", "returncode": 0, "retirement_proven": true,'
            b' "stdout_path": "/dev/zero"}\n'
        ),
    ],
)
def test_a_dead_or_misbehaving_socket_never_falls_back_to_a_direct_launch(reply):
    write_script("touch ran\n" + prints(payload()))
    requests = []

    def answer():
        with listener.accept()[0] as client:
            requests.append(json.loads(client.makefile().readline()))
            client.sendall(reply)

    with socket.socket(socket.AF_UNIX) as listener:
        if reply is not None:
            listener.bind("socket")
            listener.listen()
            threading.Thread(target=answer).start()
        result = gate(status=1, env={"SIMA_HARDWARE_SUPERVISOR_SOCKET": "socket"})
    assert result["reason_code"] == "ENV_RUNTIME_CRASH" and not Path("ran").exists()
    assert [sorted(request) for request in requests] == [
        ["command", "cwd", "deadline_sec", "env"]
    ] * (reply is not None)


@pytest.mark.parametrize(
    "prints_fault",
    [
        "echo 2 buffers unretired >&2",
        "echo Dma_Retirement_Unknown",
        "head -c 200000 /dev/urandom >&2; echo MLA QUARANTINED until platform recovery >&2",
        "printf 'x\\0\\377HARDWARE_FAIL_STOP' >&2; exit 1",
    ],
)
def test_a_reported_fault_seals_the_scope_before_the_next_test(serve, prints_fault):
    write_script(prints(payload()) + prints_fault, scenario="a")
    write_script("touch ran", scenario="b")
    serve(*RUN)
    meta = gate(status=1)["run_meta"]
    assert "hardware fault" in meta["hardware_fail_stop"]["reason"]
    assert meta["not_run_scenarios"] == ["b"] and not Path("ran").exists()
    assert state(1)["state"] == "sealed" and as_neat()["status"] == "refused"


def test_fault_patterns_replace_the_list(serve):
    write_script('echo "$SAYS"')
    serve(*RUN, fault_patterns=["bus error [0-9]+"])
    assert as_neat(SAYS="UNRETIRED")["retirement_proven"]
    reply = as_neat(SAYS="Bus Error 7")
    assert (reply["status"], reply["retirement_proven"]) == ("fail_stop", False)


def test_approved_is_the_admitted_deadline_and_null_is_none(serve):
    write_script(f'if [ "$WAIT" ]; then {WAITS} else sleep 0.5; fi')
    serve(*RUN, deadline_sec=0.2)
    assert as_neat(None)["status"] == "completed"
    assert as_neat("approved", WAIT="1")["status"] == "timeout"


@pytest.mark.parametrize("deadline", ["soon", 0, True, 10**30])
def test_any_other_deadline_is_refused(serve, deadline):
    write_script("touch ran")
    serve(*RUN)
    assert "deadline" in as_neat(deadline)["fail_stop"]["reason"] and not Path("ran").exists()


@pytest.mark.parametrize("size", [70_000, 3_000_000])
def test_the_reply_holds_the_whole_output(serve, size):
    document = payload(measure_report={"note": "é" * (size // 6)})
    write_script(prints(document) + "exit 3")
    serve(*RUN)
    reply = as_neat("approved")
    assert json.loads(reply["stdout"]) == document
    assert reply["returncode"] == 3 and state(0)["state"] == "ready"


def test_githubs_clean_up_cannot_find_the_child(serve):
    write_script('echo "${RUNNER_TRACKING_ID-absent} $OTHER"')
    serve(*RUN)
    assert as_neat(RUNNER_TRACKING_ID="github_1", OTHER="kept")["stdout"] == "absent kept\n"


def test_the_state_is_found_from_a_socket_in_another_folder(serve, open_folder):
    write_script("true")
    serve(*RUN, socket=str(open_folder / "elsewhere"))
    assert "ready" in boxgate("supervisor", "status").stdout


def test_neats_supervisor_is_shut_down_though_its_reply_has_no_schema(monkeypatch):
    with neats_supervisor(monkeypatch) as requests:
        boxgate("supervisor", "shutdown", "--state-dir", "another", status=2)
        assert requests == []
        boxgate("supervisor", "shutdown")
    assert requests == [{"action": "shutdown"}]


def test_the_status_of_neats_supervisor_is_read_from_its_files(monkeypatch):
    with neats_supervisor(monkeypatch) as requests:
        assert boxgate_json("supervisor", "status")["state"] == "open"
        write_json("supervisor.json", {"pid": os.getpid(), "start_ticks": 1})
        assert "not running" in boxgate("supervisor", "status", status=1).stdout
        write_json("fail-stop.json", {"reason": "Owner died by signal"})
        assert "sealed: Owner died by signal" in boxgate("supervisor", "status", status=1).stdout
    assert requests == []


def test_a_program_that_reports_a_fault_and_hangs_is_a_crash_and_no_timeout(serve):
    write_script("printf '2 buffers unre' >&2; sleep 0.5; printf tired >&2\n" + WAITS)
    serve(*RUN)
    result = gate("--scenario-timeout-sec", "60", status=1)
    assert result["reason_code"] == "ENV_RUNTIME_CRASH"
    assert "hardware fault" in state(1)["fail_stop"]["reason"] and state(1)["unretired"]


def test_a_daemon_that_outlives_its_run_is_named(serve):
    write_program("lttng-sessiond", WAITS)
    daemon = Path("lttng-sessiond").resolve()
    write_script(f"setsid -f {daemon}; until [ -e started ]; do sleep 0.05; done\n")
    serve(*RUN)
    assert "lttng-sessiond (" in gate(status=1)["run_meta"]["hardware_fail_stop"]["reason"]


@pytest.mark.parametrize(
    "settings, cause",
    [
        ({}, "pinned digest"),
        ({"fault_patterns": ["("]}, "fault_patterns"),
        ({"fault_patterns": [""]}, "fault_patterns[0]"),
        ({"fault_patterns": "UNRETIRED"}, "must be a list"),
        ({"fault_pattern": []}, "fault_pattern"),
    ],
)
def test_a_bad_config_is_refused(settings, cause):
    launch = {"command": ["/bin/true"], "deadline_sec": 1, "sha256": {"/bin/true": "0"}}
    write_json("scope.json", {"state_dir": "s", "launches": [launch], **settings})
    assert cause in boxgate("supervisor", "serve", "--config", "scope.json", status=2).stderr
