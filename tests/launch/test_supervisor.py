"""The gate against the real supervisor, and against sockets that misbehave."""
import json
import os
import socket
import threading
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
    run,
    start,
    write_baseline,
    write_json,
    write_script,
)

SANITIZED = True
RUN = ("run", "--profile-dir", "profile")
WAITS = "touch started; while [ ! -e go ]; do sleep 0.05; done\n"


@pytest.fixture
def serve(monkeypatch, open_folder):
    servers = []

    def admit(*command):
        Path("scope.json").write_text(
            boxgate(
                "supervisor",
                "serve",
                "--print-config",
                "--state-dir",
                open_folder / "state",
                "--",
                *command,
            ).stdout
        )
        servers.append(start("supervisor", "serve", "--config", "scope.json"))
        monkeypatch.setenv(*servers[-1].stderr.readline().split()[-1].split("="))
        return servers[-1]

    yield admit
    Path("go").touch()
    for server in servers:
        server.terminate()
        assert server.wait(60) == 0


def state(status):
    return boxgate_json("supervisor", "status", "--config", "scope.json", status=status)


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


def test_a_bad_config_is_refused():
    write_json(
        "scope.json",
        {
            "state_dir": "s",
            "launches": [
                {"command": ["/bin/true"], "deadline_sec": 1, "sha256": {"/bin/true": "0"}}
            ],
        },
    )
    assert (
        "pinned digest" in boxgate("supervisor", "serve", "--config", "scope.json", status=2).stderr
    )
