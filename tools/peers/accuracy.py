"""pycocotools' AP of `decode --coco`, with each framework's own results as the truth."""
import contextlib
import io
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as run_lengths
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

UNUSED_IDS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
CATEGORIES = [number for number in range(1, 91) if number not in UNUSED_IDS]
MODELS = [
    ("yolov8", "yolov8n", "bbox"),
    ("yolo26", "yolo26n", "bbox"),
    ("yolov5", "yolov5n", "bbox"),
    ("yolox", "yolox-nano", "bbox"),
    ("nanodet", "nanodet-m", "bbox"),
    ("yolov8-seg", "yolov8n-seg", "segm"),
    ("yolov8-pose", "yolov8n-pose", "keypoints"),
    ("yolo26-pose", "yolo26n-pose", "keypoints"),
]


def annotations_of(folder: Path, line: dict[str, Any], kind: str, width: int) -> list[Any]:
    found = []
    for i, (x1, y1, x2, y2, _, class_id) in enumerate(line["detections"]):
        entry = {"image_id": line["frame"], "category_id": CATEGORIES[class_id], "iscrowd": 0}
        entry.update(bbox=[x1, y1, x2 - x1, y2 - y1], area=(x2 - x1) * (y2 - y1))
        if kind == "segm":
            packed = np.load(folder / "masks" / f"{line['frame']}.npz")["usual_source"][i]
            mask = np.unpackbits(packed, 1)[:, :width]
            entry["segmentation"] = run_lengths.encode(np.asfortranarray(mask))
        if kind == "keypoints":
            points = [(x, y, 2 * (seen > 0.5)) for x, y, seen in line["keypoints"][i]]
            entry["keypoints"] = np.ravel(points).tolist()
            entry["num_keypoints"] = sum(bool(seen) for _, _, seen in points)
        found.append(entry)
    return found


def truth_of(folder: Path, lines: list[dict[str, Any]], kind: str) -> Any:
    images, annotations = [], []
    for line in lines:
        width, height = np.load(folder / f"{line['frame']}.npz")["image_size"].tolist()
        images.append({"id": line["frame"], "width": width, "height": height})
        annotations += annotations_of(folder, line, kind, width)

    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": images,
        "annotations": [{**entry, "id": i} for i, entry in enumerate(annotations, 1)],
        "categories": [{"id": number} for number in CATEGORIES],
    }
    truth.createIndex()
    return truth


def score(build: Path, folder: Path, recipe: str, kind: str, results: Path) -> tuple[int, float]:
    """The count of true objects, and the AP."""
    lines = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    lines = [line for line in lines if line["case"] == "usual"]
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in lines[0]["settings"].items()]
    command = [f"{build}/bin/boxgate", "decode", str(folder), f"--recipe={recipe}", *flags]
    subprocess.run([*command, f"--coco={results}"], check=True, stdout=subprocess.DEVNULL)

    with contextlib.redirect_stdout(io.StringIO()):
        truth = truth_of(folder, lines, kind)
        scoring = COCOeval(truth, truth.loadRes(str(results)), kind)
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
    return len(truth.anns), scoring.stats[0]


def main(build: Path, models: Path, scratch: Path) -> None:
    print("\n| Model | Scored by | Objects | AP |\n|---|---|---:|---:|")
    for recipe, model, kind in MODELS:
        objects, precision = score(build, models / model, recipe, kind, scratch / "results.json")
        print(f"| {model} | {kind} | {objects} | {precision:.3f} |")
