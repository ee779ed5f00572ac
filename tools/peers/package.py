"""The Python package beside bg_decode and other Python decoders, on real frames of YOLOv8n. Every
input is what an ONNX Runtime session has returned."""
import ctypes
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import boxgate
import cv2
import numpy as np
import torch
import yolo
from onnx import helper
from onnx_session import session_of
from ultralytics.utils import nms, ops
from work import Array, Settings, address, compiled, timed

ROUNDS = 15
DTYPES = ["int8", "uint8", "bfloat16", "float32"]  # by bg_dtype
SIDE = 640
OURS = "`boxgate.Decoder`"
# Gives nanoseconds, and a mask for each box if there are masks.
Run = Callable[[], tuple[int, Any]]


def from_runtime(arrays: list[Array]) -> list[Array]:
    """The same values, in the memory that a session gives."""
    types = [helper.np_dtype_to_tensor_dtype(array.dtype) for array in arrays]
    given, made = (
        [helper.make_tensor_value_info(f"{side}{i}", kind, None) for i, kind in enumerate(types)]
        for side in ("in", "out")
    )
    nodes = [helper.make_node("Identity", [a.name], [b.name]) for a, b in zip(given, made)]
    graph = helper.make_graph(nodes, "replay", given, made)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    return list(session_of(model, {}).run(None, {a.name: x for a, x in zip(given, arrays)}))


@dataclass
class Case:
    """One frame in one form."""

    frame: yolo.Frame
    outputs: Any  # a list of arrays, or a dictionary

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.frame.geometry["image_size"].tolist()
        return width, height


def of_heads(frame: yolo.Frame) -> Case:
    heads = from_runtime(frame.loc + frame.conf)
    frame.loc, frame.conf = heads[:3], heads[3:]
    names = [f"{kind}{level}" for kind in ("loc", "conf") for level in yolo.LEVELS]
    keys = ("loc_scale", "loc_zero_point", "conf_scale", "conf_zero_point")
    return Case(frame, dict(zip([*names, *keys], [*heads, *frame.quantisation.T.copy()])))


def of_export(frame: yolo.Frame) -> Case:
    [frame.export] = from_runtime([frame.export])
    return Case(frame, [frame.export])


def of_masks(frame: yolo.Frame, saved: Any) -> Case:
    def reals(name: str, kind: str, level: int) -> Array:
        scale, zero = (np.ravel(saved[f"{kind}_{key}"])[level] for key in ("scale", "zero_point"))
        return ((saved[name] - np.float32(zero)) * np.float32(scale)).transpose(2, 0, 1)

    levels = [reals(f"coef{level}", "coef", level).reshape(32, -1) for level in yolo.LEVELS]
    export = np.concatenate([frame.export, np.hstack(levels)[None]], 1)
    return Case(
        frame, from_runtime([export, np.ascontiguousarray(reals("proto", "proto", 0)[None])])
    )


def library_run(library: ctypes.CDLL, case: Case, settings: Settings) -> Run:
    library.call_new.restype = ctypes.c_void_p
    call = ctypes.c_void_p(library.call_new())
    named = isinstance(case.outputs, dict)
    for name, array in case.outputs.items() if named else enumerate(case.outputs):
        shape, size = np.array(array.shape, np.uintp), ctypes.c_size_t(array.nbytes)
        described = (DTYPES.index(array.dtype.name), array.ndim, address(shape))
        library.call_add(
            call, str(name).encode() if named else None, address(array), size, *described
        )

    limits = map(ctypes.c_float, (settings.threshold, settings.iou))
    if not library.call_plan(call, *limits, settings.top_k) or library.call_time(call, 9, 9) < 0:
        sys.exit("libboxgate refused the outputs")
    return lambda: (library.call_time(call, *case.size), None)


def package_run(case: Case, settings: Settings) -> Run:
    decoder = boxgate.Decoder(
        score_threshold=settings.threshold, iou_threshold=settings.iou, top_k=settings.top_k
    )
    for _ in range(100):  # until it has checked its reading
        decoder(case.outputs, case.size)
    return lambda: timed(decoder, case.outputs, case.size)


def numpy_masks(case: Case, settings: Settings) -> tuple[Array, list[Array]]:
    """Computes and enlarges only the cells around each box, and gives windows as boxgate does."""
    export, proto = (output[0] for output in case.outputs)
    scores = export[4:84].max(0)
    passing = np.flatnonzero(scores >= settings.threshold)
    rows = export[:, passing].T
    corners = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
    sized = np.hstack([corners[:, :2], rows[:, 2:4]])
    kept = cv2.dnn.NMSBoxesBatched(sized, scores[passing], rows[:, 4:84].argmax(1), 0, settings.iou)
    kept = np.asarray(kept, int)[: settings.top_k]

    factor, pad = case.frame.geometry["resize_factor"] / 4, case.frame.geometry["pad"] / 4
    boxes, windows = case.frame.to_source(corners[kept]), []
    for box, coefficients in zip(np.ceil(boxes).astype(int), rows[kept, 84:]):
        first = (box[:2] + 0.5) * factor + pad - 0.5
        x1, y1 = first.clip(0).astype(int)
        x2, y2 = (box[2:] * factor + pad + 2).astype(int)
        plane = np.tensordot(coefficients, proto[:, y1:y2, x1:x2], 1)
        mapping = np.array([[factor[0], 0, first[0] - x1], [0, factor[1], first[1] - y1]])
        size = np.maximum(box[2:] - box[:2], 1).tolist()
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        windows.append(cv2.warpAffine(plane, mapping, size, None, flags, cv2.BORDER_REPLICATE) > 0)
    return boxes, windows


