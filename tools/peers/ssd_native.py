"""The SSD peers that are called through C: a plain loop, and OpenCV."""
import ctypes
from pathlib import Path

import numpy as np
from ssd_frame import ANCHORS, Frame
from work import Array, Peer, Settings, address, compiled


class Job(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_void_p) for name in ("loc", "conf", "priors", "quantisation")),
        ("threshold", ctypes.c_float),
        ("iou", ctypes.c_float),
        ("top_k", ctypes.c_int),
        ("count", ctypes.c_int),
        ("out", ctypes.c_void_p),
    ]


class Native:
    def __init__(self, build: Path) -> None:
        self.plain_library = compiled(build, "ssd_plain.c", f"{build}/lib/libboxgate.a", "-lm")
        self.opencv_library = compiled(
            build, "ssd_opencv.cc", "-I/usr/include/opencv4", "-lopencv_dnn", "-lopencv_core"
        )
        self.opencv_library.opencv_version.restype = ctypes.c_char_p
        self.priors = np.zeros((ANCHORS, 4), np.float32)
        self.plain_library.copy_priors(address(self.priors))

    def plain(self, settings: Settings) -> Peer:
        def decode(frame: Frame) -> tuple[int, Array]:
            out = np.zeros((settings.top_k, 6), np.float32)
            job = Job(
                *map(address, (frame.loc, frame.conf, self.priors, frame.quantisation)),
                settings.threshold,
                settings.iou,
                settings.top_k,
                0,
                address(out),
            )
            return self.plain_library.plain_decode(ctypes.byref(job)), out[: job.count]

        return Peer("Plain C, `-O3 -march=native`", "everything, from int8 `hwc`", "", decode)

    def opencv(self, settings: Settings) -> Peer:
        centres, sizes = self.priors[:, 1::-1], self.priors[:, :1:-1]
        priors = np.ascontiguousarray(
            np.stack(
                [
                    np.hstack([centres - sizes / 2, centres + sizes / 2]),
                    np.tile(np.array([0.1, 0.1, 0.2, 0.2], np.float32), (ANCHORS, 1)),
                ]
            )
        )

        def decode(frame: Frame) -> tuple[int, Array]:
            out = np.zeros((settings.top_k, 7), np.float32)
            ns = self.opencv_library.opencv_decode(
                *map(address, (frame.offsets, frame.scores, priors)),
                ctypes.c_float(settings.threshold),
                ctypes.c_float(settings.iou),
                settings.top_k,
                address(out),
            )
            return ns, out[out[:, 2] > 0][:, [4, 3, 6, 5, 2, 1]]

        return Peer(
            f"OpenCV {self.opencv_library.opencv_version().decode()} `DetectionOutput`",
            "boxes and NMS of all classes, given float scores",
            "--selection all_classes",
            decode,
        )
