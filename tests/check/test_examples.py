"""The examples of the manual: they compile cleanly, decode rightly, and refuse all else."""
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, FRAMES, SOURCE, boxgate, boxgate_json, gate, run, write_baseline

EXAMPLES = SOURCE / "docs/examples"
MODELS = SOURCE / "tests/frames"
SSD, YOLOV8 = BUILD / "tools/libexample_provider.so", BUILD / "tools/libexample_yolov8.so"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", f"-I{SOURCE}/include"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("source", sorted(EXAMPLES.glob("*.c*")), ids=lambda path: path.name)
def test_each_compiles_without_a_warning_as_cxx17_and_as_its_own_language(compiler, source):
    if source.name != "outputs.c":  # the shortest one, with C's own initialisers
        run(compiler, "-x", "c++", "-std=c++17", *STRICT, source)
    if source.suffix == ".c":
        run(compiler, "-std=c11", *STRICT, source)


@pytest.mark.parametrize(
    "provider, frames, options",
    [
        (SSD, FRAMES, "--storage hwc --dtype fp32"),
        (SSD, FRAMES, "--resize letterbox"),
        (YOLOV8, MODELS / "yolov8n", ""),
        (YOLOV8, MODELS / "yolov8n", "--storage chw --dtype fp32"),
        (YOLOV8, MODELS / "yolov8n/exported/jockey.npz", "--dtype fp32"),
        (YOLOV8, MODELS / "yolov8n/exported/jockey_onnx.npz", ""),
    ],
)
def test_each_provider_gives_the_references_boxes(provider, frames, options):
    write_baseline("profile", iterations=14)
    gate("--provider", provider, "--fixture", frames, "--warmup=0", *options.split())


@pytest.mark.parametrize(
    "provider, frames, options",
    [
        (SSD, MODELS / "yolov8n", ""),
        (SSD, MODELS / "yolox-nano", ""),
        (SSD, MODELS / "blazeface", "--recipe none"),
        (SSD, FRAMES, "--storage hwc --cell-align 16"),
        (SSD, FRAMES, "--storage cblock --tile 4x4x16"),
        (SSD, FRAMES, "--dtype bf16"),
        (SSD, FRAMES, "--nms any_class"),
        (SSD, FRAMES, "--classes 5"),
        (YOLOV8, FRAMES, ""),
        (YOLOV8, MODELS / "yolov5n", "--recipe yolov5"),
        (YOLOV8, MODELS / "blazeface", "--recipe none"),
        (YOLOV8, MODELS / "yolov8n", "--storage cblock"),
        (YOLOV8, MODELS / "yolov8n", "--selection all_classes"),
    ],
)
def test_each_provider_refuses_what_it_cannot_decode(provider, frames, options):
    refusal = boxgate("decode", frames, "--provider", provider, *options.split(), status=2).stderr
    assert "the provider refused this work: it needs" in refusal


RUNTIME = """
#include <boxgate/boxgate.h>
__asm__(".section .rodata\\n" {files} ".text");
const bg_array *infer(uint32_t *count) {{
    {declarations}
    static const bg_array outputs[] = {{{outputs}}};
    *count = sizeof outputs / sizeof *outputs;
    return outputs;
}}
"""


def run_on_outputs(arrays, quantisation=(), status=0):
    """Links outputs.c with a runtime whose outputs are these arrays, unnamed and read-only."""
    files, declarations, outputs = "", "", ""
    for i, array in enumerate(arrays):
        Path(f"{i}.bin").write_bytes(array.tobytes())
        files += f'"data{i}: .incbin \\"{i}.bin\\"\\n" '
        declarations += f"extern const char data{i}[];"
        outputs += f"{{.data = data{i}, .size = {array.nbytes}, .axes = {array.ndim},"
        outputs += f".shape = {{{str(array.shape)[1:-1]}}}, .dtype = BG_FP32,"
        if quantisation:
            declarations += f"static const float scale{i} = {quantisation[i][0]};"
            declarations += f"static const int32_t zero{i} = {quantisation[i][1]};"
            outputs += f".dtype = BG_INT8, .scales = &scale{i}, .zero_points = &zero{i},"
            outputs += ".scale_count = 1"
        outputs += "},"

    source = RUNTIME.format(files=files, declarations=declarations, outputs=outputs)
    Path("runtime.c").write_text(source)
    library = [f"-I{SOURCE}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lboxgate"]
    run("cc", EXAMPLES / "outputs.c", "runtime.c", *library, "-o", "outputs")
    return run("./outputs", status=status)


def lines_of(path):
    [frame] = boxgate_json("decode", path)["frames"]
    return "".join("{class_id} {x} {y} {w} {h}\n".format(**box) for box in frame["detections"])


def test_under_forty_lines_decode_an_export_and_heads_from_their_shapes():
    assert len((EXAMPLES / "outputs.c").read_text().splitlines()) < 40
    path = MODELS / "yolov8n/exported/jockey_onnx.npz"
    assert run_on_outputs([np.float32(np.load(path)["output"])]).stdout == lines_of(path) != ""

    saved = np.load(path := MODELS / "yolov8n/jockey.npz")
    heads = [(kind, level) for level in (2, 0, 1) for kind in ("conf", "loc")]
    arrays = [saved[f"{kind}{level}"].transpose(2, 0, 1)[None] for kind, level in heads]
    codes = [(float(saved[f"{k}_scale"][i]), saved[f"{k}_zero_point"][i]) for k, i in heads]
    assert run_on_outputs(arrays, codes).stdout == lines_of(path) != ""

    misshapen = [array.reshape(1, *array.shape[2:], -1) for array in arrays]
    assert "as_given=True" in run_on_outputs(misshapen, codes, status=1).stderr
