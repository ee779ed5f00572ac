"""Usage: cycles.py BUILD ['OPTIONS'...]. Models the cycles of the NEON path's backend span.

The instructions that the median frame executes go through llvm-mca. Every load hits and every
branch is predicted there, so modelled cycles are not a latency. No model of the Cortex-A65 exists,
and those of its relatives differ severalfold, so the guide is the geometric mean of four.
"""
import json
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from statistics import geometric_mean

import emulation
from emulation import Instruction

CORES = ["a55", "a53", "a510", "a57"]
TARGET = ["-triple=aarch64", "-mattr=+lse"]
FRAMES = shlex.quote(str(Path(__file__).resolve().parents[2] / "tests/frames"))
YOLO = f"--score-threshold 0.25 --iou-threshold 0.7 --fixture {FRAMES}"
CASES = {
    "SSD, gate settings": "",
    "SSD, bf16": "--dtype bf16",
    "SSD, 0.01 and top-K 100": "--score-threshold 0.01 --top-k 100",
    "YOLOv8n, 0.25": f"{YOLO}/yolov8n --top-k 300",
    "`yolov8_seg_boxdecode`": f"{YOLO}/yolov8n-seg --storage cblock --tile 1x80x80",
    "YOLOv8n-pose": f"{YOLO}/yolov8n-pose",
    "YOLOv8n-obb, top-K 24": f"{YOLO}/yolov8n-obb",
}
# The profile charges a vector primitive to the function that uses it.
PRIMITIVES = re.compile(r"arm_neon\.h|string_fortified\.h|/isa/|/neon/|vector\.h|numeric\.h")


