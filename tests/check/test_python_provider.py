"""A Python file as the provider."""
import os
import re
import shutil
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from harness import (
    BUILD,
    FRAMES,
    SOURCE,
    attempt_of,
    boxgate,
    boxgate_json,
    gate,
    run,
    write_baseline,
    write_program,
)

MODELS = SOURCE / "tests/frames"
EXPORT = MODELS / "yolov8n/exported/jockey_onnx.npz"
PYTHON = "/usr/bin/python3"
POST = ("--provider", "post.py", "--python", PYTHON)
RULES = ("--score-threshold", "0.25", "--iou-threshold", "0.7", "--top-k", "300")
ONE_BOX = "[[10.25, 20, 30, 40.75]], [0.5], [3]"


@pytest.fixture
def example():
    shutil.copy(SOURCE / "docs/examples/post.py", ".")
    return ("--fixture", EXPORT, *POST, *RULES)


def provider(body, top=""):
    Path("post.py").write_text(
        f"import numpy as np\n{top}\ndef decode(arrays, size):\n    {body}\n"
    )


def decode(*options, frames=MODELS / "blazeface/camera.npz", **keywords):
    return boxgate("decode", frames, *POST, *options, **keywords)


def test_the_example_gives_boxgates_boxes(example):
    done = boxgate("decode", *example[1:])
    assert not done.stderr and "person" in done.stdout
    theirs, own = (
        [box["box"] for box in boxgate_json("decode", *words)["frames"][0]["detections"]]
        for words in (example[1:], (EXPORT, *RULES))
    )
    assert np.abs(np.subtract(theirs, own)).max() < 1e-3


def test_it_is_recorded_gated_compared_diagnosed_and_benched(example):
    few = ("--iterations", "20", "--warmup", "2")
    limits = ("--backend-p99-ms", "60000", "--stage-p99-ms", "60000")
    boxgate("baseline", "profile", *example, *few, *limits, "--runs", "1")
    result = gate()
    assert result["run_meta"]["measured"]["kernel"].startswith("Python 3.")
    boxgate("diagnose", result["scenario_id"], "--profile-dir", "profile")
    boxgate("bench", *example, *few)

    write_baseline("plain", iterations=20)
    sides = ("--a", "", "--b", " ".join(POST), "--pairs", "6", "--warmup", "2")
    line = ("compare", "--profile-dir", "plain", "--fixture", EXPORT, *RULES, *sides)
    assert "slower" in boxgate(*line, status=1).stdout.lower()


@pytest.mark.parametrize(
    "frame", [FRAMES / "pen.npz", EXPORT, MODELS / "blazeface/camera.npz"], ids=lambda p: p.stem
)
def test_arrays_are_what_np_load_gives_and_cannot_be_changed(frame):
    provider(
        f"""saved = np.load("{frame}")
    assert sorted(arrays.files) == sorted(saved.files) and size == tuple(saved["image_size"])
    for name in saved.files:
        array = arrays.pop(name)
        assert array.dtype == saved[name].dtype and np.array_equal(array, saved[name])
        assert not array.flags.writeable and not array.flags.owndata
    assert gc.isenabled()
    return {ONE_BOX}""",
        "import gc",
    )
    decode("--as-given", frames=frame)


def test_each_frame_arrives_with_its_own_values_on_any_thread():
    provider("return [[0, 0, 9, 9]], [abs(int(arrays['conf0'].sum())) % 997 / 997], [1]")
    Path("right.json").write_text(decode("--json", "--as-given", frames=FRAMES).stdout)
    assert len(set(re.findall('"score": .*', Path("right.json").read_text()))) > 10
    write_baseline("profile", iterations=60)
    gate(*POST, "--expected", "right.json", "--streams", "3", "--dispatch", "queued")


def test_what_it_prints_stays_out_of_the_results():
    provider(f"print('decoding'); os.write(1, b'raw'); return {ONE_BOX}", "import os; print('hi')")
    done = decode("--json")
    assert done.stdout.startswith("{") and done.stderr == "hi\ndecoding\nraw"


@pytest.mark.parametrize("nothing", ["[], [], []", "np.empty((0, 4)), np.empty(0), np.empty(0)"])
def test_no_boxes(nothing):
    provider(f"return {nothing}")
    assert "0 detections" in decode().stdout
    provider(f"return {nothing}, []")
    for model in ("seg", "pose", "obb"):
        assert "0 detections" in decode("--as-given", frames=MODELS / f"yolov8n-{model}").stdout


