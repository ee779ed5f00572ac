"""What recording preemptions, page faults and waits for a CPU adds to the spans.

One process does the canonical work with and without those readings, in alternate blocks of frames.
"""
import csv
import os
import subprocess
from statistics import mean, median

from common import BUILD, SOURCE

BLOCK = 56  # as in alternating_meter.c
PROCESSES = 9


def middle_mean(values: list[int]) -> float:
    """Of the middle half. A median would move in the clock's steps, which can be 1% of a span."""
    return mean(sorted(values)[len(values) // 4:-len(values) // 4])


def added(dispatch: str) -> list[float]:
    """To the backend and the stage span, as a share."""
    subprocess.run(
        [
            BUILD / "tests/replay/alternating_scenario",
            f"--fixture={SOURCE / 'fixtures/frames'}",
            "--storage=cblock",
            f"--dispatch={dispatch}",
            f"--iterations={100 * BLOCK}",
            "--warmup=0",
        ],
        env={**os.environ, "BOXGATE_ATTEMPT_DIR": "."},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    with open("samples.csv") as file:
        rows = list(csv.DictReader(file))[2 * BLOCK:]

    shares = []
    for span in ("backend", "stage"):
        times: list[list[int]] = [[], []]
        for row in rows:
            is_plain = int(row["frame_id"]) // BLOCK % 2
            times[is_plain].append(int(row[f"{span}_end_ns"]) - int(row[f"{span}_begin_ns"]))
        shares.append(middle_mean(times[0]) / middle_mean(times[1]) - 1)
    return shares


def main() -> None:
    print("| Dispatch | Added to the backend span | Added to the stage span |\n|---|---:|---:|")
    for dispatch in ("continuation", "queued"):
        backend, stage = map(median, zip(*(added(dispatch) for _ in range(PROCESSES))))
        print(f"| {dispatch} | {backend:+.2%} | {stage:+.2%} |")
