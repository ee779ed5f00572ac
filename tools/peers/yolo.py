"""YOLOv8's contests: from the raw int8 heads, and from the stock export's [1, 84, N] floats.
Every peer gives rows of (x1, y1, x2, y2, score, class) in the input's pixels."""
import ctypes
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import torch
import torchvision  # noqa: F401  Once this is loaded, Ultralytics uses its NMS, the faster one.
import ultralytics
from onnx import parser
from onnx_session import session_of
from ultralytics.nn.modules.head import Detect
from ultralytics.utils.nms import non_max_suppression
from work import Array, Contest, Peer, Settings, address, compiled, timed

CASES = [Settings(0.25, 0.7, 300), Settings(0.001, 0.7, 300)]
STRIDES, CLASSES, BINS = (8, 16, 32), 80, 16
LEVELS = range(len(STRIDES))
GEOMETRY = ("image_size", "input_size", "resize_factor", "pad")


def detect_head() -> Detect:
    head = Detect(CLASSES, ch=(64, 128, 256)).eval()
    head.stride = torch.tensor(STRIDES, dtype=torch.float32)
    return head


class Frame:
    """Everything is converted beforehand, so no peer is timed for it."""

    def __init__(self, path: Path, head: Detect) -> None:
        saved = np.load(path)
        self.name = path.name
        self.geometry = {key: saved[key] for key in GEOMETRY}
        self.loc, self.conf = ([saved[f"{kind}{n}"] for n in LEVELS] for kind in ("loc", "conf"))
        keys = ("loc_scale", "loc_zero_point", "conf_scale", "conf_zero_point")
        self.quantisation = np.stack([saved[key] for key in keys], 1).astype(np.float32)
        self.tensors = {
            "boxes": self.joined(self.loc, self.quantisation[:, :2]),
            "scores": self.joined(self.conf, self.quantisation[:, 2:]),
            "feats": [torch.zeros(1, 1, *level.shape[:2]) for level in self.loc],
        }
        self.export = head._inference(self.tensors).numpy()

    @staticmethod
    def joined(levels: list[Array], quantisation: Array) -> Array:
        reals = [(q - zero) * scale for q, (scale, zero) in zip(levels, quantisation)]
        rows = np.concatenate([level.reshape(-1, level.shape[2]) for level in reals])
        return torch.from_numpy(np.ascontiguousarray(rows.T[None]))

    def to_source(self, rows: Array) -> Array:
        size, _, factor, pad = (np.tile(self.geometry[key], 2) for key in GEOMETRY)
        return np.column_stack([((rows[:, :4] - pad) / factor).clip(0, size), rows[:, 4:]])


def ultralytics_peer(head: Detect | None, settings: Settings) -> Peer:
    def suppress(prediction: Array) -> Array:
        return non_max_suppression(
            prediction, settings.threshold, settings.iou, max_det=settings.top_k
        )[0].numpy()

    def decode(frame: Frame) -> tuple[int, Array]:
        if head:
            infer = head._inference
            return timed(lambda: suppress(infer(frame.tensors)))
        # It overwrites its input.
        return timed(suppress, torch.from_numpy(frame.export.copy()))

    includes = "everything, given float logits" if head else "everything"
    return Peer(f"Ultralytics {ultralytics.__version__}", includes, "", decode)


def opencv_nms(corners: Array, scores: Array, classes: Array, settings: Settings) -> Array:
    boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    kept = cv2.dnn.NMSBoxesBatched(boxes, scores, classes, 0, settings.iou)
    return np.column_stack([corners, scores, classes])[np.asarray(kept, int)[: settings.top_k]]


