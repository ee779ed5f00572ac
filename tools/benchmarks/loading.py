"""How long large fixtures take to load and decode once."""
import os
import shutil
from pathlib import Path

import numpy as np
from common import SOURCE, cost


def folder_of(name: str, frames: list[Path], count: int) -> str:
    os.mkdir(name)
    originals = [shutil.copy(frame, f"{name}.{i}") for i, frame in enumerate(frames)]
    for i in range(count):
        os.link(originals[i % len(originals)], f"{name}/{i}.npz")
    return name


def main() -> None:
    ssd = sorted((SOURCE / "fixtures/frames").glob("*.npz"))
    yolo = sorted((SOURCE / "tests/frames/yolov8n").glob("*.npz"))
    export = SOURCE / "tests/frames/yolov8n/exported/jockey_onnx.npz"
    np.savez("plain.npz", **np.load(ssd[0]))

    print("| Frames | Seconds | Peak MiB |\n|---|---:|---:|")
    for title, frames, count in (
        ("SSD, int8, compressed", ssd, 5000),
        ("SSD, int8, uncompressed", [Path("plain.npz")], 5000),
        ("YOLOv8, int8, compressed", yolo, 200),
        ("YOLOv8's export, float16, compressed", [export], 200),
    ):
        folder = folder_of(title.replace(" ", "").replace("'", ""), frames, count)
        seconds, peak = cost(f"decode {folder} --wire boxes.bbox")
        print(f"| {count:,} of {title} | {seconds:.1f} | {peak:,.0f} |")