@pytest.mark.parametrize(
    "body, said",
    [
        ("return arrays['output']", "KeyError: 'output'"),
        ("arrays['loc0'][0] = 0", "read-only"),
        ("raise SystemExit(0)", "SystemExit: 0"),
        ("raise OSError('é' * 5000)", "ééé"),
        ("pass", "it returned NoneType; return boxes, scores, classes"),
        ("return np.zeros((3, 6))", "it returned ndarray"),
        ("return [[1, 2, 3, 4]], [0.5]", "it returned a tuple of 2"),
        ("return [1, 2, 3, 4], [0.5], [1]", "boxes has the shape (4,), where (N, 4) is due"),
        ("return np.ones((2, 4)), [0.5], [1, 1]", "scores has the shape (1,), where (2,) is due"),
        ("return [[1, 2, 3, 4]], [0.5], ['cat']", "classes holds <U3"),
        ("return np.ones((25, 4)), np.ones(25), np.ones(25)", "25 boxes, and top-K is 24"),
    ],
)
def test_an_exception_or_a_wrong_value_fails_with_a_traceback(body, said):
    provider(body)
    done = decode(status=2)
    assert "frame 'camera'" in done.stderr and said in done.stderr and not done.stdout
    assert re.search(r'File ".*/post.py", line [34], in decode', done.stderr)
    assert "<boxgate>" not in done.stderr


@pytest.mark.parametrize("row", ["np.nan, 1, 1", "1e30, 1, 1", "1, np.inf, 1", "1, 1, 0.5"])
def test_a_value_that_no_box_can_have_is_refused(row):
    provider(f"x, score, kind = {row}; return [[x, 0, 9, 9]], [score], [kind]")
    assert "must be finite, and the class a whole number" in decode(status=2).stderr


@pytest.mark.parametrize(
    "source, code, said",
    [
        ("import no_such_module", "HARNESS_SCHEMA_INVALID", "ModuleNotFoundError"),
        ("def decode(:", "HARNESS_SCHEMA_INVALID", "SyntaxError"),
        ("def other(): pass", "HARNESS_SCHEMA_INVALID", "does not define decode"),
        ("def decode(a, s): 1 / 0", "HARNESS_COMPONENT_UNRELIABLE", "line 1, in decode"),
        (f"def decode(a, s): return {ONE_BOX}", "HARNESS_COMPONENT_UNRELIABLE", "wrong output"),
    ],
)
def test_the_gate_says_why_it_failed(source, code, said):
    Path("post.py").write_text(source)
    result = gate(*POST, status=1)
    assert result["reason_code"] == code
    assert said in (attempt_of(result) / "stderr.log").read_text()
    assert said in boxgate("run", "--profile-dir", "profile", *POST, status=1).stdout


def test_the_modules_beside_it_are_part_of_the_subject():
    sources = {
        "first.py": "import os, second as other\nLIBRARY = HERE / \"build/libnms.so\"",
        "build/libnms.so": "",
        "second.py": "def late():\n    from package.inner import x",
        "package/__init__.py": "",
        "package/inner.py": "import importlib\nimportlib.import_module('third')",
        "third.py": "import ctypes\nctypes.CDLL(f'{HERE}/libdec.so.2')",
        "libdec.so.2": "",
        "unused.py": "",
    }
    for name, text in sources.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text + "\n")
    Path("post.py").write_text("import first\nraise ImportError\n")

    def subject():
        return gate(*POST, status=1)["run_meta"]["digests"]

    before = subject()
    for name in sources:
        Path(name).write_text(sources[name] + "\n# changed\n")
        before, earlier = subject(), before
        assert (before == earlier) == (name == "unused.py"), name
    assert not list(Path().rglob("__pycache__"))


def test_the_default_is_the_python3_on_the_path_with_its_virtual_environment():
    run(PYTHON, "-m", "venv", "--without-pip", "--system-site-packages", "venv")
    [packages] = Path("venv").glob("lib/*/site-packages")
    (packages / "installed.py").write_text(f"RESULT = {ONE_BOX}")
    provider("return installed.RESULT", "import installed")
    assert "No module named 'installed'" in decode(status=2).stderr

    path = {"PATH": f"{os.getcwd()}/venv/bin:{os.environ['PATH']}"}
    boxgate("decode", MODELS / "blazeface", "--provider", "post.py", env=path)
    few = ("--iterations=9", "--runs=1", "--backend-p99-ms=60000", "--stage-p99-ms=60000")
    work = ("--fixture", MODELS / "blazeface", *POST, "--python", "venv/bin/python")
    boxgate("baseline", "profile", *work, *few)
    gate()


