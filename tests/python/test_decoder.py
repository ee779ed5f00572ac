"""boxgate.Decoder: its keywords, its inputs, its plans and its results."""
import copy
import gc
import pickle
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import boxgate
import numpy as np
import pytest
from harness import BUILD, SOURCE, run

MODELS = SOURCE / "tests/frames"
SIZE = (1920, 1080)


def frame(model="yolov8n", name="jockey"):
    return dict(np.load(MODELS / model / f"{name}.npz"))


@pytest.fixture
def export():
    return frame(name="exported/jockey_onnx")["output"].astype(np.float32)


def rows(found):
    return np.column_stack([found.boxes, found.scores, found.classes, found.anchors]).tolist()


class Tensor:
    """What a framework's tensor shows: no buffer, but a device and a way to NumPy."""

    def __init__(self, array, device=1):
        self.array, self.kind, self.device = array, device, f"cuda:{device}"

    def __dlpack_device__(self):
        return self.kind, 0

    def __array__(self, dtype=None, copy=None):
        return self.array


def test_the_example_runs():
    example = (SOURCE / "docs/examples/decode.py", SOURCE / "fixtures/yolov8n/jockey.npz")
    lines = run(sys.executable, *example, env={"PYTHONPATH": str(BUILD / "python")}).stdout
    assert lines.startswith("Read as yolov8") and "class 17, score 0." in lines


def test_the_readme_shows_the_example_and_what_it_prints():
    frame, example = "fixtures/yolov8n/jockey.npz", SOURCE / "docs/examples/decode.py"
    code = "import boxgate" + example.read_text().partition("import boxgate")[2]
    code = code.replace("sys.argv[1]", f'"{frame}"')
    env = {"PYTHONPATH": str(BUILD / "python")}
    printed = run(sys.executable, "-c", code, cwd=SOURCE, env=env).stdout
    assert f"```python\n{code}```\n\n```\n{printed}```" in (SOURCE / "README.md").read_text()


def test_a_result(export):
    found = boxgate.Decoder(score_threshold=0.25)([export], image_size=SIZE)
    assert len(found) > 1 and found.boxes.shape == (len(found), 4)
    assert found.boxes.dtype == found.scores.dtype == np.float32
    assert (found.boxes != found.boxes.round()).any()
    assert (export[0, 4 + found.classes, found.anchors] == found.scores).all()
    assert found.keypoints is found.rotated is found.masks is None
    with pytest.raises(ValueError, match="no masks"):
        found.dense_masks()


@pytest.mark.parametrize("model", ["yolov8n", "yolov8n-seg", "yolov8n-pose"])
def test_an_empty_result_has_every_shape(model):
    found = boxgate.Decoder(score_threshold=1)(frame(model, "soccer"), SIZE)
    assert len(found) == 0 and found.boxes.shape == (0, 4) and found.classes.shape == (0,)
    assert "seg" not in model or (found.masks, found.dense_masks().shape) == ([], (0, 1080, 1920))
    assert "pose" not in model or found.keypoints.shape == (0, 17, 3)


def test_a_result_owns_its_arrays_and_the_inputs_are_let_go():
    decoder, arrays = boxgate.Decoder(), frame("yolov8n-seg", "soccer")
    found, alive = decoder(arrays), weakref.ref(arrays["proto"])
    before = copy.deepcopy(found)
    decoder(arrays, SIZE)
    del decoder, arrays
    assert alive() is None
    assert rows(found) == rows(before) and (found.dense_masks() == before.dense_masks()).all()
    found.boxes += 1


@pytest.mark.parametrize(
    "form",
    [
        lambda array: array,
        lambda array: (array,),
        lambda array: {"output0": array, "image_size": (1, 1)},
        lambda array: {object(): array},
        lambda array: [array[0]],
        lambda array: [memoryview(array)],
        lambda array: [Tensor(array)],
        lambda array: [np.asfortranarray(array)],
        lambda array: [np.repeat(array, 2, 2)[..., ::2]],
        lambda array: [array.astype(">f4")],
        lambda array: [array.astype(np.float16)],
        lambda array: [array.astype(np.float64)],
        lambda array: [np.frombuffer(b"." + array.tobytes(), "f4", offset=1).reshape(array.shape)],
    ],
)
def test_every_form_of_one_output_gives_one_result(export, form):
    assert rows(boxgate.Decoder()(form(export), SIZE)) == rows(boxgate.Decoder()([export], SIZE))


def test_bfloat16(export):
    upper = (export.view(np.uint32) >> 16).astype(np.uint16)
    rounded = (upper.astype(np.uint32) << 16).view(np.float32)
    decoder = boxgate.Decoder()
    assert rows(decoder([upper.view("V2")], SIZE)) == rows(decoder([rounded], SIZE))


