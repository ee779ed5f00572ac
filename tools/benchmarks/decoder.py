"""The backend span through `boxgate run`, beside the read floor."""
from statistics import median

from callgrind import has_avx2
from common import ask, spans
from models import yolo

DENSE = "--score-threshold 0.01 --top-k 100"
YOLOV8 = yolo("yolov8n", "yolov8", iou=0.7)
CASES = [
    ("SSD, gate settings", "", "cold"),
    ("SSD, gate settings", "", "warm"),
    ("SSD, 0.01", DENSE, "warm"),
    ("SSD, 0.01, `all_classes`", f"{DENSE} --selection all_classes", "warm"),
    ("YOLOv8n, 0.25", YOLOV8, "cold"),
    ("YOLOv8n, 0.25", YOLOV8, "warm"),
    ("YOLOv8n, 0.001", yolo("yolov8n", "yolov8", 0.001, 0.7), "warm"),
    ("YOLO26n, 0.25", yolo("yolo26n", "yolo26"), "warm"),
]
COLUMNS = {
    "`cblock`": "--storage cblock --kernel auto",
    "`hwc`": "--storage hwc --kernel auto",
    **({"`cblock`, AVX2": "--storage cblock --kernel avx2"} if has_avx2() else {}),
}
PROCESSES = 7


def medians(options: str) -> tuple[float, float]:
    """The backend span and the floor, in µs, from processes that take turns."""
    ours, floors = [], []
    for _ in range(PROCESSES):
        ours.append(spans(options)[0])
        floors.append(ask(f"bench --iterations 560 {options}")["results"][0])
    return median(ours), median(row["floor_us"] for row in floors)


def main() -> None:
    print("| Work | Input | Read floor |" + "".join(f" {title} | Ratio |" for title in COLUMNS))
    print("|---|---|" + "---:|" * (1 + 2 * len(COLUMNS)))
    for title, work, cache in CASES:
        times = [medians(f"{work} {column} --input-cache {cache}") for column in COLUMNS.values()]
        cells = " | ".join(f"{us:.2f} µs | {us / floor:.2f}" for us, floor in times)
        print(f"| {title} | {cache} | {times[0][1]:.2f} µs | {cells} |", flush=True)