@pytest.mark.parametrize(
    "python, said", [("missing", "no such program"), ("./other", "does not answer as Python")]
)
def test_an_interpreter_that_is_none_is_refused(python, said):
    provider(f"return {ONE_BOX}")
    write_program("other", "exit 0")
    assert said in decode("--python", python, status=2).stderr


@pytest.mark.parametrize("is_usable", [True, False])
def test_an_environments_own_copy_of_a_library_is_the_one_in_use_unless_too_old(is_usable):
    """As conda's, whose cv2 cannot be imported beside the system's GLib."""
    system = Path(sysconfig.get_config_var("LIBDIR"))
    own = Path("environment/lib").resolve()
    own.mkdir(parents=True)
    for path in (*Path("/usr/lib").glob("python3*"), *system.glob("libpython3*.so.1.0")):
        (own / path.name).symlink_to(path)
    python = own.parent / "bin/python3"
    python.parent.mkdir()
    shutil.copy(PYTHON, python)

    if is_usable:
        shutil.copy(system / "libglib-2.0.so.0", own)
    else:
        empty = ("-shared", "-xc", "/dev/null", "-Wl,-soname,libglib-2.0.so.0")
        run("cc", *empty, "-o", own / "libglib-2.0.so.0")
    provider(
        f"""assert ("{own}/libglib" in open("/proc/self/maps").read()) == {is_usable}
    assert "LD_PRELOAD" not in os.environ
    return {ONE_BOX}""",
        "import os",
    )
    Path("right.json").write_text(
        decode("--python", python, "--json", "--as-given", frames=FRAMES).stdout
    )
    write_baseline("profile", iterations=14)
    gate(*POST, "--python", python, "--expected", "right.json")


@pytest.mark.parametrize("recipe", ["yolov8-seg", "yolov8-pose", "yolov8-obb"])
def test_a_result_of_the_package_is_gated_with_its_masks_keypoints_or_angles(recipe):
    top = f"""import sys; sys.path.append("{BUILD}/python"); import boxgate
decoder = boxgate.Decoder(masks_at="prototype")"""
    frames = MODELS / recipe.replace("-", "n-")
    work = (*POST, "--recipe", recipe, "--fixture", frames, "--warmup", "0")
    write_baseline("profile", iterations=4)
    provider("return decoder(arrays, size)", top)
    gate(*work)

    parts = "found = decoder(arrays, size); return found.boxes, found.scores, found.classes"
    provider(parts, top)
    assert "it returned a tuple of 3" in boxgate("decode", frames, *POST, status=2).stderr
    wrong = {
        "seg": "~found.dense_masks()",
        "ose": "found.keypoints + 3",
        "obb": "found.rotated + 3",
    }
    provider(f"{parts}, {wrong[recipe[-3:]]}", top)
    assert gate(*work, status=1)["reason_code"] == "HARNESS_COMPONENT_UNRELIABLE"


def test_what_it_cannot_be_given_is_refused():
    provider(f"return {ONE_BOX}")
    assert "drop --dtype" in decode("--dtype", "fp32", frames=EXPORT, status=2).stderr
    assert "give a fixture" in boxgate("bench", *POST, "--density", "0.01", status=2).stderr
    np.savez("batch.npz", output=np.load(EXPORT)["output"].repeat(2, 0))
    assert "this is a batch" in decode(frames="batch.npz", status=2).stderr


@pytest.mark.parametrize("recipe", [(), ("--recipe", "none", "--image-size", "640x640")])
def test_a_cache_shows_on_a_single_frame(recipe):
    provider(
        "key = b''.join(array.tobytes() for array in arrays.values())\n"
        "    time.sleep(0 if key in seen else 0.3)\n"
        "    seen.add(key)\n"
        f"    return {ONE_BOX}",
        top="import time\nseen = set()",
    )
    work = ("--fixture", MODELS / "blazeface/camera.npz", *POST, *recipe, "--iterations", "14")
    limits = ("--backend-p99-ms", "200", "--stage-p99-ms", "60000")
    boxgate("baseline", "profile", *work, *limits, "--as-given", "--runs", "1")
    assert "remember" in gate(status=1)["run_meta"]["detail"]
