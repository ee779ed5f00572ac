"""A MobileNet SSD frame in the forms that the peers take."""
from pathlib import Path

import numpy as np
from work import Array

ANCHORS, CLASSES = 1917, 91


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

    def to_source(self, rows: Array) -> Array:
        """From (ymin, xmin, ymax, xmax) in 0..1 to (x1, y1, x2, y2) in pixels; the rest is kept."""
        return np.column_stack([rows[:, [1, 0, 3, 2]] * np.tile(self.size, 2), rows[:, 4:]])
