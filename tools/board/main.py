"""Boots a virtual DevKit with a fresh disk, says how to use it, and runs until Ctrl-C."""
import argparse
import contextlib
import os
import shlex
import signal
import tempfile
from pathlib import Path

import disk
from machine import Machine

BUILD = Path(__file__).resolve().parents[2] / "build"


def advice(board: Machine) -> str:
    program = shlex.quote(os.path.relpath(BUILD / "release/bin/boxgate"))
    config = shlex.quote(os.path.relpath(board.ssh_config))
    return (
        "The virtual DevKit is up, until Ctrl-C. In another terminal:\n\n"
        f"  {program} devkit board --ssh-config {config} -- run\n"
        f"  ssh -F {config} board\n\n"
        "It is emulated, so the gate checks its outputs and ends in a SKIP (exit status 77)."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev board", description=__doc__)
    parser.add_argument("flavour", nargs="?", default="openssh", choices=disk.FLAVOURS)
    flavour = parser.parse_args().flavour

    # Being asked to end is like Ctrl-C: the disk is removed.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)

    packages = BUILD / "board"
    kernel = disk.kernel(packages)
    with tempfile.TemporaryDirectory(prefix="up-", dir=packages) as folder:
        disk.make(Path(folder), flavour, packages)
        board = Machine(Path(folder), kernel)
        board.boot()
        print(advice(board), flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            board.qemu.wait()
        board.cut_power()


if __name__ == "__main__":
    main()
