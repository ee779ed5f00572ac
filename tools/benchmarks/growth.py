"""How time grows with larger models, and with tied scores."""
import numpy as np
from common import ask


def main() -> None:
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
                f" --as-given --selection {selection}"
            )["results"][0]
            cells.append(f"{row['p50_us']:,.0f} µs")
        print(f"| {anchors:,} | {classes} | " + " | ".join(cells) + " |")
