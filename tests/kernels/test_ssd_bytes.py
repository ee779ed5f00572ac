"""A stretched SSD publishes the very bytes that boxgate 0.1.0 did. ssd-bytes.json has the SHA-256
of what that release wrote for each case."""
import hashlib
from pathlib import Path

import numpy as np
import pytest
from harness import FRAMES, boxgate, boxgate_json, read_json
from test_recipes import SHAPES

DIGESTS = read_json(Path(__file__).parent / "ssd-bytes.json")


def save_frame(recipe):
    """Whole numbers from a hash, so that no NumPy version can change them."""
    arrays = {}
    for level, (grid, count) in enumerate(zip(*SHAPES[recipe])):
        for kind, depth in (("loc", 4), ("conf", 7)):
            size = grid * grid * count * depth
            noise = hashlib.shake_128(f"{kind}{level}".encode()).digest(size)
            values = np.frombuffer(noise, np.uint8).reshape(grid, grid, -1).astype(np.float32)
            arrays[f"{kind}{level}"] = (values - 128) / 64 if kind == "loc" else (values - 200) / 24
    np.savez("frame.npz", **arrays, image_size=[1919, 1081])
    return "frame.npz"


def arguments_of(case):
    source, *options = case.split()
    if source == "real":
        return [FRAMES, *options]
    return [save_frame(source), "--recipe", source, *options]


@pytest.mark.parametrize("case", DIGESTS)
def test_the_wire_bytes_are_unchanged(case):
    arguments = [*arguments_of(case), "--as-given"]
    for kernel in ("reference", "portable", "auto"):
        boxgate("decode", *arguments, "--kernel", kernel, "--wire", "wire.bin")
        assert hashlib.sha256(Path("wire.bin").read_bytes()).hexdigest() == DIGESTS[case]
    assert boxgate_json("decode", *arguments)["frames"][0]["detections"]
