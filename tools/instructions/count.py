"""Counts the instructions that the NEON path executes in a backend span, under qemu.

A count is not a latency. It is the same on every run, so it can guard against regressions.
"""
import statistics
import sys
from pathlib import Path

import emulation

# The options, then ceilings for the mean and the worst frame, a few percent above today's counts.
CASES = [
    ("", 44_500, 60_000),
    ("--storage hwc", 42_500, 59_500),
    ("--dtype bf16", 66_000, 99_000),
    ("--score-threshold 0.01 --top-k 100", 268_000, 455_000),
    ("--recipe ssd300-v1 --classes 8", 266_000, 276_000),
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
