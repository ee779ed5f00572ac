"""How time grows with larger models, and with tied scores."""
from statistics import median

import numpy as np
from common import ask
from numpy.typing import NDArray

BENCH = (
    "bench frame.npz --priors priors.npy --activation sigmoid --box-order yxhw --storage hwc"
    " --kernel auto --input-cache warm --warmup 2 --iterations 9 --as-given"
)
PROCESSES = 5


def time_frame(conf: NDArray[np.int8], selection: str) -> tuple[float, float]:
    """The backend span and the floor, in µs."""
    np.savez(
        "frame.npz",
        loc0=np.zeros((len(conf), 4), np.int8),
        conf0=conf,
        loc_scale=0.1,
        conf_scale=0.1,
        loc_zero_point=0,
        conf_zero_point=0,
        image_size=[640, 480],
    )
    rows = [ask(f"{BENCH} --selection {selection}")["results"][0] for _ in range(PROCESSES)]
    return median(row["p50_us"] for row in rows), median(row["floor_us"] for row in rows)


def main() -> None:
    print(
        "| Anchors | Classes | Read floor | 1% passing | Every anchor tied | Every class of every"
        " anchor tied |\n"
        + "|---:" * 6
        + "|"
    )
    random = np.random.default_rng(1)
    for anchors, classes in ((2000, 91), (20000, 91), (200000, 91), (2000, 910)):
        np.save("priors.npy", random.uniform(0.05, 0.9, (anchors, 4)))
        timings = []
        for passing, lit, selection in (
            (anchors // 100, 1, "best_class"),
            (anchors, 1, "best_class"),
            (anchors, classes, "all_classes"),
        ):
            conf = np.full((anchors, classes), -100, np.int8)
            conf[random.choice(anchors, passing, replace=False), -lit:] = 10
            timings.append(time_frame(conf, selection))

        spans, floors = zip(*timings)
        cells = [f"{us:,.{1 if us < 100 else 0}f} µs" for us in (median(floors), *spans)]
        print(f"| {anchors:,} | {classes} | " + " | ".join(cells) + " |")
