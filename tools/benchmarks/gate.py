"""What the gate itself and tracing cost."""
from statistics import median

from common import cost, spans


def main() -> None:
    seconds, mib = map(median, zip(*(cost("run") for _ in range(20))))
    print(f"| Whole canonical run | {seconds:.2f} s, {mib:.1f} MiB |")
    # One process's median differs from the next by as much as tracing costs, hence so many pairs.
    plain, traced = zip(*((spans(""), spans("--trace")) for _ in range(200)))
    print(f"| Stage span outside the backend span | {median(run[2] for run in plain):.1%} |")
    print(
        "| Tracing adds to the stage span |"
        f" {median(b[1] - a[1] for a, b in zip(plain, traced)):.2f} µs |"
    )