@pytest.mark.parametrize(
    "outputs, error, said",
    [
        (None, TypeError, "output 0 is a NoneType"),
        ("frame.npz", TypeError, "is a str"),
        ([], ValueError, "there are 0 outputs"),
        ([np.zeros(1)] * 5000, ValueError, "there are 5000 outputs"),
        ({"out": np.zeros((1, 84, 8400), complex)}, TypeError, "'out' holds complex128"),
        ([np.zeros((1, 84, 8400), bool)], TypeError, "holds bool"),
        ([np.zeros((1, 84, 8400), object)], TypeError, "holds object"),
        ([np.zeros((1, 84, 8400), np.longdouble)], TypeError, "holds float128"),
        ([np.zeros(3, "f4,f4")], TypeError, "give an array of integers or floats"),
        ([[[1], [1, 2]]], TypeError, "cannot be read as an array"),
        ([Tensor(None, device=2)], TypeError, "is on cuda:2; copy it to the CPU"),
        ([np.zeros((1,) * 9)], ValueError, "at most 8 axes"),
        ([np.zeros((1, 3, 7), np.float32)], ValueError, r"\(1, 3, 7\)"),
        ([np.zeros((0, 84, 8400), np.float32)], ValueError, "."),
        ([np.zeros((1, 84, 8400), np.int8)], ValueError, "scale"),
        ([np.full((1, 84, 8400), np.nan, np.float32)], ValueError, "NaN"),
        ({"\ud800": np.zeros(1)}, UnicodeError, "surrogate"),
    ],
)
def test_bad_outputs_are_refused_and_the_decoder_goes_on(export, outputs, error, said):
    decoder = boxgate.Decoder()
    with pytest.raises(error, match=said):
        decoder(outputs, SIZE)
    assert len(decoder([export], SIZE)) > 0


def test_arrays_of_any_shape_and_type_never_crash():
    random = np.random.default_rng(25)
    sides = [0, 1, 1, 1, 2, 3, 4, 6, 8, 16, 20, 32, 64, 84, 85, 525, 2100]
    names = ["loc0", "conf0", "loc_scale", "conf_zero_point", "anchors", "priors", "pad", "proto"]
    names += ["image_size", "input_size", "resize_factor", "output", "output_scale", ""]
    decoder, refused = boxgate.Decoder(), 0
    for _ in range(2000):
        arrays = {}
        for name in random.choice(names, random.integers(1, 5)).tolist():
            shape, dtype = random.choice(sides, random.integers(4)), random.choice(list("bBhiefd"))
            if shape.prod() < 200000:
                size = int(shape.prod()) * np.dtype(dtype).itemsize
                arrays[name] = np.frombuffer(random.bytes(size), dtype).reshape(shape)
        try:
            decoder(arrays, index=0)
        except ValueError:
            refused += 1
    assert refused > 1500


@pytest.mark.parametrize("size", [(1080, 1920, 3), (0, 5), (-1, 5), (1.5, 2), 640, (2**40, 1)])
def test_a_bad_image_size_is_refused(export, size):
    with pytest.raises(ValueError, match=r"image_size is \(width, height\)"):
        boxgate.Decoder()([export], size)


@pytest.mark.parametrize(
    "keywords, error, said",
    [
        ({"treshold": 0.5}, TypeError, "unexpected keyword argument 'treshold'"),
        ({"iterations": 5}, TypeError, "unexpected keyword argument"),
        ({"dtype": "int8"}, TypeError, "of the command alone"),
        ({"labels": "names.txt"}, TypeError, "of the command alone"),
        ({"score_threshold": 25}, ValueError, "score_threshold: '25' is not a number from 0 to 1"),
        ({"top_k": 2.5}, ValueError, "not a whole number"),
        ({"nms": False}, ValueError, r"per_class\|any_class\|none"),
        ({"input_size": 640}, ValueError, "input_size: '640' does not have the form WxH"),
        ({"priors": [1, 2, 3]}, ValueError, "priors has the shape"),
        ({"recipe": "none"}, ValueError, "a decoder of your own"),
        ({"masks_at": "input"}, ValueError, "masks_at"),
    ],
)
def test_bad_keywords_are_refused_at_once(keywords, error, said):
    with pytest.raises(error, match=said):
        boxgate.Decoder(**keywords)


