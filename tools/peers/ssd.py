"""MobileNet SSD's contest."""
from pathlib import Path

from ssd_frame import Frame
from ssd_native import Native
from ssd_runtimes import onnx_peer, tflite_peer
from work import Contest, Peer, Settings

CASES = [Settings(0.3, 0.6, 24), Settings(0.01, 0.6, 100), Settings(0.01, 0.6, 100, True)]


def contests(build: Path, fixture: Path) -> list[Contest]:
    frames = [Frame(path) for path in sorted(fixture.glob("*.npz"))]
    native = Native(build)

    def peers(settings: Settings) -> list[Peer]:
        return [
            native.opencv(settings),
            onnx_peer(native.priors, frames[0], settings),
            tflite_peer(native.priors, settings),
            *([] if settings.all_classes else [native.plain(settings)]),
        ]

    by_case = {settings: peers(settings) for settings in CASES}
    return [Contest("SSD, int8 heads", fixture, "--storage cblock", frames, by_case)]
