"""What `decode` shows: its reading, the difference from expected boxes, and the drawing."""
import base64
import re
import shutil
import struct
import zlib
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, FRAMES, SOURCE, boxgate, boxgate_json, read_json, write_json

SANITIZED = True
HABITS = ("--provider", BUILD / "tests/check/habits.so", "--storage", "hwc")
MODELS = SOURCE / "tests/frames"
JOCKEY = FRAMES / "jockey.npz"


@pytest.mark.parametrize(
    "options, line",
    [
        ([], "ssd-mobile-300-v1: 91 classes, background first, sigmoid, stretch to 300x300"),
        (["--resize", "crop", "--input-size", "320x240"], "sigmoid, crop to 320x240"),
    ],
)
def test_the_first_line_says_how_the_input_was_read(options, line):
    assert boxgate("decode", JOCKEY, *options).stdout.splitlines()[0].endswith(line)


@pytest.mark.parametrize(
    "source, options, line",
    [
        ("yolov8n", [], "yolov8: 80 classes, no background, sigmoid, letterbox to 640x640"),
        ("yolov8n", ["--resize", "stretch"], "sigmoid, stretch to 640x640"),
        ("yolox-nano/exported", ["--recipe", "yolox"], "yolox (stock export): 80 classes"),
        ("yolox-nano", [], "letterbox_top_left to 416x416"),
    ],
)
def test_the_first_line_for_other_models(source, options, line):
    assert line in boxgate("decode", MODELS / source, *options).stdout.splitlines()[0]


def test_the_first_line_tells_of_an_archives_own_transform():
    arrays = dict(np.load(MODELS / "yolov8n/jockey.npz"))
    for pad, name in (([0, 0], "letterbox_top_left"), ([0, 30], "each frame's own transform")):
        np.savez("frame.npz", **{**arrays, "pad": pad})
        assert f"sigmoid, {name} to" in boxgate("decode", "frame.npz").stdout


def test_yoloxs_export_gives_the_boxes_of_its_heads():
    """The heads were quantised to int8, which moves a corner by a few pixels."""
    heads = write_json("heads.json", boxgate_json("decode", MODELS / "yolox-nano/jockey.npz"))
    assert len(read_json(heads)["frames"][0]["detections"]) == 2
    tolerances = ("--score-tolerance", 0.01, "--pixel-tolerance", 4)
    boxgate(
        "decode", MODELS / "yolox-nano/exported", "--recipe=yolox", "--expected", heads, *tolerances
    )


def changed(change):
    """The shipped frames' own detections, with each box changed, as an expected file."""
    document = boxgate_json("decode", FRAMES)
    for frame in document["frames"]:
        for box in frame["detections"]:
            box.update(change(box, frame))
    return write_json("expected.json", document)


@pytest.mark.parametrize(
    "change, pattern",
    [
        (lambda b, f: {"class_id": b["class_id"] + 1}, "every class is one lower"),
        (lambda b, f: {"class_id": b["class_id"] - 3}, "every class is 3 higher"),
        (lambda b, f: {"x": b["y"], "y": b["x"], "w": b["h"], "h": b["w"]}, "x and y are swapped"),
        (lambda b, f: {"score": b["score"] + 0.001}, "only the scores differ"),
    ],
)
def test_a_difference_names_its_pattern(change, pattern):
    done = boxgate("decode", FRAMES, "--expected", changed(change), status=1)
    assert pattern in done.stderr.splitlines()[0]


@pytest.mark.parametrize(
    "fault, options, pattern",
    [
        ("swapped", [], "x and y are swapped"),
        ("letterbox", [], "boxes fit a letterbox\n"),
        ("", ["--resize", "letterbox"], "boxes fit a stretch"),
        ("far_corner", [], "w and h hold the right and bottom edges"),
        ("centre", [], "x and y are the centre"),
        ("input_pixels", [], "pixels of the model's input"),
    ],
)
def test_a_providers_fault_is_recognised_and_fails(fault, options, pattern):
    done = boxgate("decode", FRAMES, *HABITS, *options, env={"HABIT": fault}, status=1)
    assert pattern in done.stderr


@pytest.mark.parametrize("command", [["decode"], ["bench"], ["bench", "--headroom"]])
def test_a_providers_crash_is_explained(command):
    done = boxgate(*command, JOCKEY, *HABITS, env={"HABIT": "crash"}, status=2)
    assert "the provider crashed with signal 9" in done.stderr
    assert "Read as ssd-mobile-300-v1" in done.stderr


