"""Usage: bench.py BUILD [PART...]. Prints the figures of docs/performance.md, through the CLI."""
import csv
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

BUILD = Path(sys.argv[1]).resolve()
BOXGATE = str(BUILD / "bin/boxgate")
BACKEND = "boxdecode_backend_wall_v2"
DENSE = "--score-threshold 0.01 --top-k 100"
RECIPES = [
    "ssd-mobile-300-v1",
    "ssd-mobile-320-v1",
    "ssdlite-mobile-320-v1",
    "ssd300-v1",
    "ssd300-torchvision-v1",
]


def ask(line: str, *more: str) -> Any:
    return json.loads(
        subprocess.run([BOXGATE, *line.split(), *more, "--json"], stdout=subprocess.PIPE).stdout
    )


def cost(line: str) -> tuple[float, float]:
    """Seconds, and the peak MiB of the largest process."""
    begin = time.monotonic()
    subprocess.run(
        ["time", "-f%M", "-orss", BOXGATE, *line.split()], stdout=subprocess.DEVNULL, check=True
    )
    return time.monotonic() - begin, int(Path("rss").read_text()) / 1024


def spans(options: str) -> tuple[float, float, float]:
    """One process's medians: backend and stage in µs, and the stage's share outside the backend."""
    meta = ask(f"run {options}")["results"][0]["run_meta"]
    with open(Path(meta["artifacts"]["directory"], "samples.csv")) as file:
        pairs = [
            [
                (int(row[f"{span}_end_ns"]) - int(row[f"{span}_begin_ns"])) / 1e3
                for span in ("backend", "stage")
            ]
            for row in csv.DictReader(file)
        ]
    return (
        median(b for b, _ in pairs),
        median(s for _, s in pairs),
        median(1 - b / s for b, s in pairs),
    )


def decoder() -> None:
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


def budget_used(options: str) -> float:
    report = ask(
        f"bench --kernel auto --input-cache warm --iterations 320 --density 0.01 {options}"
    )
    row = report["results"][0]
    return float(row["p50_us"] / (3 * row["floor_us"] + 0.1 * report["mean_candidates"]))


def grid() -> None:
    storages = ["hwc", "chw", "cblock", "hwc16"]
    print(
        "| Recipe | Type | "
        + " | ".join(f"`{s}`" for s in storages)
        + " |\n|---|---|"
        + "---:|" * 4
    )
    rows = list(itertools.product(RECIPES, ["int8", "uint8", "bf16", "fp32"]))
    selections = ("best_class", "all_classes")
    # Whole rounds, so that a busy minute on the machine does not decide a cell.
    rounds = [
        {
            (recipe, dtype, storage, selection): budget_used(
                f"--recipe {recipe} --dtype {dtype} --storage {storage} --selection {selection}"
            )
            for (recipe, dtype), storage, selection in itertools.product(rows, storages, selections)
        }
        for _ in range(7)
    ]
    for recipe, dtype in rows:
        worst = [
            max(median(turn[recipe, dtype, storage, s] for turn in rounds) for s in selections)
            for storage in storages
        ]
        print(f"| `{recipe}` | {dtype} | " + " | ".join(f"{share:.0%}" for share in worst) + " |")


def growth() -> None:
    print(
        "| Anchors | Classes | 1% passing | Every anchor tied | Every class of every anchor"
        " tied |\n"
        + "|---:" * 5
        + "|"
    )
    random = np.random.default_rng(1)
    for anchors, classes in ((2000, 91), (20000, 91), (200000, 91), (2000, 910)):
        np.save("priors.npy", random.uniform(0.05, 0.9, (anchors, 4)))
        cells = []
        for passing, lit, selection in (
            (anchors // 100, 1, "best_class"),
            (anchors, 1, "best_class"),
            (anchors, classes, "all_classes"),
        ):
            conf = np.full((anchors, classes), -100, np.int8)
            conf[random.choice(anchors, passing, replace=False), -lit:] = 10
            np.savez(
                "frame.npz",
                loc0=np.zeros((anchors, 4), np.int8),
                conf0=conf,
                loc_scale=0.1,
                conf_scale=0.1,
                loc_zero_point=0,
                conf_zero_point=0,
                image_size=[640, 480],
            )
            row = ask(
                "bench frame.npz --priors priors.npy --activation sigmoid --box-order yxhw"
                " --storage hwc --kernel auto --input-cache warm --warmup 2 --iterations 9"
                f" --selection {selection}"
            )["results"][0]
            cells.append(f"{row['p50_us']:,.0f} µs")
        print(f"| {anchors:,} | {classes} | " + " | ".join(cells) + " |")


def gate() -> None:
    seconds, mib = map(median, zip(*(cost("run") for _ in range(20))))
    print(f"| Whole canonical run | {seconds:.2f} s, {mib:.1f} MiB |")
    # One process's median differs from the next by as much as tracing costs, hence so many pairs.
    plain, traced = zip(*((spans(""), spans("--trace")) for _ in range(200)))
    print(f"| Stage span outside the backend span | {median(run[2] for run in plain):.1%} |")
    print(
        "| Tracing adds to the stage span |"
        f" {median(b[1] - a[1] for a, b in zip(plain, traced)):.2f} µs |"
    )


def evidence() -> None:
    for frames in (100_000, 1_000_000):
        cost(f"run --iterations {frames} --input-cache warm --results-dir r{frames}")
        cost(f"run --iterations {frames // 4} --trace --results-dir t{frames}")
        for line in (
            f"verify r{frames}",
            f"trace t{frames}",
            *(
                f"report r{frames} --format {name} -o out"
                for name in ("html", "markdown", "junit", "perfetto")
            ),
        ):
            print("| `{}` | {:.2f} s, {:.0f} MiB |".format(line, *cost(line)))


def compare() -> None:
    providers = BUILD / "tests/scenario/providers"
    for name, trials in (("five_percent", 20), ("right", 50)):
        verdicts, longest = [], 0.0
        for _ in range(trials):
            begin = time.monotonic()
            verdicts.append(
                ask(
                    "compare",
                    "--a",
                    f"--provider '{providers}/right.so'",
                    "--b",
                    f"--provider '{providers}/{name}.so'",
                )["verdict"]
            )
            longest = max(longest, time.monotonic() - begin)
        print(
            f"| B is `{name}` | slower in {verdicts.count('slower')} of {trials}, faster in"
            f" {verdicts.count('faster')}; at most {longest:.1f} s each |"
        )


def devkit() -> None:
    """Needs BOXGATE_BENCH_BOARD: the host and any flags of `boxgate devkit`."""
    launch = f"devkit {os.environ['BOXGATE_BENCH_BOARD']} -- run"
    cost(launch)
    print(
        "| A repeat launch adds |"
        f" {median(cost(launch)[0] - cost('run')[0] for _ in range(10)):.2f} s |"
    )


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        part.__name__: part for part in (decoder, grid, growth, gate, evidence, compare, devkit)
    }
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[2:] or list(parts)[:-1]:
            print(f"\n{name}\n")
            parts[name]()


if __name__ == "__main__":
    main()
