"""Masks, keypoints, rotated boxes and DETR: the warm backend span against its budget, and its
growth on ten times the work."""
import ctypes
import shlex
import time
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from common import SOURCE, ask

FRAMES = SOURCE / "tests/frames"
LAYOUTS = [("int8", "hwc"), ("int8", "cblock"), ("int8", "chw"), ("fp32", "hwc"), ("fp32", "chw")]
PROCESSES = 3


@dataclass(frozen=True)
class Case:
    title: str
    frame: Path
    recipe: str
    threshold: float = 0.25
    top_k: int = 24
    more: str = ""

    @property
    def options(self) -> str:
        rules = f"--score-threshold {self.threshold} --iou-threshold 0.7 --top-k {self.top_k}"
        return f"{shlex.quote(str(self.frame))} --recipe {self.recipe} {rules} {self.more}"


MASKS = Case("YOLOv8n-seg", FRAMES / "yolov8n-seg/dog_human.npz", "yolov8-seg")
POSE = Case("YOLOv8n-pose", FRAMES / "yolov8n-pose/soccer.npz", "yolov8-pose")
ROTATED = Case("YOLOv8n-obb", FRAMES / "yolov8n-obb/harbor.npz", "yolov8-obb", top_k=300)
CASES = [
    MASKS,
    Case("YOLOv8n-seg, 0.001", FRAMES / "yolov8n-seg/soccer.npz", "yolov8-seg", 0.001, 100),
    Case("YOLOv5n-seg", FRAMES / "yolov5n-seg/soccer.npz", "yolov5-seg"),
    POSE,
    Case("YOLO26n-pose", FRAMES / "yolo26n-pose/soccer.npz", "yolo26-pose"),
    ROTATED,
    Case(
        "YOLO26n-obb",
        FRAMES / "yolo26n-obb/airfield.npz",
        "yolo26-obb",
        0.25,
        300,
        "--angle sigmoid",
    ),
    Case("DEIMv2", FRAMES / "deimv2-atto/soccer.npz", "rtdetr", 0.4),
]


def zeroing_us(size: int) -> float:
    """The C library's memset(), without the cost of calling it from Python."""
    memory = ctypes.create_string_buffer(size)

    def once(count: int) -> float:
        begin = time.perf_counter_ns()
        ctypes.memset(memory, 0, count)
        return (time.perf_counter_ns() - begin) / 1e3

    return median(once(size) - once(1) for _ in range(99))


def box_cells(case: Case, found: list[Any]) -> int:
    """Of the prototype. Boxes have been clipped to the image, so this may be a few too low."""
    saved = np.load(case.frame)
    corners = np.reshape([each["box"] for each in found], (-1, 2, 2))
    edges = np.ceil((corners * saved["resize_factor"] + saved["pad"]) / 4)
    return int((edges[:, 1] - edges[:, 0]).prod(1).sum())


def budget_us(
    case: Case, found: list[Any], dtype: str, floor_us: float, candidates: float
) -> float:
    if case.recipe.endswith("-obb"):
        return 1.4 * floor_us + 1 + 0.2 * candidates
    if not case.recipe.endswith("-seg"):
        return 1.4 * floor_us + 1 + 0.1 * candidates + 0.2 * len(found)

    height, width = found[0]["prototype_mask"]["size"]
    zeroing = zeroing_us(4 + case.top_k * (24 + height * width))
    cell_us = 0.006 if dtype == "fp32" else 0.002
    return 1.5 * (floor_us + zeroing) + cell_us * box_cells(case, found) + 0.1 * candidates


def measure(case: Case, dtype: str = "int8", storage: str = "hwc") -> tuple[float, float, float]:
    """The span and the floor in µs, and the candidates."""
    line = f"bench {case.options} --dtype {dtype} --storage {storage} --kernel auto"
    reports = [ask(f"{line} --input-cache warm --iterations 64") for _ in range(PROCESSES)]
    span, floor = (median(r["results"][0][key] for r in reports) for key in ("p50_us", "floor_us"))
    return span, floor, reports[0]["mean_candidates"]


def detections(case: Case) -> list[Any]:
    return list(ask(f"decode {case.options}")["frames"][0]["detections"])


def print_budgets(cases: list[Case]) -> None:
    titles = " | ".join(f"{dtype} `{storage}`" for dtype, storage in LAYOUTS)
    print(f"| Span in µs (share of its budget) | Candidates | Kept | {titles} |")
    print("|---" + "|---:" * (len(LAYOUTS) + 2) + "|")
    for case in cases:
        found, cells = detections(case), []
        for dtype, storage in LAYOUTS:
            span, floor, candidates = measure(case, dtype, storage)
            budget = budget_us(case, found, dtype, floor, candidates)
            cells.append(f"{span:.1f} ({span / budget:.0%})")
        print(
            f"| {case.title} | {candidates:,.0f} | {len(found)} | {' | '.join(cells)} |", flush=True
        )


def tenfold(case: Case) -> Case:
    """The frame ten times over, as two rows of five; or with a prototype of ten times the cells."""
    arrays = dict(np.load(case.frame))
    top_k = 10 * case.top_k
    if "proto" in arrays:
        cells = np.arange(0, len(arrays["proto"]), 10**-0.5).astype(int)
        arrays["proto"] = arrays["proto"][np.ix_(cells, cells)]
        top_k = case.top_k
    else:
        arrays = {name: np.tile(a, (2, 5, 1)) if a.ndim == 3 else a for name, a in arrays.items()}
        size = arrays["input_size"] * [5, 2]
        arrays.update(input_size=size, image_size=size, resize_factor=[1, 1], pad=[0, 0])
    np.savez("tenfold.npz", **arrays)
    return replace(case, frame=Path("tenfold.npz"), top_k=top_k)


def print_growth() -> None:
    print("\n| Ten times the | Once | Ten times | Ratio |\n|---|---:|---:|---:|")
    for work, case in (("cells", MASKS), ("candidates", POSE), ("candidates", ROTATED)):
        once, often = measure(case)[0], measure(tenfold(case))[0]
        print(f"| {work} of {case.title} | {once:.1f} µs | {often:.1f} µs | {often / once:.1f} |")


def main() -> None:
    print_budgets(CASES)
    print_growth()
