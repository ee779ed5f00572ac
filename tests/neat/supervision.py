"""Starts boxgate's supervisor for a test, or a stand-in for Neat's, and reads its state."""
import json
import os
import socket
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import boxgate, boxgate_json, start, write_json
from neat_client import SOCKET_VARIABLE

# A script that runs until the test lets it go.
WAITS = "touch started; while [ ! -e go ]; do sleep 0.05; done\n"


@contextmanager
def supervised(monkeypatch, state_dir, *command, deadline_sec=None, **settings):
    """Serves what a command line launches, and selects that supervisor. `settings` are added to
    its config.
    """
    printed = boxgate(
        "supervisor", "serve", "--print-config", "--state-dir", state_dir, "--", *command
    )
    config = {**json.loads(printed.stdout), **settings}
    for launch in config["launches"]:
        launch["deadline_sec"] = deadline_sec or launch["deadline_sec"]
    write_json("scope.json", config)

    server = start("supervisor", "serve", "--config", "scope.json")
    monkeypatch.setenv(*server.stderr.readline().split()[-1].split("="))
    try:
        yield server
    finally:
        Path("go").touch()
        if server.poll() is None:
            server.terminate()
            assert server.wait(60) == 0


def state(status):
    return boxgate_json("supervisor", "status", "--config", "scope.json", status=status)


@contextmanager
def neats_supervisor(monkeypatch, sealed_because=None):
    """A stand-in for Neat's supervisor, in the working folder. It has its two files, and its reply
    to a shutdown has no `schema`. Gives the list of the requests that it gets.
    """

    def answer():
        with suppress(OSError), listener.accept()[0] as client:
            requests.append(json.loads(client.makefile().readline()))
            client.sendall(b'{"status":"shutdown"}\n')

    start_ticks = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    write_json("supervisor.json", {"pid": os.getpid(), "start_ticks": start_ticks, "boot_id": "b"})
    if sealed_because:
        write_json("fail-stop.json", {"schema": 1, "reason": sealed_because, "epoch": 1.8e9})

    requests = []
    monkeypatch.setenv(SOCKET_VARIABLE, "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
        listener.listen()
        threading.Thread(target=answer, daemon=True).start()
        yield requests
