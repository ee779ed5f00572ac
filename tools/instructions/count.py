"""Counts the instructions that the NEON path executes in a backend span, under qemu.

A count is not a latency. It is the same on every run, so it can guard against regressions.
"""
import statistics
import sys
from pathlib import Path

import emulation

# The options, then ceilings for the mean and the worst frame, a few percent above today's counts.
CASES = [
    ("", 40_000, 52_500),
    ("--storage hwc", 39_000, 52_000),
    ("--dtype bf16", 64_500, 96_000),
    ("--score-threshold 0.01 --top-k 100", 219_000, 266_000),
    ("--recipe ssd300-v1 --classes 8", 236_000, 242_000),
]


def main() -> int:
    print("| Work | Mean instructions | Worst frame |\n|---|---:|---:|")
    regressed = False
    for options, most_mean, most_worst in CASES:
        counts = emulation.counts(Path(sys.argv[1]), options)
        over = statistics.mean(counts) > most_mean or max(counts) > most_worst
        regressed |= over
        print(
            f"| {options or 'gate settings'} | {statistics.mean(counts):,.0f} | {max(counts):,} |"
            + (f" over {most_mean:,} or {most_worst:,}" if over else "")
        )
    return int(regressed)


if __name__ == "__main__":
    sys.exit(main())
