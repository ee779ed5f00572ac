"""Every recipe, element type and storage against its budget."""
import itertools
from statistics import median

from common import ask

RECIPES = [
    "ssd-mobile-300-v1",
    "ssd-mobile-320-v1",
    "ssdlite-mobile-320-v1",
    "ssd300-v1",
    "ssd300-torchvision-v1",
]


def budget_used(options: str) -> float:
    report = ask(
        f"bench --kernel auto --input-cache warm --iterations 320 --density 0.01 {options}"
    )
    row = report["results"][0]
    return float(row["p50_us"] / (3 * row["floor_us"] + 0.1 * report["mean_candidates"]))


def main() -> None:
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
