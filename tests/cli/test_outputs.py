"""No output replaces an input, an archive or evidence."""
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import (
    FRAMES,
    PROVIDERS,
    SCENARIO,
    SOURCE,
    attempt_of,
    boxgate,
    gate,
    write_baseline,
    write_json,
)

SANITIZED = True


def every_file():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refusal(*words):
    before = every_file()
    said = boxgate(*words, status=2).stderr
    assert every_file() == before
    return " ".join(said.split())


@pytest.fixture
def attempt():
    write_baseline("profile", iterations=14)
    return attempt_of(gate("--results-dir", "b"))


@pytest.mark.parametrize("form", ["zip", "gztar", "tar", "xztar", "bztar"])
def test_a_report_replaces_no_archive(attempt, form):
    weeks = [shutil.make_archive(f"week{number}", form, "b") for number in (1, 2)]
    assert "an archive" in refusal("report", "-o", *weeks)
    assert "an input" in refusal("report", weeks[0], "-o", weeks[0])


def test_a_report_spoils_no_results(attempt):
    shutil.copytree("b", "other")
    os.symlink("b/runs", "link")
    for target in (
        "b/runs/000001.json",
        "b/runs/000002.json",
        "link/000002.json",
        "other/runs/000002.json",
        f"b/{SCENARIO}.json",
        f"other/{SCENARIO}.json",
        attempt / "samples.csv",
        attempt / "new.html",
    ):
        assert "part of the results" in refusal("report", "b", "-o", target)
    assert "holds results" in refusal("baseline", "b", "--force")

    Path("runs").mkdir()
    for target in ("b/report.html", "b/trace.json", "runs/report.html") * 2:
        boxgate("report", "b", "-o", target)
    boxgate("report", "b", "--format", "json", "-o", "b/trace.json")
    boxgate("verify", "b")


def outputs_of_decode():
    """By its help, so that a new output cannot be overlooked."""
    return re.findall(r"^  (--[a-z-]+)=FILE +Write", boxgate("decode", "--help").stdout, re.M)


def test_decode_replaces_nothing_that_it_reads(attempt):
    Path("frames").mkdir()
    shutil.copy(FRAMES / "pen.npz", "frames")
    shutil.copy(PROVIDERS / "right.so", ".")
    Path("frames/names.txt").write_text("".join(f"class {n}\n" for n in range(91)))
    write_json("frames/fixture.json", {"frames": ["pen.npz"], "labels": "names.txt"})
    os.link("frames/names.txt", "same.txt")

    assert {"--wire", "--draw"} <= set(outputs_of_decode())
    for flag in outputs_of_decode():
        decode = ("decode", "frames", "--provider", "right.so", flag)
        for target in ("frames/pen.npz", "frames/fixture.json", "same.txt", "right.so"):
            assert "an input" in refusal(*decode, target)
        assert "part of the results" in refusal(*decode, attempt / "samples.csv")

    shutil.copy(SOURCE / "docs/report.png", "frames/pen.png")
    assert "an input" in refusal("decode", "frames", "--draw", "frames/pen.png")
    shutil.copy(SOURCE / "tests/frames/ultraface/priors.npy", ".")
    assert "an array" in refusal("decode", "--wire", "priors.npy", "frames")
    assert "its own file" in refusal("decode", "frames", "--draw", "out", "--wire", "./out")
    for _ in range(2):
        boxgate("decode", "frames", "--draw", "frames/boxes.html", "--wire", "frames/boxes.bbox")


def test_a_glob_makes_no_output_of_a_raw_dump():
    for name in ("a.bin", "b.bin"):
        Path(name).write_bytes(name.encode() * 100)
    assert "another dump" in refusal("decode", "--wire", "a.bin", "b.bin")
    for _ in range(2):
        boxgate("decode", FRAMES / "pen.npz", "--wire", "boxes.bin")


@pytest.mark.parametrize("key", ["provider", "python"])
def test_a_fixture_is_data(key):
    shutil.copy(FRAMES / "pen.npz", ".")
    write_json("fixture.json", {"frames": ["pen.npz"], key: str(PROVIDERS / "right.so")})
    assert "a fixture is data" in refusal("decode", ".")
    write_baseline("profile", how={"fixture": "../.."})
    assert "a fixture is data" in gate(status=1)["run_meta"]["detail"]
