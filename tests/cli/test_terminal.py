"""Help, suggestions, and names on their way to the terminal."""
import re
import shutil
from pathlib import Path

import pytest
from harness import BOXGATE, FRAMES, SOURCE, boxgate, run, start, write_baseline

SANITIZED = True


def commands():
    return re.findall(r"^  (\w+) ", boxgate("--help").stdout, re.M)


def test_help_is_grouped_and_leaves_neats_flags_to_help_all():
    usual, everything = (boxgate("run", flag).stdout for flag in ("--help", "--help-all"))
    groups = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", everything, re.M))
    assert "--warmup" in groups["The work that is measured"]
    assert "--top-k" in groups["Which boxes are kept"]
    for flag in ("--repo-root", "--prebuilt-tests-dir", "--suite"):
        assert flag in groups["As in Neat's runner"] and flag not in usual
    assert everything.startswith(usual) and "--help-all" in usual


def test_commands_are_grouped_by_job_under_what_boxgate_is_for():
    text = boxgate("--help").stdout
    assert "YOLO" in text.split("\n\n")[1] and "pipeline" in text.split("\n\n")[1]
    jobs = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.M))
    assert re.findall(r"^  (\w+)", jobs["Read the results"], re.M) == ["report", "verify"]
    assert sorted(commands()) == sorted(path.stem[4:] for path in SOURCE.glob("src/cli/cmd_*.c"))


def test_the_manual_page_has_every_command_and_option_as_the_help_does():
    page = SOURCE / "docs/man/boxgate.1.scd"
    shutil.copy(page, "fresh.scd")
    run(SOURCE / "tools/manual_page.py", BOXGATE, "fresh.scd")
    assert page.read_text() == Path("fresh.scd").read_text(), "run tools/manual_page.py"

    for name in commands():
        flags = re.findall(r"^  (?:-., )?(--[\w-]+)", boxgate(name, "--help-all").stdout, re.M)
        assert f"## boxgate {name} " in page.read_text()
        assert [flag for flag in flags if f"{flag}*" not in page.read_text()] == []


def test_help_fits_80_columns():
    pages = [boxgate("--help").stdout, *(boxgate(name, "--help-all").stdout for name in commands())]
    lines = [line for page in pages for line in page.splitlines()]
    assert [line for line in lines if len(line) > 80 and not line.startswith("  boxgate ")] == []


def test_help_takes_a_command():
    assert boxgate("help", "run").stdout == boxgate("run", "-h").stdout
    assert boxgate("help", "help").stdout == boxgate("--help").stdout


@pytest.mark.parametrize(
    "line, meant",
    [
        ("rnu", "run"),
        ("verfy", "verify"),
        ("help reprot", "report"),
        ("version", "--version"),
        ("run --profil host", "--profile"),
        ("run --top-k 5 --results_dir=x", "--results-dir"),
        ("run --iter 5", "--iterations"),
        ("run -profile host", "--profile"),
        ("report x --fromat html", "--format"),
    ],
)
def test_a_mistyped_word_gets_a_suggestion(line, meant):
    assert f"did you mean {meant}?" in boxgate(*line.split(), status=2).stderr


@pytest.mark.parametrize("line", ["launch", "run --colour", "verify --top-k 3", "x" * 100])
def test_nothing_is_suggested_where_nothing_is_close(line):
    assert "did you mean" not in boxgate(*line.split(), status=2).stderr


def test_control_characters_in_names_are_shown_escaped():
    name, shown = "a\nPASS\x1b[2J\u009b31m é", r"a\nPASS\x1b[2J\u009b31m é"
    assert shown in boxgate("verify", name, status=2).stderr

    shutil.copy(FRAMES / "pen.npz", f"{name}.npz")
    assert shown in boxgate("decode", f"{name}.npz").stdout

    write_baseline("profile", iterations=20, backend_ms=1e-6)
    failed = boxgate("run", "--profile-dir", "profile", "--fixture", f"{name}.npz", status=1)
    assert not re.search("[\x1b\u009b]|^PASS", failed.stdout, re.M)


def test_bytes_that_are_not_utf8_are_shown_escaped():
    assert r"a\x9b\xff" in boxgate("a\udc9b\udcff", status=2).stderr


def test_headroom_shows_each_step_as_it_ends():
    # At this rate a step of streams takes seconds, so the search is far from over.
    with start("bench", "--headroom", "--rate", "0.1") as search:
        lines = [search.stdout.readline() for _ in range(4)]
        running = search.poll() is None
        search.kill()
    assert running and lines[0].startswith("Headroom") and "16 candidates" in lines[3]
