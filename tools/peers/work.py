"""The frames in the forms that the peers take, and what a peer is."""
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ANCHORS, CLASSES, IOU = 1917, 91, 0.6
Array = Any


class Frame:
    """Everything is converted beforehand, so no peer is timed for it."""

    def __init__(self, path: Path) -> None:
        saved = np.load(path)
        self.loc, self.conf = (
            np.concatenate([saved[f"{kind}{level}"].reshape(-1, width) for level in range(6)])
            for kind, width in (("loc", 4), ("conf", CLASSES))
        )
        keys = ("loc_scale", "loc_zero_point", "conf_scale", "conf_zero_point")
        self.quantisation = np.stack([saved[key] for key in keys], 1).astype(np.float32)
        counts = [saved[f"loc{level}"].size // 4 for level in range(6)]
        self.by_anchor = np.repeat(self.quantisation, counts, 0)
        q = self.by_anchor
        self.offsets = (self.loc - q[:, 1:2]) * q[:, 0:1]
        self.scores = 1 / (1 + np.exp((q[:, 3:4] - self.conf) * q[:, 2:3]))
        self.size = saved["image_size"]


@dataclass(frozen=True)
class Settings:
    threshold: float
    top_k: int
    all_classes: bool


@dataclass
class Peer:
    name: str
    includes: str
    # boxgate's options for the rules that this peer follows, to check its output by.
    rules: str
    # Gives nanoseconds, and rows of (ymin, xmin, ymax, xmax, score, class).
    decode: Callable[[Frame], tuple[int, Array]]
