"""Builds a revision, and compares the working tree's decoder with it.

It exits 1 if a row through the library is slower by more than 2%.
"""
import argparse
import shlex
import subprocess
import sys
from math import isnan
from pathlib import Path
from statistics import median

import callgrind
from callgrind import CROWDED
from common import BUILD, SOURCE, ask
from models import yolo

ROWS = {
    "SSD, no candidates": "--score-threshold 1",
    "SSD, gate settings": "",
    "SSD, gate settings, `hwc`": "--storage hwc",
    "SSD, gate settings, `chw`": "--storage chw",
    "SSD, gate settings, bf16": "--dtype bf16",
    "SSD, 0.1": "--score-threshold 0.1 --top-k 100",
    "SSD, 0.01": CROWDED,
    "SSD, 0.01, `hwc`": f"{CROWDED} --storage hwc",
    "SSD, 0.01, `chw`": f"{CROWDED} --storage chw",
    "SSD, 0.01, bf16": f"{CROWDED} --dtype bf16",
    "SSD, 0.01, `all_classes`": f"{CROWDED} --selection all_classes",
    "SSDLite, synthetic": "--recipe ssdlite-mobile-320-v1",
    "SSD300, synthetic": "--recipe ssd300-v1",
    "YOLOv8n, 0.25": yolo("yolov8n", "yolov8", iou=0.7),
    "YOLOv8n, 0.001": yolo("yolov8n", "yolov8", 0.001, 0.7),
}
# The other steps take longer, and so have fewer rows.
MAIN_ROWS = ["SSD, no candidates", "SSD, gate settings", "SSD, 0.01"]
CACHES = ["warm", "cold"]
OURS = BUILD / "tools/libside.so"
MOST_SLOWER = 0.02


def run(*command: str | Path) -> bytes:
    done = subprocess.run(command, capture_output=True)
    if done.returncode != 0:
        sys.exit((done.stdout + done.stderr).decode())
    return done.stdout


def build(revision: str) -> Path:
    """Returns a folder with the revision installed, and its side. Later runs find it there."""
    commit = run("git", "-C", SOURCE, "rev-parse", "--verify", f"{revision}^{{commit}}")
    folder = BUILD.parent / "releases" / commit.decode().strip()
    source, library = folder / "source", folder / "lib/libboxgate.a"
    if not (folder / "installed").exists():
        print(f"Building {revision}", file=sys.stderr)
        source.mkdir(parents=True, exist_ok=True)
        run("git", "-C", SOURCE, "archive", f"--output={folder}/source.tar", folder.name)
        run("tar", "-xf", folder / "source.tar", "-C", source)
        run("cmake", "-S", source, "--preset", "release")
        run("ninja", "-C", source / "build/release")
        run("cmake", "--install", source / "build/release", "--prefix", folder)
        (folder / "installed").touch()

    side = [f"{SOURCE}/tools/benchmarks/side.c", str(library), "-lm", "-Wl,--exclude-libs,ALL"]
    run("cc", "-O2", "-fPIC", "-shared", f"-I{folder}/include", *side, "-o", folder / "side.so")
    return folder


def kernels() -> list[str]:
    return [row["kernel"] for row in ask("bench --iterations 1 --input-cache warm")["results"]]


def print_counts(theirs: Path, rows: dict[str, str]) -> None:
    print("\n| AVX2, under callgrind | Instructions, then | Now | Mispredictions, then | Now |")
    print("|---" + "|---:" * 4 + "|")
    for title, options in rows.items():
        then, now = (callgrind.count(BUILD, side, options) for side in (theirs / "side.so", OURS))
        if then and now:
            cells = " | ".join(f"{value:,.0f}" for pair in zip(then, now) for value in pair)
            print(f"| {title} | {cells} |", flush=True)


def time_sides(theirs: Path, options: str, mode: str, processes: int) -> list[list[float]]:
    """For each cache state: the floor, theirs and ours, in µs."""
    command = [f"{BUILD}/bin/sides_bench", mode, options, f"{theirs}/side.so", str(OURS)]
    runs = [[line.split() for line in run(*command).splitlines()] for _ in range(processes)]
    return [[median(map(float, side)) for side in zip(*cache)] for cache in zip(*runs)]


def print_library(theirs: Path, rows: dict[str, str], given: argparse.Namespace) -> bool:
    """Returns whether any row is slower."""
    titles = [f"{cache.title()} floor | Then | Now | Change" for cache in CACHES]
    print(f"\n| `bg_decode()`, µs | Kernel | {' | '.join(titles)} |\n|---|---" + "|---:" * 8 + "|")
    slower = False
    mode = "counted" if given.counted else "uncounted"
    for title, options in rows.items():
        for kernel in given.kernel:
            times = time_sides(theirs, f"{options} --kernel {kernel}", mode, given.processes)
            if isnan(times[0][1]):
                continue

            over = any(now > then * (1 + MOST_SLOWER) for _, then, now in times)
            slower |= over
            cells = [
                f"{floor:.2f} | {then:.2f} | {now:.2f} | {now / then - 1:+.0%}"
                for floor, then, now in times
            ]
            print(f"| {title} | {kernel} | {' | '.join(cells)} |{' slower' * over}", flush=True)
    return slower


def print_comparisons(theirs: Path, rows: dict[str, str], given: argparse.Namespace) -> None:
    print("\n| `boxgate compare` | Kernel | Input | Verdict | Backend p50 |")
    print("|---" * 4 + "|---:|")
    for title, options in rows.items():
        for kernel in given.kernel:
            for cache in CACHES:
                line = f"compare {options} --kernel {kernel} --input-cache {cache}"
                found = ask(line, "--a", f"--installation {shlex.quote(str(theirs))}", "--b", "")
                changes = found.get("changes")
                change = f"{changes[0]['change_percent']:+.0f}%" if changes else ""
                verdict = found.get("verdict", "refused")
                print(f"| {title} | {kernel} | {cache} | {verdict} | {change} |", flush=True)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("tools/dev bench release", description=__doc__)
    parser.add_argument("revision")
    parser.add_argument("--only", choices=["build", "counts", "library", "compare"])
    parser.add_argument("--kernel", action="append", help="default: each that this CPU has")
    parser.add_argument("--work", action="append", help="decode options, as a row of your own")
    parser.add_argument("--counted", action="store_true", help="without skip_candidates")
    parser.add_argument("--processes", type=int, default=5, help="for a row through the library")
    given = parser.parse_args(arguments)
    given.kernel = given.kernel or kernels()

    theirs = build(given.revision)
    rows = {options or "gate settings": options for options in given.work or []}
    main_rows = rows or {title: ROWS[title] for title in MAIN_ROWS}
    if given.only in (None, "counts") and callgrind.has_avx2():
        print_counts(theirs, main_rows)
    slower = given.only in (None, "library") and print_library(theirs, rows or ROWS, given)
    if given.only in (None, "compare"):
        print_comparisons(theirs, main_rows, given)
    return int(slower)