def output_of(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def as_modelled(line: str) -> str:
    """llvm-mca charges 100 cycles for a call, and has no model of atomics on these cores."""
    line = re.sub(r"^bl(r?)\b", r"b\1", line)
    return re.sub(r"^(?:ldadd|ldclr|ldset|swp|cas)\w*\s+\w+, ", "ldr ", line)


def disassemble(trace: list[Instruction]) -> list[str]:
    encodings = sorted({instruction.encoding for instruction in trace})
    text = "\n".join(" ".join(map(hex, word.to_bytes(4, "little"))) for word in encodings)
    lines = output_of(["llvm-mc-19", "--disassemble", *TARGET], text).splitlines()
    assembly = [as_modelled(line.strip()) for line in lines if not line.strip().startswith(".")]
    by_encoding = dict(zip(encodings, assembly, strict=True))
    return [by_encoding[instruction.encoding] for instruction in trace]


def mca(core: str, listing: list[str], *options: str) -> str:
    command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu=cortex-{core}", "-all-views=false"]
    done = subprocess.run(
        [*command, *options], input="\n".join(listing), capture_output=True, text=True
    )
    if done.returncode != 0:
        sys.exit(done.stderr[-2000:])
    return done.stdout


def cycles_by_instruction(core: str, listing: list[str]) -> list[int]:
    """Each instruction is charged the cycles by which it finishes after all before it."""
    report = mca(core, listing, "-iterations=1", "-timeline", "-timeline-max-cycles=0", "--json")
    charges, latest = [], 0
    for entry in json.loads(report)["CodeRegions"][0]["TimelineView"]["TimelineInfo"]:
        finished = max(latest, entry["CycleExecuted"])
        charges.append(finished - latest)
        latest = finished
    return charges


def bare_loops() -> list[list[str]]:
    """Ways to take the maximum of 256 bytes. Each uses a vector eight loads after loading it."""
    def maximum(vector: int) -> str:
        return f"smax v{16 + vector % 8}.16b, v{16 + vector % 8}.16b, v{(vector + 8) % 16}.16b"

    loads: dict[int, Callable[[int], str]] = {
        1: lambda v: f"ldr q{v}, [x0, #{16 * v}]",
        2: lambda v: f"ldp q{v}, q{v + 1}, [x0, #{16 * v}]",
        4: lambda v: f"ld1 {{v{v}.16b - v{v + 3}.16b}}, [x2], #64",
    }
    return [
        [
            line
            for first in range(0, 16, vectors)
            for line in (load(first), *map(maximum, range(first, first + vectors)))
        ]
        + ["add x0, x0, #256", "cmp x0, x1", "b.ne #0"]
        for vectors, load in loads.items()
    ]


def best_bare_loop(size: int) -> float:
    """The mean cycles in which the best of those loops reads `size` bytes."""
    turns = -(-size // 256)

    def cycles(core: str, loop: list[str]) -> int:
        report = mca(core, loop, f"-iterations={turns}", "-summary-view", "--json")
        return int(json.loads(report)["CodeRegions"][0]["SummaryView"]["TotalCycles"])

    return min(geometric_mean(cycles(core, loop) for core in CORES) for loop in bare_loops())


def floor_bytes(build: Path, options: str) -> int:
    bench = [f"{build}/dev/bin/boxgate", "bench", "--json", "--iterations=1", "--kernel=auto"]
    return int(json.loads(output_of([*bench, *shlex.split(options)]))["conf_bytes"])


def functions(build: Path, trace: list[Instruction]) -> list[str]:
    """The source function of each instruction, inlined or not."""
    addresses = sorted({instruction.address for instruction in trace})
    symbolizer = ["llvm-symbolizer-19", "--output-style=JSON", f"--obj={emulation.program(build)}"]
    answers = output_of(symbolizer, "\n".join(map(hex, addresses))).splitlines()
    names = {}
    for address, answer in zip(addresses, answers, strict=True):
        frames = json.loads(answer)["Symbol"]
        users = [frame for frame in frames if not PRIMITIVES.search(frame["FileName"])]
        names[address] = (users or frames)[0]["FunctionName"] or "(C library)"
    return [names[instruction.address] for instruction in trace]


def profile(names: list[str], charges: list[list[int]]) -> str:
    """Each function's share of the cycles, as a mean over the cores."""
    shares: dict[str, float] = dict.fromkeys(names, 0)
    for core in charges:
        total = sum(core)
        for name, cycles in zip(names, core, strict=True):
            shares[name] += cycles / total / len(charges)

    counts = Counter(names)
    return "\n".join(
        f"{share:7.1%} {counts[name]:9,} instructions  {name}"
        for name, share in sorted(shares.items(), key=lambda item: -item[1])
        if share >= 0.005
    )


def measure(build: Path, title: str, options: str) -> str:
    """Prints the work's row, and returns its profile."""
    counts = emulation.counts(build, options)
    trace = emulation.executed(build, options, counts.index(sorted(counts)[len(counts) // 2]))
    listing = disassemble(trace)
    with ThreadPoolExecutor(cpu_count()) as pool:
        charges = list(pool.map(lambda core: cycles_by_instruction(core, listing), CORES))

    cycles = [sum(core) for core in charges]
    mean, bare = geometric_mean(cycles), best_bare_loop(floor_bytes(build, options))
    cells = " | ".join(f"{value / 1000:,.1f}k" for value in (*cycles, mean, bare))
    print(f"| {title} | {len(trace):,} | {cells} | {mean / bare:.2f} |", flush=True)
    return f"\n{title}\n{profile(functions(build, trace), charges)}"


def main() -> None:
    build = Path(sys.argv[1])
    cases = {options or "gate settings": options for options in sys.argv[2:]} or CASES
    print("Modelled cycles, which are not a latency\n")
    print(f"| Work | Instructions | {' | '.join(CORES).upper()} | Mean | Best bare loop | Ratio |")
    print("|---" + "|---:" * (len(CORES) + 4) + "|")
    print("\n".join([measure(build, title, options) for title, options in cases.items()]))


if __name__ == "__main__":
    main()
