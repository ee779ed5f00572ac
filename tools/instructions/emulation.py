"""What the NEON path executes in each backend span, seen under qemu through plugin.c."""
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Instruction(NamedTuple):
    address: int
    encoding: int


def program(build: Path) -> Path:
    return build / "aarch64-dev/bin/counted_frames"


def watch(build: Path, options: str, plugin_arguments: str = "") -> str:
    plugin = f"{build}/dev/tools/libinstruction_counter.so{plugin_arguments}"
    # On qemu's default CPU the C library would use SVE, which the Cortex-A65 does not have.
    qemu = ["qemu-aarch64", "-cpu", "cortex-a76", "-L", f"{build}/sysroot", "-plugin", plugin]
    done = subprocess.run([*qemu, program(build), options], capture_output=True, text=True)
    if done.returncode != 0 or "instructions" not in done.stderr:
        sys.exit(f"emulating '{options}' failed: {done.stderr[-2000:]}")
    return done.stderr


def counts(build: Path, options: str) -> list[int]:
    """The number of instructions in each frame's span."""
    return [int(n) for n in re.findall(r"^instructions (\d+)$", watch(build, options), re.M)]


def executed(build: Path, options: str, frame: int) -> list[Instruction]:
    """The instructions of one frame's span, in the order in which they ran."""
    lines = re.findall(r"^ran (\w+) (\w+)$", watch(build, options, f",list={frame}"), re.M)
    return [Instruction(int(address, 16), int(encoding, 16)) for address, encoding in lines]
