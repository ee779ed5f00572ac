"""The contests for YOLOv8's keypoints and rotated boxes, from the raw int8 heads. A peer gives rows
in the input's pixels: a box, its score and its class, and then its keypoints or its angle."""
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
import ultralytics
import yolo
from ultralytics.nn.modules.head import OBB, Pose
from ultralytics.utils.nms import non_max_suppression
from work import Array, Contest, Peer, Settings, timed
from yolo import BINS, GEOMETRY, LEVELS, STRIDES


class Frame:
    """Everything is converted beforehand, so no peer is timed for it."""

    def __init__(self, path: Path, extra: str) -> None:
        saved = np.load(path)
        self.rotated = extra == "angle"
        self.geometry = {key: saved[key] for key in GEOMETRY}
        self.heads, self.quantisation, self.tensors = {}, {}, {}
        for kind, name in (("loc", "loc"), ("conf", "conf"), ("extra", extra)):
            self.heads[kind] = [saved[f"{name}{level}"] for level in LEVELS]
            pairs = np.stack([saved[f"{name}_scale"], saved[f"{name}_zero_point"]], 1)
            self.quantisation[kind] = pairs.astype(np.float32)
            self.tensors[kind] = yolo.Frame.joined(self.heads[kind], self.quantisation[kind])
        self.features = [torch.zeros(1, 1, *level.shape[:2]) for level in self.heads["loc"]]

    def reals(self, kind: str, level: int, cells: Array) -> Array:
        head, (scale, zero) = self.heads[kind][level], self.quantisation[kind][level]
        return (head.reshape(-1, head.shape[2])[cells] - zero) * scale

    def to_source(self, rows: Array) -> Array:
        size, _, factor, pad = (self.geometry[key] for key in GEOMETRY)
        rows = rows.astype(float)
        if self.rotated:
            return np.hstack([(rows[:, :2] - pad) / factor, rows[:, 2:4] / factor, rows[:, 4:]])

        for x in (0, 2, *range(6, rows.shape[1], 3)):
            rows[:, x : x + 2] = ((rows[:, x : x + 2] - pad) / factor).clip(0, size)
        return rows


def ultralytics_peer(rotated: bool, classes: int, settings: Settings) -> Peer:
    head = (OBB if rotated else Pose)(classes, ch=(64, 128, 256)).eval()
    head.stride = torch.tensor(STRIDES, dtype=torch.float32)

    def decode(frame: Frame) -> Array:
        extra = frame.tensors["extra"]
        given = {"boxes": frame.tensors["loc"], "scores": frame.tensors["conf"], "kpts": extra}
        if rotated:
            given["angle"] = (extra.sigmoid() - 0.25) * np.pi
        prediction = head._inference({**given, "feats": frame.features})
        rules = {"max_det": settings.top_k, "nc": classes, "rotated": rotated}
        return non_max_suppression(prediction, settings.threshold, settings.iou, **rules)[0].numpy()

    name = f"Ultralytics {ultralytics.__version__}"
    return Peer(name, "everything, given float logits", "", lambda frame: timed(decode, frame))


def sigmoid(values: Array) -> Array:
    return 1 / (1 + np.exp(-values))


