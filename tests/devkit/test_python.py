"""A provider in Python on a board."""
import shutil
from pathlib import Path

from boards import make_bundle
from harness import BUILD, SOURCE, boxgate, read_json

EXPORT = SOURCE / "tests/frames/yolov8n/exported/jockey_onnx.npz"


def test_its_modules_travel_and_the_interpreter_is_the_boards(launcher, tmp_path):
    launcher += ("--bundle", make_bundle(BUILD, tmp_path / "bundle"), "--")
    Path("perf/steps").mkdir(parents=True)
    shutil.copy(SOURCE / "docs/examples/post.py", "perf/steps/yolo.py")
    Path("perf/unused.py").touch()
    shutil.copy(BUILD / "lib/libboxgate.so", "perf/libdec.so")
    Path("perf/post.py").write_text(
        "from steps import yolo\nassert 'the board' in yolo.__file__\ndecode = yolo.decode\n"
        "import ctypes, pathlib\nctypes.CDLL(str(pathlib.Path(__file__).with_name('libdec.so')))\n"
    )
    work = ("--provider", "perf/post.py", "--python", "/usr/bin/python3", "--iou-threshold", "0.7")

    boxgate(*launcher, "decode", EXPORT, *work, "--coco", "results.json")
    assert len(read_json("results.json")) > 1
    few = ("--iterations=9", "--warmup=1", "--backend-p99-ms=60000", "--stage-p99-ms=60000")
    boxgate(*launcher, "baseline", "profile", "--fixture", EXPORT, *work, *few, "--runs=1")
    assert "PASS" in boxgate(*launcher, "run", "--profile-dir", "profile").stdout

    sent = {path.name for path in Path("the board/trees").rglob("*")}
    assert "yolo.py" in sent and not sent & {"unused.py", "python3"}
