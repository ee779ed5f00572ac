"""What launching through ssh adds to a run, against an sshd on loopback."""
import contextlib
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from common import SOURCE, cost

sys.path.append(str(SOURCE / "tools/board"))
from loopback import Loopback  # noqa: E402

ROUNDS = 9


def login_seconds(board: Loopback) -> float:
    begin = time.monotonic()
    subprocess.run(["ssh", "-F", board.ssh_config, "board", "true"], check=True)
    return time.monotonic() - begin


def main() -> None:
    folder = Path("loopback").resolve()
    folder.mkdir()
    with contextlib.closing(Loopback(folder)) as board:
        launch = f"devkit board --ssh-config {board.ssh_config} --remote-dir {folder}/board -- run"
        cost(launch)
        added = median(cost(launch)[0] - cost("run")[0] for _ in range(ROUNDS))
        login = median(login_seconds(board) for _ in range(ROUNDS))

    print(f"| A repeat launch adds | {added:.2f} s |")
    print(f"| Of that, ssh's own login | {login:.2f} s |")