def ultralytics_masks(case: Case, export: Array, settings: Settings) -> tuple[Array, Array]:
    """As its predictor does with retina_masks."""
    [rows] = nms.non_max_suppression(
        export, settings.threshold, settings.iou, max_det=settings.top_k, nc=yolo.CLASSES
    )
    shape = case.size[::-1]
    boxes = ops.scale_boxes((SIDE, SIDE), rows[:, :4], shape)
    proto = torch.from_numpy(case.outputs[1][0])
    return boxes.numpy(), ops.process_mask_native(proto, rows[:, 6:], boxes, shape).numpy()


def peer_runs(form: str, case: Case, head: Any, settings: Settings) -> dict[str, Run]:
    from_heads = form == "int8 heads"
    peers = yolo.numpy_peer(from_heads, settings), yolo.ultralytics_peer(
        from_heads and head, settings
    )
    if form != "masks":
        return {peer.name: partial(peer.decode, case.frame) for peer in peers}

    export = case.outputs[0]
    return {
        peers[0].name: lambda: timed(numpy_masks, case, settings),
        # It overwrites its input.
        peers[1].name: lambda: timed(ultralytics_masks, case, torch.tensor(export), settings),
    }


def check(name: str, theirs: Any, ours: Any, case: Case) -> None:
    """Ties differ, so most boxes must agree, and the masks' area to within a tenth."""
    boxes = theirs[0] if ours.masks is not None else case.frame.to_source(theirs)[:, :4]
    same = sum(bool((np.abs(boxes - box).max(1) <= 1).any()) for box in ours.boxes)
    if same < 0.9 * max(len(boxes), len(ours)):
        sys.exit(f"{name} agrees on only {same} of {len(ours)} boxes of {case.frame.name}")
    if ours.masks:
        area = sum(int(window.sum()) for _, _, window in ours.masks)
        if abs(sum(int(mask.sum()) for mask in theirs[1]) - area) > area / 10:
            sys.exit(f"{name} has other masks for {case.frame.name}")


def race(runs: list[dict[str, Run]]) -> dict[str, float]:
    """Microseconds by name: the mean over the frames of each one's median."""
    totals: dict[str, float] = defaultdict(float)
    for of_frame in runs:
        times = defaultdict(list)
        for _ in range(ROUNDS):
            for name, run in of_frame.items():
                for _ in range(20):  # leaves the input and the decoder's own memory cached
                    if run()[0] > 1e6:
                        break
                times[name].append(run()[0] / 1e3)
        for name, values in times.items():
            totals[name] += median(values) / len(runs)
    return totals


def main(build: Path, models: Path) -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    cv2.setNumThreads(1)
    head = yolo.detect_head()
    library = compiled(build, "python_call.c", f"{build}/lib/libboxgate.a", "-lm")
    plain, segmenting = (
        sorted((models / name).glob("*.npz")) for name in ("yolov8n", "yolov8n-seg")
    )
    forms = {
        "int8 heads": [of_heads(yolo.Frame(path, head)) for path in plain],
        "fp32 export": [of_export(yolo.Frame(path, head)) for path in plain],
        "masks": [of_masks(yolo.Frame(path, head), np.load(path)) for path in segmenting],
    }

    columns = {}
    for form, cases in forms.items():
        for settings in yolo.CASES[: 1 if form == "masks" else None]:
            runs = []
            for case in cases:
                ours, peers = package_run(case, settings), peer_runs(form, case, head, settings)
                for name, run in peers.items():
                    check(name, run()[1], ours()[1], case)
                runs.append(
                    {"`bg_decode`": library_run(library, case, settings), OURS: ours, **peers}
                )
            columns[f"{form}, {settings.threshold}"] = race(runs)

    print(f"\n| YOLOv8n from Python | {' | '.join(columns)} |\n|---|" + "---:|" * len(columns))
    for row, name in enumerate(next(iter(columns.values()))):
        cells = [
            f"{times[name]:,.0f} µs, {times[name] / times[OURS]:.1f}×"
            if row > 1
            else f"{times[name]:.1f} µs"
            for times in columns.values()
        ]
        print(f"| {name} | {' | '.join(cells)} |")
