"""The examples of the manual: they compile cleanly, decode rightly, and refuse all else."""
import pytest
from harness import BUILD, FRAMES, SOURCE, boxgate, gate, run, write_baseline

EXAMPLES = SOURCE / "docs/examples"
MODELS = SOURCE / "tests/frames"
SSD, YOLOV8 = BUILD / "tools/libexample_provider.so", BUILD / "tools/libexample_yolov8.so"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", f"-I{SOURCE}/include"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("source", sorted(EXAMPLES.glob("*.c*")), ids=lambda path: path.name)
def test_each_compiles_without_a_warning_as_cxx17_and_as_its_own_language(compiler, source):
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
