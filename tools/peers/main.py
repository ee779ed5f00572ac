"""Usage: main.py BUILD [ssd|yolo|extras|python|coco [FRAMES]]. Times boxgate beside other decoders
on real frames, in turns, and checks their outputs. For the last three, FRAMES has a folder a model.
"""
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from work import Array, Contest, Peer, Settings

BUILD = Path(sys.argv[1]).resolve()
SOURCE = Path(__file__).resolve().parents[2]
ROUNDS = 15
PARTS = ("ssd", "yolo", "extras", "python", "coco")


def boxgate(command: str, contest: Contest, settings: Settings, options: str) -> Any:
    line = [f"{BUILD}/bin/boxgate", command, str(contest.fixture), "--json", *settings.flags()]
    return json.loads(subprocess.check_output([*line, *contest.layout.split(), *options.split()]))


def row_of(b: dict[str, Any]) -> list[float]:
    if "rotated" in b:
        return [*b["rotated"][:4], b["score"], b["class_id"], b["rotated"][4]]
    corners = [b["x"], b["y"], b["x"] + b["w"], b["y"] + b["h"]]
    return [*corners, b["score"], b["class_id"], *np.ravel(b.get("keypoints", []))]


def matches(found: Array, wanted: list[dict[str, Any]]) -> int:
    """How many of the wanted boxes the peer has, in any order, to a pixel. Their keypoints and
    angles must be much nearer."""
    tolerances = [1, 1, 1, 1, 1e-5, 0] + [0.01] * (found.shape[1] - 6)
    return sum(bool((np.abs(found - row_of(b)) <= tolerances).all(1).any()) for b in wanted)


def agreement(peer: Peer, contest: Contest, settings: Settings) -> float:
    """Peers break ties differently, and int8 has many, so some boxes differ; many are an error."""
    same = total = 0
    decoded = boxgate("decode", contest, settings, peer.rules)["frames"]
    for frame, wanted in zip(contest.frames, decoded, strict=True):
        found = frame.to_source(peer.decode(frame)[1])
        same += matches(found, wanted["detections"])
        total += max(len(found), len(wanted["detections"]))
    if same < 0.95 * total:
        sys.exit(f"{peer.name} agrees with boxgate on only {same} of {total} boxes")
    return same / total


def race(contest: Contest, settings: Settings) -> dict[str, float]:
    """The median microseconds of the floor, boxgate and each peer, by name."""
    times: dict[str, list[float]] = defaultdict(list)
    options = f"--kernel auto --input-cache warm --iterations {40 * len(contest.frames)}"
    for _ in range(ROUNDS):
        [ours] = boxgate("bench", contest, settings, options)["results"]
        times["Read floor"].append(ours["floor_us"])
        times["boxgate"].append(ours["p50_us"])
        for peer in contest.peers[settings]:
            for frame in contest.frames:
                peer.decode(frame)  # leaves the input and the peer's own memory cached
                times[peer.name].append(peer.decode(frame)[0] / 1e3)
    return {name: median(values) for name, values in times.items()}


def cell(medians: dict[str, float], name: str) -> str:
    if name not in medians:
        return ""
    if name in ("Read floor", "boxgate"):
        return f"{medians[name]:.1f} µs"
    return f"{medians[name]:,.0f} µs, {medians[name] / medians['boxgate']:.1f}×"


def print_table(contest: Contest) -> None:
    columns = [race(contest, settings) for settings in contest.peers]
    notes = {"Read floor": " | ", "boxgate": " | everything, to the message's bytes"}
    least: dict[str, float] = {}
    for settings, peers in contest.peers.items():
        for peer in peers:
            least[peer.name] = min(least.get(peer.name, 1), agreement(peer, contest, settings))
            notes[peer.name] = f"{least[peer.name]:.1%} | {peer.includes}"

    titles = [f"{s.threshold}{', `all_classes`' * s.all_classes}" for s in contest.peers]
    print(f"\n| {contest.title} | {' | '.join(titles)} | Same boxes | The time includes |")
    print("|---|" + "---:|" * (len(titles) + 1) + "---|")
    for name, note in notes.items():
        print(f"| {name} | {' | '.join(cell(medians, name) for medians in columns)} | {note} |")


def run_part(part: str, frames: Path | None, scratch: Path) -> None:
    """Each part's frameworks take seconds to load, so only the wanted ones are imported."""
    models = SOURCE / "tests/frames"
    if part == "ssd":
        import ssd

        for contest in ssd.contests(BUILD, frames or SOURCE / "fixtures/frames"):
            print_table(contest)
    elif part == "yolo":
        import yolo

        for contest in yolo.contests(BUILD, frames or models / "yolov8n", scratch):
            print_table(contest)
    elif part == "extras":
        import extras

        for contest in extras.contests(frames or models):
            print_table(contest)
    elif part == "python":
        import package

        package.main(BUILD, frames or models)
    else:
        import accuracy

        accuracy.main(BUILD, frames or models, scratch)


def main() -> None:
    if not set(sys.argv[2:3]) <= set(PARTS):
        sys.exit(__doc__)
    sys.path.insert(1, str(BUILD / "python"))
    # Otherwise Ultralytics looks for the internet, and keeps settings in the home folder.
    os.environ.update(YOLO_OFFLINE="true", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=str(BUILD))

    for part in sys.argv[2:3] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            run_part(part, Path(sys.argv[3]) if sys.argv[3:] else None, Path(scratch))


if __name__ == "__main__":
    main()
