"""Usage: callgrind.py BUILD. Counts what bg_decode() executes under the AVX2 kernel.

The counts are instructions, and the branches that callgrind's simple predictor misses, as means
over the frames. They are not a latency, and do not depend on the CPU or on how busy it is. So they
can guard against regressions.
"""
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

PASSES = 4
SKIPPED = 77
CROWDED = "--score-threshold 0.01 --top-k 100"


class Counts(NamedTuple):
    instructions: float
    mispredictions: float


# Instructions may grow by a few percent. Mispredictions also move with the addresses of branches.
CEILINGS = {
    "--score-threshold 1": Counts(9_650, 30),
    "": Counts(19_900, 90),
    CROWDED: Counts(143_000, 600),
}


def count(build: Path, side: Path, options: str) -> Counts | None:
    """None if the side (see side.h) refuses the model."""
    with tempfile.NamedTemporaryFile("r") as profile:
        callgrind = ["valgrind", "-q", "--tool=callgrind", "--branch-sim=yes"]
        callgrind += ["--toggle-collect=side_decode", f"--callgrind-out-file={profile.name}"]
        work = ["uncounted", f"{options} --kernel avx2 --iterations {PASSES}", str(side)]
        frames = int(subprocess.check_output([*callgrind, str(build / "bin/sides_bench"), *work]))
        (totals,) = re.findall(r"^totals: (.*)$", profile.read(), re.M)

    if frames == 0:
        return None
    instructions, _, missed, _, missed_jumps = [*map(int, totals.split()), 0, 0][:5]
    return Counts(instructions / frames / PASSES, (missed + missed_jumps) / frames / PASSES)


def has_avx2() -> bool:
    return "avx2" in Path("/proc/cpuinfo").read_text().split()


def main() -> int:
    if not has_avx2():
        print("This CPU has no AVX2")
        return SKIPPED

    build = Path(sys.argv[1])
    print("| AVX2 | Mean instructions | Mispredicted branches |\n|---|---:|---:|")
    regressed = False
    for options, most in CEILINGS.items():
        counts = count(build, build / "tools/libside.so", options)
        if counts is None:
            sys.exit(f"the library refused '{options}'")
        over = any(value > ceiling for value, ceiling in zip(counts, most))
        regressed |= over
        print(
            f"| {options or 'gate settings'} | {counts.instructions:,.0f}"
            f" | {counts.mispredictions:,.0f} |"
            + (f" over {most.instructions:,} or {most.mispredictions:,}" if over else "")
        )
    return int(regressed)


if __name__ == "__main__":
    sys.exit(main())