def candidates(frame: Frame, level: int, settings: Settings) -> tuple[Array, ...]:
    """Compares the integer codes, and dequantises only the cells that pass."""
    conf, (scale, zero) = frame.heads["conf"][level], frame.quantisation["conf"][level]
    least = np.ceil(np.log(settings.threshold / (1 - settings.threshold)) / scale + zero)
    cells = np.unique(np.flatnonzero(conf >= int(least)) // conf.shape[2])

    logits = frame.reals("conf", level, cells)
    weights = np.exp(frame.reals("loc", level, cells).reshape(-1, 4, BINS))
    distances = weights @ np.arange(BINS, dtype=np.float32) / weights.sum(2)
    places = np.column_stack(np.divmod(cells, conf.shape[1])[::-1]).astype(np.float32)
    strides = np.full((len(cells), 1), STRIDES[level], np.float32)
    extras = frame.reals("extra", level, cells)
    return sigmoid(logits.max(1)), logits.argmax(1), places, strides, distances, extras


def all_candidates(frame: Frame, settings: Settings) -> list[Array]:
    return [*map(np.concatenate, zip(*(candidates(frame, level, settings) for level in LEVELS)))]


def numpy_keypoints(frame: Frame, settings: Settings) -> Array:
    scores, classes, places, strides, distances, values = all_candidates(frame, settings)
    corners = (np.tile(places + 0.5, 2) + distances * [-1, -1, 1, 1]) * strides
    boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    kept = cv2.dnn.NMSBoxesBatched(boxes, scores, classes, 0, settings.iou)
    kept = np.asarray(kept, int)[: settings.top_k]

    points = values[kept].reshape(len(kept), -1, 3)
    points[..., :2] = (2 * points[..., :2] + places[kept, None]) * strides[kept, None]
    points[..., 2] = sigmoid(points[..., 2])
    return np.column_stack(
        [corners[kept], scores[kept], classes[kept], points.reshape(len(kept), -1)]
    )


def are_suppressed(rows: Array, iou: float) -> Array:
    """Of one class, best first: the boxes whose ProbIoU with a better one reaches `iou`."""
    x, y, w, h, angle = rows[:, [0, 1, 2, 3, 6]].T.astype(np.float32)
    cos, sin, w, h = np.cos(angle), np.sin(angle), w * w / 12, h * h / 12
    a, b, c = (
        own[:, None] + own
        for own in (w * cos**2 + h * sin**2, w * sin**2 + h * cos**2, (w - h) * cos * sin)
    )
    dx, dy, root, determinant = x[:, None] - x, y[:, None] - y, np.sqrt(w * h), a * b - c * c
    distance = (a * dy * dy + b * dx * dx - 2 * c * dx * dy) / (4 * determinant)
    distance += np.log(determinant / (4 * root[:, None] * root)) / 2
    return np.triu(distance <= -np.log(1 - (1 - iou) ** 2), 1).any(0)


def numpy_rotated(frame: Frame, settings: Settings) -> Array:
    scores, classes, places, strides, distances, values = all_candidates(frame, settings)
    angles = (sigmoid(values[:, 0]) - 0.25) * np.pi
    (u, v), cos, sin = (distances[:, 2:] - distances[:, :2]).T / 2, np.cos(angles), np.sin(angles)
    centres = (places + 0.5 + np.column_stack([u * cos - v * sin, u * sin + v * cos])) * strides
    sizes = (distances[:, :2] + distances[:, 2:]) * strides
    rows = np.column_stack([centres, sizes, scores, classes, angles])
    rows = rows[np.argsort(-scores, kind="stable")]

    dropped = np.zeros(len(rows), bool)
    for class_id in np.unique(classes):
        own = rows[:, 5] == class_id
        dropped[own] = are_suppressed(rows[own], settings.iou)
    return rows[~dropped][: settings.top_k]


def contest(title: str, fixture: Path, extra: str) -> Contest:
    frames = [Frame(path, extra) for path in sorted(fixture.glob("*.npz"))]
    rotated, classes = frames[0].rotated, frames[0].heads["conf"][0].shape[2]
    plain = numpy_rotated if rotated else numpy_keypoints

    def peers(settings: Settings) -> list[Peer]:
        name = "NumPy" if rotated else f"NumPy and OpenCV {cv2.__version__}"
        own = Peer(name, "everything", "", lambda frame: timed(plain, frame, settings))
        return [ultralytics_peer(rotated, classes, settings), own]

    return Contest(title, fixture, "--storage hwc", frames, {s: peers(s) for s in yolo.CASES})


def contests(models: Path) -> list[Contest]:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    cv2.setNumThreads(1)
    # int8 scores often tie, and a tenth of a harbour's boxes then depend on their order.
    torch.argsort = partial(torch.argsort, stable=True)
    return [
        contest("YOLOv8n-pose, int8 heads", models / "yolov8n-pose", "kpt"),
        contest("YOLOv8n-obb, int8 heads", models / "yolov8n-obb", "angle"),
    ]
