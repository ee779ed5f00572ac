"""What a peer is, and the work that it is given."""
import ctypes
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Array = Any
HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Settings:
    threshold: float
    iou: float
    top_k: int
    all_classes: bool = False

    def flags(self) -> list[str]:
        return [
            f"--score-threshold={self.threshold}",
            f"--iou-threshold={self.iou}",
            f"--top-k={self.top_k}",
            f"--selection={'all_classes' if self.all_classes else 'best_class'}",
        ]


@dataclass
class Peer:
    name: str
    includes: str
    # boxgate's options for the rules that this peer follows, to check its output by.
    rules: str
    # Takes a frame, and gives nanoseconds and rows that the frame's to_source() understands.
    decode: Callable[[Any], tuple[int, Array]]


@dataclass
class Contest:
    """One input form of one model, which boxgate and every peer decode at each of the settings."""

    title: str
    fixture: Path
    layout: str  # boxgate's options for it
    frames: list[Any]
    peers: dict[Settings, list[Peer]]


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[int, Any]:
    begin = time.perf_counter_ns()
    result = function(*arguments)
    return time.perf_counter_ns() - begin, result


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def compiled(build: Path, source: str, *flags: str) -> ctypes.CDLL:
    """A source file of this folder, optimised for this very machine."""
    library = build / f"{Path(source).stem}.so"
    compiler = "g++" if source.endswith(".cc") else "gcc"
    # Rows of 80 or 90 classes leave long scalar tails on wider vectors: up to 7 times slower.
    options = ["-O3", "-march=native", "-mprefer-vector-width=128", "-shared", "-fPIC"]
    options.append(f"-I{HERE}/../../include")
    subprocess.run([compiler, *options, HERE / source, *flags, "-o", library], check=True)
    return ctypes.CDLL(str(library))
