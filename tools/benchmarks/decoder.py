"""The backend span through `boxgate run`, beside the read floor."""
import itertools
from statistics import median

from common import ask, spans

DENSE = "--score-threshold 0.01 --top-k 100"


def main() -> None:
    print(
        "| Work | Storage | Input | Backend p50 | Read floor | Ratio"
        " |\n|---|---|---|---:|---:|---:|"
    )
    for (name, work, cache), storage in itertools.product(
        [("Gate settings", "", "cold"), ("Gate settings", "", "warm"), ("Dense", DENSE, "warm")],
        ["cblock", "hwc"],
    ):
        options = f"{work} --storage {storage} --input-cache {cache}"
        turns = [
            (
                spans(options)[0],
                ask(f"bench --kernel auto --iterations 560 {options}")["results"][0]["floor_us"],
            )
            for _ in range(20)
        ]
        ours, floor = median(turn[0] for turn in turns), median(turn[1] for turn in turns)
        print(
            f"| {name} | `{storage}` | {cache} | {ours:.2f} µs | {floor:.2f} µs |"
            f" {ours / floor:.2f} |"
        )
