"""A frame's result."""
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

FLOAT, INTEGER, BOOLEAN = np.dtype(np.float32), np.dtype(np.int32), np.dtype(np.bool_)
# A bg_mask_window.
WINDOW = np.dtype([("x", "u4"), ("y", "u4"), ("w", "u4"), ("h", "u4"), ("offset", np.uintp)])


class Detections:
    """The N detections of one frame, best first. It owns its arrays. Only a Decoder makes one."""

    boxes: NDArray[np.float32]
    """[N, 4]: x1, y1, x2, y2 in source pixels, not rounded."""
    scores: NDArray[np.float32]
    classes: NDArray[np.int32]
    anchors: NDArray[np.int32]
    """Which anchor gave each: its row in an export."""
    keypoints: NDArray[np.float32] | None = None
    """[N, P, 3]: x, y and visibility."""
    rotated: NDArray[np.float32] | None = None
    """[N, 5]: the centre's x and y, width, height and radians."""

    def __init__(
        self,
        count: int,
        boxes: bytearray,
        scores: bytearray,
        classes: bytearray,
        anchors: bytearray,
        points: int,
        keypoints: bytearray | None,
        rotated: bytearray | None,
        masks: tuple[bytearray, bytearray, int, int] | None,
    ) -> None:
        self.boxes = np.ndarray((count, 4), FLOAT, boxes)
        self.scores = np.ndarray(count, FLOAT, scores)
        self.classes = np.ndarray(count, INTEGER, classes)
        self.anchors = np.ndarray(count, INTEGER, anchors)
        if keypoints is not None:
            self.keypoints = np.ndarray((count, points, 3), FLOAT, keypoints)
        if rotated is not None:
            self.rotated = np.ndarray((count, 5), FLOAT, rotated)
        self._masks = masks

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<boxgate.Detections: {len(self)}>"

    @cached_property
    def masks(self) -> list[tuple[int, int, NDArray[np.bool_]]] | None:
        """For each detection (x, y, window): the part of the image that holds its mask."""
        if self._masks is None:
            return None
        windows, pixels, _, _ = self._masks
        return [
            (x, y, np.ndarray((height, width), BOOLEAN, pixels, offset))
            for x, y, width, height, offset in np.frombuffer(windows, WINDOW).tolist()
        ]

    def dense_masks(self) -> NDArray[np.bool_]:
        """[N, H, W]: each mask as a whole image."""
        if self._masks is None or self.masks is None:
            raise ValueError("the model has no masks")
        _, _, width, height = self._masks
        dense = np.zeros((len(self), height, width), BOOLEAN)
        for image, (x, y, window) in zip(dense, self.masks):
            image[y : y + window.shape[0], x : x + window.shape[1]] = window
        return dense
