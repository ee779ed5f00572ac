"""Starts boxgate's supervisor for a test, and reads its state."""
import json
from contextlib import contextmanager
from pathlib import Path

from harness import boxgate, boxgate_json, start, write_json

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
