"""What the gate itself and tracing cost."""
import random
import shutil
from pathlib import Path
from statistics import median

from common import SOURCE, cost, spans

MANY_FRAMES = 5000


def many_frames() -> None:
    shipped = sorted((SOURCE / "fixtures/frames").glob("*.npz"))
    Path("frames").mkdir()
    for number in range(MANY_FRAMES):
        path = Path(f"frames/{number}.npz")
        if number < len(shipped):
            shutil.copy(shipped[number], path)
        else:
            path.hardlink_to(f"frames/{number % len(shipped)}.npz")

    seconds, mib = cost("run --fixture frames --results-dir many")
    print(f"| Whole run of {MANY_FRAMES:,} frames | {seconds:.1f} s, {mib:.0f} MiB |")


def long_table() -> None:
    with open("spans.csv", "w") as file:
        file.write("frame,backend_us,stage_ms\n")
        file.writelines(f"{n},{300 + n % 199}.5,0.{5000 + n % 997}\n" for n in range(1_000_000))

    seconds, mib = cost("judge spans.csv --results-dir judged")
    print(f"| `judge` of a CSV of 1,000,000 rows | {seconds:.1f} s, {mib:.0f} MiB |")

    noise = random.Random(1)
    with open("cameras.csv", "w") as file:
        file.write("frame,camera,a_ms,b_ms\n")
        file.writelines(
            f"{n},cam{n % 4},{noise.gauss(10, 1)},{noise.gauss(20, 1)}\n" for n in range(1_000_000)
        )

    seconds, mib = cost("judge cameras.csv --limit a=16ms --limit b=33ms --by camera")
    print(f"| The same with 17 digits, `--by` four cameras | {seconds:.1f} s, {mib:.0f} MiB |")


def main() -> None:
    seconds, mib = map(median, zip(*(cost("run") for _ in range(20))))
    print(f"| Whole canonical run | {seconds:.2f} s, {mib:.1f} MiB |")
    many_frames()
    long_table()

    # One process's median differs from the next by as much as tracing costs, hence the pairs.
    plain, traced = zip(*((spans(""), spans("--trace")) for _ in range(30)))
    print(f"| Stage span outside the backend span | {median(run[2] for run in plain):.1%} |")
    print(
        "| Tracing adds to the stage span |"
        f" {median(b[1] - a[1] for a, b in zip(plain, traced)):.2f} µs |"
    )
