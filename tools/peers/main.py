"""Times boxgate beside other decoders on the shipped frames, in turns, and checks their outputs."""
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from native import Native
from runtimes import onnx_peer, tflite_peer
from work import Array, Frame, Peer, Settings

BUILD = Path(sys.argv[1])
FRAMES = BUILD / "share/boxgate/frames"
CASES = [Settings(0.3, 24, False), Settings(0.01, 100, False), Settings(0.01, 100, True)]
ROUNDS = 15


def boxgate(command: str, settings: Settings, options: str) -> Any:
    return json.loads(
        subprocess.check_output(
            [
                BUILD / "bin/boxgate",
                command,
                FRAMES,
                "--json",
                f"--score-threshold={settings.threshold}",
                f"--top-k={settings.top_k}",
                *options.split(),
            ]
        )
    )


def matches(found: Array, wanted: list[dict[str, float]], size: Array) -> int:
    """How many of the wanted boxes the peer has, in any order, to a pixel."""
    rows = np.column_stack([found[:, [1, 0, 3, 2]] * np.tile(size, 2), found[:, 4:]])
    return sum(
        bool(
            (
                np.abs(
                    rows
                    - [b["x"], b["y"], b["x"] + b["w"], b["y"] + b["h"], b["score"], b["class_id"]]
                )
                <= [1, 1, 1, 1, 1e-5, 0]
            )
            .all(1)
            .any()
        )
        for b in wanted
    )


def agreement(peer: Peer, frames: list[Frame], settings: Settings) -> float:
    """Peers differ in ties and details, so a few boxes may differ; more is an error."""
    same = total = 0
    for frame, wanted in zip(frames, boxgate("decode", settings, peer.rules)["frames"]):
        found = peer.decode(frame)[1]
        same += matches(found, wanted["detections"], frame.size)
        total += max(len(found), len(wanted["detections"]))
    if same < 0.95 * total:
        sys.exit(f"{peer.name} agrees with boxgate on only {same} of {total} boxes")
    return same / total


def race(peers: list[Peer], frames: list[Frame], settings: Settings) -> None:
    options = (
        "--kernel auto --input-cache warm --iterations 560"
        + " --selection all_classes" * settings.all_classes
    )
    ours: list[Any] = []
    theirs: list[list[float]] = [[] for _ in peers]
    for _ in range(ROUNDS):
        ours += boxgate("bench", settings, options)["results"]
        for peer, times in zip(peers, theirs):
            # The first of two calls leaves the input and the peer's own memory cached.
            times += [[peer.decode(frame)[0] for _ in range(2)][1] / 1e3 for frame in frames]
    own, floor = (statistics.median(row[key] for row in ours) for key in ("p50_us", "floor_us"))
    print(
        f"\nThreshold {settings.threshold}, top-K {settings.top_k},"
        f" `{'all_classes' if settings.all_classes else 'best_class'}`\n\n| Decoder | Median |"
        " Times boxgate | Same boxes | The time includes |\n|---|---:|---:|---:|---|\n| Read floor"
        f" | {floor:.2f} µs | {floor / own:.2f} | | reading the conf bytes |\n| boxgate,"
        f" {ours[0]['kernel']} | {own:.2f} µs | 1 | | everything, from int8 `cblock` to BBOX"
        " bytes |"
    )
    for peer, times in zip(peers, theirs):
        median = statistics.median(times)
        print(
            f"| {peer.name} | {median:,.0f} µs | {median / own:.1f} | "
            f"{agreement(peer, frames, settings):.1%} | {peer.includes} |"
        )


def main() -> None:
    frames = [Frame(path) for path in sorted(FRAMES.glob("*.npz"))]
    native = Native(BUILD)
    for settings in CASES:
        peers = [
            native.opencv(settings),
            onnx_peer(native.priors, frames[0], settings),
            tflite_peer(native.priors, settings),
        ]
        race(peers + ([] if settings.all_classes else [native.plain(settings)]), frames, settings)


if __name__ == "__main__":
    main()
