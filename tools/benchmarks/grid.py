"""Every model, element type and layout against its budget, warm.

BOXGATE_GRID, a regular expression, keeps only the cells whose names match, and lists each of them.
"""
import os
import re
import subprocess
from statistics import median
from typing import NamedTuple

from common import BUILD, ask
from models import MODELS, Model

LAYOUTS = {
    "`hwc`": "--storage hwc",
    "`chw`": "--storage chw",
    "padded `hwc`": "--storage hwc --cell-align 16",
    "`cblock`": "--storage cblock",
    "`cblock` 1x19x64": "--storage cblock --tile 1x19x64",
    "`cblock` 4x4x32": "--storage cblock --tile 4x4x32",
    "`hwc16`": "--storage hwc16",
}
ONLY = os.environ.get("BOXGATE_GRID")
ROUNDS = 1 if ONLY else 3


class Timing(NamedTuple):
    us: float
    floor_us: float
    budget_share: float
    portable_ratio: float


def time_cli(model: Model, layout: str) -> Timing:
    report = ask(f"bench --input-cache warm --iterations 128 {model.options} {layout}")
    portable, *_, best = report["results"]
    budget = model.budget_us(best["floor_us"], report["mean_candidates"])
    us = best["p50_us"]
    return Timing(us, best["floor_us"], us / budget, portable["p50_us"] / us)


def time_library(model: Model) -> float:
    return float(subprocess.check_output([BUILD / "bin/library_bench", model.options]))


def cells_of(model: Model) -> dict[str, str]:
    """An export reaches its users as a plain array, so only its element type varies."""
    layouts = {"as saved": ""} if model.is_export else LAYOUTS
    cells = {
        f"{dtype} {name}": f"--dtype {dtype} {layout}"
        for dtype in model.dtypes
        for name, layout in layouts.items()
    }
    return {
        name: options
        for name, options in {"default": "", **cells}.items()
        if re.search(ONLY or "", f"{model.title} {name}")
    }


def time_cells(model: Model) -> dict[str, Timing]:
    # Whole rounds, so that a busy moment on the machine does not decide a cell.
    cells = cells_of(model)
    rounds = [[time_cli(model, options) for options in cells.values()] for _ in range(ROUNDS)]
    return {name: Timing._make(map(median, zip(*t))) for name, t in zip(cells, zip(*rounds))}


def summary(model: Model, cells: dict[str, Timing]) -> str:
    default = cells.pop("default")
    worst = max(cells, key=lambda name: cells[name].budget_share)
    within = sum(cell.budget_share <= 1 for cell in cells.values())
    library = median(time_library(model) for _ in range(ROUNDS))
    return (
        f"| {model.title} | {default.floor_us:.2f} | {default.us:.2f} | {library:.2f}"
        f" | {within} of {len(cells)} | {cells[worst].budget_share:.0%}, {worst}"
        f" | {max(cell.portable_ratio for cell in cells.values()):.1f}× |"
    )


def main() -> None:
    if not ONLY:
        print("| Model | Floor, µs | CLI | Library | Cells in budget | Worst cell | Portable |")
        print("|---|---:|---:|---:|---:|---|---:|")
        for model in MODELS:
            print(summary(model, time_cells(model)), flush=True)
        return

    for model in MODELS:
        for name, cell in time_cells(model).items():
            print(
                f"{cell.budget_share:5.0%} of budget {cell.us:8.2f} µs, floor {cell.floor_us:6.2f},"
                f" portable {cell.portable_ratio:4.1f}×  {model.title} {name}",
                flush=True,
            )