def test_a_wrong_reading_is_refused_every_time_and_in_pythons_words():
    arrays = frame("yolov5n")
    with pytest.raises(ValueError, match="recipe=") as refusal:
        boxgate.Decoder(recipe="nanodet")(arrays)
    assert "--" not in str(refusal.value)

    decoder = boxgate.Decoder(recipe="yolov8", box_order="yxhw")
    for _ in range(30):
        with pytest.raises(ValueError, match="box_order="):
            decoder(frame())
    assert len(boxgate.Decoder(box_order="yxhw", as_given=True)(frame())) > 0


def test_a_wrong_reading_is_found_after_any_number_of_empty_frames():
    decoder = boxgate.Decoder(recipe="yolov8", box_order="yxhw")
    empty = frame()
    for level in range(3):
        empty[f"loc{level}"][:] = 0
        empty[f"conf{level}"][:] = -100
    for level in range(3):  # even gravel has faint boxes that show a wrong order
        empty[f"conf{level}"][:] = -128
    for _ in range(1000):
        assert len(decoder(empty)) == 0
    with pytest.raises(ValueError, match="box_order"):
        decoder(frame())


def test_it_plans_again_when_shapes_or_scales_change(export):
    decoder = boxgate.Decoder()
    assert decoder.reading is None
    rescaled = frame()
    inputs = [frame(), [export], frame("yolox-nano"), rescaled]
    for outputs in inputs * 2:
        fresh = boxgate.Decoder()
        assert rows(decoder(outputs, SIZE)) == rows(fresh(outputs, SIZE))
        assert decoder.reading == fresh.reading
        rescaled["conf_scale"] *= np.float32(1.01)


def test_a_batch_is_decoded_a_frame_at_a_time(export):
    batch, decoder = np.concatenate([export, export * np.float32(0.9)]), boxgate.Decoder()
    with pytest.raises(ValueError, match="a batch of 2 frames; choose one with index="):
        decoder([batch], SIZE)
    with pytest.raises(IndexError):
        decoder([batch], SIZE, index=2)
    assert rows(decoder([batch], SIZE, index=0)) == rows(decoder([export], SIZE))
    assert rows(decoder([batch], SIZE, index=1)) != rows(decoder([export], SIZE))


def test_a_decoder_can_be_sent_to_another_process(export):
    decoder = boxgate.Decoder(top_k=2, image_size=SIZE)
    assert rows(pickle.loads(pickle.dumps(decoder))([export])) == rows(decoder([export], SIZE))


def test_threads_that_share_a_decoder_agree():
    inputs = [frame(), frame(name="soccer"), frame("yolov8n-seg", "soccer")]

    def summary(decoder, index):
        found = decoder(inputs[index % 3], (320 + index % 2, 240))
        return rows(found), found.masks and found.dense_masks().tobytes()

    keywords = {"score_threshold": 0.01, "top_k": 20}
    right = [summary(boxgate.Decoder(**keywords), index) for index in range(6)]
    shared = boxgate.Decoder(**keywords)
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda i: summary(shared, i) == right[i % 6], range(3000)))


def test_other_threads_run_while_it_decodes(export):
    decoder, ran = boxgate.Decoder(), threading.Event()
    decoder([export])
    other = threading.Timer(0.01, ran.set)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only letting go of the lock gives the other a turn
    try:
        other.start()
        assert any(decoder([export]) and ran.is_set() for _ in range(500000))
    finally:
        sys.setswitchinterval(interval)


def test_100000_calls_leak_nothing(export):
    def resident_kb():
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4

    decoder, heads, masks = boxgate.Decoder(), frame(), frame("yolov8n-seg", "soccer")

    def work(rounds):
        for _ in range(rounds):
            for _ in range(90):
                decoder(heads)
            for _ in range(8):
                assert decoder(masks, (64, 48)).masks
            decoder([Tensor(export)])
            with pytest.raises(TypeError):
                decoder([export, None])
        for _ in range(rounds // 20):
            boxgate.Decoder(recipe="yolov8")(heads)

    work(100)
    before = resident_kb(), sys.getallocatedblocks(), sys.getrefcount(export)
    work(1000)
    assert resident_kb() - before[0] < 1000  # 10 bytes a call
    assert sys.getallocatedblocks() - before[1] < 500 and sys.getrefcount(export) == before[2]


def test_the_types_hold_for_a_user():
    example = SOURCE / "docs/examples/decode.py"
    Path("wrong.py").write_text("import boxgate\nboxgate.Decoder(top_k='5')([]).keypoints[0]\n")
    said = run(
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--follow-imports=silent",
        example,
        "wrong.py",
        env={"PYTHONPATH": str(BUILD / "python")},
        status=1,
    ).stdout
    assert [line[:11] for line in said.splitlines()[:-1]] == ["wrong.py:2:"] * 2
