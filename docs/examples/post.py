"""A YOLOv8 decoder in NumPy as a provider, for the ONNX export's [1, 4 + classes, anchors].

    boxgate decode frames/ --provider post.py --score-threshold 0.25 --iou-threshold 0.7 --top-k 300
"""
from collections.abc import Mapping
from typing import Any

import numpy as np

Array = Any
SCORE_THRESHOLD, IOU_THRESHOLD, TOP_K = 0.25, 0.7, 300
INPUT_SIDE = 640


def suppress(boxes: Array, scores: Array, classes: Array) -> list[int]:
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    order = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    while len(order) and len(kept) < TOP_K:
        best, order = order[0], order[1:]
        kept.append(best)
        low = np.maximum(boxes[best, :2], boxes[order, :2])
        high = np.minimum(boxes[best, 2:], boxes[order, 2:])
        shared = (high - low).clip(0).prod(1)
        overlap = shared / (areas[best] + areas[order] - shared)
        order = order[(overlap <= IOU_THRESHOLD) | (classes[order] != classes[best])]
    return kept


def undo_letterbox(boxes: Array, image_size: tuple[int, int]) -> Array:
    size = np.tile(image_size, 2)
    factor = INPUT_SIDE / size.max()
    pad = (INPUT_SIDE - np.rint(size * factor)) // 2
    return ((boxes - pad) / factor).clip(0, size)


def decode(arrays: Mapping[str, Array], image_size: tuple[int, int]) -> tuple[Array, Array, Array]:
    output = arrays["output"][0].astype(np.float32, copy=False)
    rows = output[:, output[4:].max(0) >= SCORE_THRESHOLD].T
    scores, classes = rows[:, 4:].max(1), rows[:, 4:].argmax(1)
    boxes = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])

    kept = suppress(boxes, scores, classes)
    return undo_letterbox(boxes[kept], image_size), scores[kept], classes[kept]
