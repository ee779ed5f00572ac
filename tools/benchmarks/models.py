"""The models that the benchmarks decode, each at its usual threshold."""
import shlex
from dataclasses import dataclass, replace

from common import SOURCE


@dataclass(frozen=True)
class Model:
    title: str
    options: str
    many_class_softmax: bool = False
    is_export: bool = False
    dtypes: tuple[str, ...] = ("int8", "uint8", "bf16", "fp16", "fp32")

    def budget_us(self, floor_us: float, candidates: float) -> float:
        """A softmax of many classes has more to do than to find the largest values."""
        if self.many_class_softmax:
            return 3 * floor_us + 0.1 * candidates
        return 1.4 * floor_us + 1 + 0.08 * candidates


def saved(name: str) -> str:
    return shlex.quote(str(SOURCE / "tests/frames" / name))


def yolo(frames: str, recipe: str, threshold: float = 0.25, iou: float = 0.45) -> str:
    return (
        f"--fixture {saved(frames)} --recipe {recipe} --score-threshold {threshold}"
        f" --iou-threshold {iou} --top-k 300"
    )


def export(title: str, frames: str, recipe: str) -> Model:
    return Model(f"{title} export", yolo(frames, recipe), is_export=True)


def float_export(title: str, frames: str, recipe: str) -> Model:
    """It was saved with no scale, so it has no integer form."""
    return replace(export(title, frames, recipe), dtypes=("bf16", "fp16", "fp32"))


ULTRAFACE = (
    f"--fixture {saved('ultraface')} --priors {saved('ultraface/priors.npy')} --activation softmax"
    " --box-order xywh --channel-order anchor_major --clip after_nms"
    " --score-threshold 0.7 --iou-threshold 0.3"
)

MODELS = [
    Model("MobileNet SSD", ""),
    Model("MobileNet SSD, `all_classes`", "--selection all_classes"),
    Model("UltraFace", ULTRAFACE),
    Model("YOLOv8n", yolo("yolov8n", "yolov8", iou=0.7)),
    Model("YOLO26n", yolo("yolo26n", "yolo26")),
    Model("YOLOv5n", yolo("yolov5n", "yolov5")),
    Model("YOLOX-Nano", yolo("yolox-nano", "yolox")),
    Model("NanoDet-m", yolo("nanodet-m", "nanodet", 0.35, 0.6)),
    export("YOLOv8n TFLite", "yolov8n/exported/jockey.npz", "yolov8"),
    float_export("YOLOv8n ONNX", "yolov8n/exported/jockey_onnx.npz", "yolov8"),
    export("YOLOv5n", "yolov5n/exported", "yolov5"),
    float_export("YOLOX-Nano", "yolox-nano/exported", "yolox"),
    Model("MobileNet 320, synthetic", "--recipe ssd-mobile-320-v1"),
    Model("SSDLite, synthetic", "--recipe ssdlite-mobile-320-v1", many_class_softmax=True),
    Model("SSD300, synthetic", "--recipe ssd300-v1", many_class_softmax=True),
    Model("Torchvision SSD300, synthetic", "--recipe ssd300-torchvision-v1", True),
]
