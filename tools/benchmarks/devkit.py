"""What launching through ssh adds to a run."""
import os
from statistics import median

from common import cost


def main() -> None:
    """Needs BOXGATE_BENCH_BOARD: the host and any flags of `boxgate devkit`."""
    launch = f"devkit {os.environ['BOXGATE_BENCH_BOARD']} -- run"
    cost(launch)
    print(
        "| A repeat launch adds |"
        f" {median(cost(launch)[0] - cost('run')[0] for _ in range(10)):.2f} s |"
    )