def numpy_level(frame: Frame, level: int, settings: Settings) -> tuple[Array, Array, Array]:
    """Compares the integer codes, and dequantises only the cells that pass."""
    loc_scale, _, conf_scale, conf_zero = frame.quantisation[level]
    least = np.ceil(np.log(settings.threshold / (1 - settings.threshold)) / conf_scale + conf_zero)
    conf = frame.conf[level].reshape(-1, CLASSES)
    cells = np.unique(np.flatnonzero(conf >= int(least)) // CLASSES)

    rows = conf[cells]
    scores = 1 / (1 + np.exp((conf_zero - rows.max(1)) * conf_scale))
    weights = np.exp(frame.loc[level].reshape(-1, 4, BINS)[cells] * loc_scale)
    distances = weights @ np.arange(BINS, dtype=np.float32) / weights.sum(2)
    y, x = np.divmod(cells, frame.conf[level].shape[1])
    centres = np.column_stack([x, y, x, y]) + 0.5
    return (centres + distances * [-1, -1, 1, 1]) * STRIDES[level], scores, rows.argmax(1)


def numpy_peer(from_heads: bool, settings: Settings) -> Peer:
    def of_heads(frame: Frame) -> Array:
        levels = [numpy_level(frame, level, settings) for level in LEVELS]
        corners, scores, classes = map(np.concatenate, zip(*levels))
        return opencv_nms(corners, scores, classes, settings)

    def of_export(frame: Frame) -> Array:
        scores = frame.export[0, 4:].max(0)
        passing = np.flatnonzero(scores >= settings.threshold)
        rows = frame.export[0][:, passing].T
        corners = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
        return opencv_nms(corners, scores[passing], rows[:, 4:].argmax(1), settings)

    return Peer(
        f"NumPy and OpenCV {cv2.__version__}",
        "everything",
        "",
        lambda frame: timed(of_heads if from_heads else of_export, frame),
    )


# Boxes of different classes are moved apart, so that one NMS call serves them all.
GRAPH = """<ir_version: 8, opset_import: ["": 17]>
decode (float[1, 84, n] export) => (float[m, 6] found) {
    table = Squeeze (export, first)  all_scores = Slice (table, first_class, end, first)
    best = ReduceMax <axes = [0], keepdims = 0> (all_scores)
    passing = GreaterOrEqual (best, threshold)  listed = NonZero (passing)
    anchors = Squeeze (listed, first)
    by_anchor = Gather <axis = 1> (table, anchors)  rows = Transpose (by_anchor)
    centres, sizes, scores = Split <axis = 1> (rows, columns)
    top = ReduceMax <axes = [1]> (scores)  ids = ArgMax <axis = 1> (scores)
    ids_f = Cast <to = 1> (ids)  halves = Mul (sizes, half)
    low = Sub (centres, halves)  high = Add (centres, halves)
    corners = Concat <axis = 1> (low, high)
    shift = Mul (ids_f, apart)  moved = Add (corners, shift)  nms_boxes = Unsqueeze (moved, first)
    by_class = Transpose (top)  nms_scores = Unsqueeze (by_class, first)
    kept = NonMaxSuppression (nms_boxes, nms_scores, top_k, iou)
    index = Gather <axis = 1> (kept, two)
    all = Concat <axis = 1> (corners, top, ids_f)  found = Gather (all, index)
}"""


def onnx_peer(settings: Settings) -> Peer:
    constants = {
        "first": [0],
        "two": 2,
        "first_class": [4],
        "end": [4 + CLASSES],
        "columns": [2, 2, CLASSES],
        "half": np.float32(0.5),
        "apart": np.float32(2048),
        "threshold": np.float32(settings.threshold),
        "iou": np.array([settings.iou], np.float32),
        "top_k": [settings.top_k],
    }
    session = session_of(parser.parse_model(GRAPH), constants)
    return Peer(
        f"ONNX Runtime {onnxruntime.__version__}",
        "everything",
        "",
        lambda frame: timed(lambda: session.run(None, {"export": frame.export})[0]),
    )


class Level(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_void_p) for name in ("loc", "conf")),
        *((name, ctypes.c_int) for name in ("height", "width", "stride")),
        *((name, ctypes.c_float) for name in ("loc_scale", "conf_scale", "conf_zero_point")),
    ]


def plain_peer(library: ctypes.CDLL, settings: Settings) -> Peer:
    def level(frame: Frame, n: int) -> Level:
        loc, conf = frame.loc[n], frame.conf[n]
        scales = frame.quantisation[n, [0, 2, 3]]
        return Level(address(loc), address(conf), *loc.shape[:2], STRIDES[n], *scales)

    def decode(frame: Frame) -> tuple[int, Array]:
        levels = (Level * len(LEVELS))(*(level(frame, n) for n in LEVELS))
        out, count = np.zeros((settings.top_k, 6), np.float32), ctypes.c_int(settings.top_k)
        limits = map(ctypes.c_float, (settings.threshold, settings.iou))
        ns = library.plain_decode_yolov8(levels, *limits, address(out), ctypes.byref(count))
        return ns, out[: count.value]

    return Peer("Plain C, `-O3 -march=native`", "everything, from int8 `hwc`", "", decode)


def contests(build: Path, fixture: Path, scratch: Path) -> list[Contest]:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    cv2.setNumThreads(1)
    head, plain = detect_head(), compiled(build, "yolo_plain.c", "-lm")
    frames = [Frame(path, head) for path in sorted(fixture.glob("*.npz"))]
    for frame in frames:
        np.savez(scratch / frame.name, output0=frame.export, **frame.geometry)

    of_heads = {
        s: [ultralytics_peer(head, s), numpy_peer(True, s), plain_peer(plain, s)] for s in CASES
    }
    of_export = {s: [ultralytics_peer(None, s), onnx_peer(s), numpy_peer(False, s)] for s in CASES}
    return [
        Contest("YOLOv8n, int8 heads", fixture, "--storage hwc", frames, of_heads),
        Contest("YOLOv8n, fp32 export", scratch, "--recipe yolov8", frames, of_export),
    ]