def test_missing_extra_and_moved_boxes_are_each_shown():
    document = boxgate_json("decode", FRAMES)
    boxes = document["frames"][0]["detections"]
    boxes[0]["x"] += 5
    boxes[1] = {"x": 1, "y": 2, "w": 3, "h": 4, "score": 0.25, "class_id": 5}
    done = boxgate("decode", FRAMES, "--expected", write_json("e.json", document), status=1)

    assert "1 of 14 frames differs" in done.stderr
    assert "1 box missing, 1 extra, 1 moved\n" in done.stderr
    assert re.search(r"missing +class 5, score 0.250000 at 1,2 3x4", done.stderr)
    assert re.search(r"extra +class 74, score 0.58", done.stderr)
    assert re.search(r"moved +class 1, .* at 16,6 377x502\n +is now .* at 11,6 ", done.stderr)


def test_the_tolerances_can_be_set():
    expected = ("decode", FRAMES, "--expected")
    boxgate(*expected, changed(lambda b, f: {"score": b["score"] + 9e-5, "x": b["x"] + 1}))
    boxgate(*expected, "expected.json", "--score-tolerance", "1e-5", status=1)
    boxgate(*expected, "expected.json", "--pixel-tolerance", "0", status=1)
    boxgate(*expected, changed(lambda b, f: {"h": b["h"] + 3}), status=1)
    boxgate(*expected, "expected.json", "--pixel-tolerance", "3")


def test_an_expected_file_from_python_has_floats_in_any_order():
    document = boxgate_json("decode", FRAMES)
    for frame in document["frames"]:
        frame["detections"] = [
            {**box, "class_id": float(box["class_id"]), "x": box["x"] + 0.5, "w": box["w"] + 0.5}
            for box in reversed(frame["detections"])
        ]
    document["frames"].reverse()
    boxgate("decode", FRAMES, "--expected", write_json("e.json", document))


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"class_id": 1.5}, "whole number"),
        ({"x": 1e30}, "out of range"),
        ({"score": "high"}, '"score" must be a number'),
    ],
)
def test_a_bad_expected_box_is_refused(change, cause):
    done = boxgate("decode", FRAMES, "--expected", changed(lambda b, f: change), status=2)
    assert "frame 'astronaut': detection 0" in done.stderr and cause in done.stderr


def test_an_expected_frame_that_the_fixture_lacks_is_refused():
    done = boxgate("decode", JOCKEY, "--expected", changed(lambda b, f: {}), status=2)
    assert "'astronaut', which the fixture lacks" in done.stderr


def test_a_providers_habit_is_shown_but_is_no_failure():
    assert boxgate("decode", FRAMES, *HABITS).stderr == ""
    done = boxgate("decode", FRAMES, *HABITS, env={"HABIT": "unclipped"})
    assert "boxes are not clipped" in done.stderr and "77 of 77 boxes (100%)" in done.stderr


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def png():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n"
        + header
        + chunk(b"IDAT", zlib.compress(b"\0\x80"))
        + chunk(b"IEND", b"")
    )


def test_the_drawing_has_each_box_over_a_blank_of_the_images_size():
    [frame] = boxgate_json("decode", JOCKEY, "--draw", "boxes.html")["frames"]
    page = Page("boxes.html")
    assert [svg["viewbox"] for svg in page.all("svg")] == ["0 0 640 426"]
    blank, *boxes = page.all("rect")
    assert blank["class"] == "blank" and not page.all("image")
    assert sorted(
        [int(box[key]) for key in ("x", "y", "width", "height")] for box in boxes
    ) == sorted([box[key] for key in "xywh"] for box in frame["detections"])
    assert "horse 0." in page.text and "Read as ssd-mobile-300-v1" in page.text


def test_the_photograph_is_embedded_from_beside_the_frame_or_from_a_folder():
    Path("frames").mkdir()
    Path("photos").mkdir()
    shutil.copy(JOCKEY, "frames")
    Path("frames/jockey.png").write_bytes(png())
    Path("photos/jockey.JPG").write_bytes(b"\xff\xd8\xff\xe0")

    boxgate("decode", "frames", "--draw", "boxes.html")
    [image] = Page("boxes.html").all("image")
    assert image["href"] == "data:image/png;base64," + base64.b64encode(png()).decode()
    boxgate("decode", "frames", "--draw", "boxes.html", "--pictures", "photos")
    assert Page("boxes.html").all("image")[0]["href"].startswith("data:image/jpeg;")

    Path("frames/jockey.png").write_text("<svg onload=alert(1)>")
    assert "neither" in boxgate("decode", "frames", "--draw", "other.html", status=2).stderr
    assert not Path("other.html").exists()
    done = boxgate("decode", "frames", "--draw", "other.html", "--pictures", "absent", status=2)
    assert "absent" in done.stderr


def test_names_in_the_drawing_stay_text():
    name = '"><script>a&b'
    shutil.copy(JOCKEY, f"{name}.npz")
    Path("labels.txt").write_text("".join(f"<img src=x{i}>\n" for i in range(91)))
    boxgate("decode", f"{name}.npz", "--labels", "labels.txt", "--draw", "boxes.html")
    page = Page("boxes.html")
    assert not page.all("script") and not page.all("img")
    assert name in page.text and "<img src=x1>" in page.text
