"""`decode --coco`, and a decode that streams."""
import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import (
    BOXGATE,
    FRAMES,
    PROVIDERS,
    SOURCE,
    boxgate,
    boxgate_json,
    eventually,
    read_json,
    start,
)

MODELS = SOURCE / "tests/frames"
JOCKEY = MODELS / "yolov8n/jockey.npz"
PERSON, HORSE = 1, 19


def coco(*arguments):
    boxgate("decode", *arguments, "--coco", "results.json")
    return read_json("results.json")


def links(names, frame=JOCKEY, folder="frames"):
    Path(folder).mkdir()
    for name in names:
        Path(folder, f"{name}.npz").symlink_to(frame)
    return folder


@pytest.mark.parametrize("model", ["yolov8n", "yolov8n-seg", "yolov8n-pose", "yolov8n-obb"])
def test_it_has_what_json_has(model):
    frames = boxgate_json("decode", MODELS / model, "--coco", "results.json")["frames"]
    listed = [(frame["name"], box) for frame in frames for box in frame["detections"]]
    results = read_json("results.json")
    assert len(results) == len(listed) > 1
    for result, (name, box) in zip(results, listed):
        x1, y1, x2, y2 = box["box"]
        assert result["image_id"] == name and result["score"] == pytest.approx(box["score"])
        assert result["bbox"] == pytest.approx([x1, y1, x2 - x1, y2 - y1], abs=1e-3)
        assert result.get("segmentation") == box.get("mask")
        assert result.get("keypoints", []) == pytest.approx(np.ravel(box.get("keypoints", [])))
    assert any(side != round(side) for side in results[0]["bbox"])


@pytest.mark.parametrize(
    "arguments, categories",
    [
        ([JOCKEY], {PERSON, HORSE}),
        ([FRAMES / "jockey.npz"], {PERSON, HORSE}),
        ([FRAMES / "jockey.npz", "--provider", PROVIDERS / "right.so"], {PERSON, HORSE}),
        ([MODELS / "yolov8n-pose"], {PERSON}),
    ],
)
def test_cocos_classes_get_its_ids(arguments, categories):
    found = coco(*arguments, "--score-threshold", "0.55")
    assert {result["category_id"] for result in found} == categories


def test_the_last_of_80_classes_is_90_and_other_models_keep_their_classes():
    for classes, category in ((80, 90), (7, 6)):
        output = np.zeros((1, 4 + classes, 8400), np.float32)
        output[0, :4], output[0, -1, 5] = 100, 0.9
        np.savez("frame.npz", output=output)
        assert [result["category_id"] for result in coco("frame.npz")] == [category]


def test_an_image_id_is_the_number_that_ends_the_name_or_else_the_name():
    ids = {
        "000": 0,
        "000000397133": 397133,
        "COCO_val2014_000042": 42,
        'a "b"': 'a "b"',
        "v2x": "v2x",
    }
    assert [result["image_id"] for result in coco(links(ids), "--top-k", "1")] == [*ids.values()]


def test_frames_with_one_id_are_refused():
    said = boxgate("decode", links(["a_1", "b_01"]), "--coco", "results.json", status=2).stderr
    assert "'a_1' and 'b_01'" in said and os.listdir() == ["frames"]


def test_no_detections_and_stdout():
    assert json.loads(boxgate("decode", MODELS / "yolov8n/gravel.npz", "--coco", "-").stdout) == []


@pytest.mark.parametrize(
    "output", ["--coco=old", "--wire=old", "--draw=old", "--json", "--top-k=9"]
)
def test_a_bad_frame_is_named_and_nothing_is_written(output):
    links(range(100, 140))
    Path("frames/139.npz").unlink()
    Path("frames/139.npz").write_bytes(JOCKEY.read_bytes()[:-999])
    Path("old").write_text("kept")
    done = boxgate("decode", "frames", output, status=2)
    assert "139.npz" in done.stderr and not done.stdout
    assert sorted(os.listdir()) == ["frames", "old"] and Path("old").read_text() == "kept"


def test_a_killed_decode_leaves_no_file():
    process = start("decode", links(range(3000)), "--coco", "results.json")
    files = Path(f"/proc/{process.pid}/fd")
    eventually(lambda: any(".boxgate-" in os.path.realpath(fd) for fd in files.iterdir()))
    eventually(lambda: os.listdir() == ["frames"])
    process.kill()
    assert process.wait() == -signal.SIGKILL and os.listdir() == ["frames"]


def test_a_file_that_cannot_be_written_is_refused():
    assert "nowhere/x" in boxgate("decode", JOCKEY, "--coco", "nowhere/x", status=2).stderr
    assert "No space" in boxgate("decode", JOCKEY, "--coco", "/dev/full", status=2).stderr
    shutil.copy(JOCKEY, "frame.npz")
    assert "an input" in boxgate("decode", "frame.npz", "--coco", "frame.npz", status=2).stderr


@pytest.mark.parametrize("more", [[], ["--json"], ["--provider", PROVIDERS / "right.so"]])
def test_memory_does_not_grow_with_the_frames(more):
    np.savez("frame.npz", **np.load(FRAMES / "soccer.npz"))

    def peak_kb(count):
        folder = links(range(count), Path("frame.npz").resolve(), f"frames{count}")
        line = [BOXGATE, "decode", folder, "--score-threshold=0.001", "--top-k=100", "--coco=out"]
        timed = subprocess.run(
            ["/usr/bin/time", "-f", "%M", *line, *more],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=True,
        )
        assert len(read_json("out")) == 100 * count
        return int(timed.stderr.split()[-1])

    # A frame has 180 KB, and its boxes 4 KB.
    assert peak_kb(1200) - peak_kb(200) < 1500


def test_a_terminal_shows_progress():
    ours, theirs = pty.openpty()
    line = [BOXGATE, "decode", links(range(100)), "--coco", "results.json"]
    process = subprocess.Popen(line, stderr=theirs, stdout=subprocess.PIPE, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(ours, 4096)
    assert b" 50%" in shown and shown.endswith(b"\r\033[K")
    assert b"in 100 frames to results.json" in process.communicate()[0]
