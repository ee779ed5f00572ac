"""The command that is advised after a board's failure works where `devkit` is typed."""
import shlex
import shutil
from pathlib import Path

import pytest
from harness import PROVIDERS, boxgate, boxgate_json, payload, prints, write_baseline, write_script

SANITIZED = True


@pytest.mark.parametrize("is_reachable, status", [(True, 1), (False, 255)])
def test_it_names_the_launchers_profile_and_clears_the_failure(flags, is_reachable, status):
    write_script("exit 1", folder="my profile")
    Path("no_way").write_text("ProxyCommand false\n")
    way = flags if is_reachable else ("--ssh-config", "no_way")
    boxgate("devkit", "board", *way, "--", "run", "--profile-dir", "my profile", status=status)
    [failed] = boxgate_json("verify", "boxgate-results", status=1)["scenarios"]

    write_script(prints(payload()), folder="my profile")
    words = shlex.split(failed["next_step"].split("`")[1])
    assert words[: 4 + len(way)] == ["boxgate", "devkit", "board", *map(str, way), "--"]
    Path("no_way").write_text(flags[1].read_text())
    boxgate(*words[1:3], *(() if is_reachable else flags[2:]), *words[3:])
    boxgate("verify", "boxgate-results")


@pytest.mark.parametrize("what", [("--profile-dir", "my profile"), ("--from", "boxgate-results")])
def test_a_diagnosis_advises_a_bench_that_runs_from_the_launcher(flags, what):
    shutil.copy(PROVIDERS / "working.so", ".")
    how = {"provider": "../../working.so", "warmup": 1}
    write_baseline("my profile", iterations=14, backend_ms=0.1, how=how)
    board = ("devkit", "board", *flags, "--")
    boxgate(*board, "run", "--profile-dir", "my profile", status=1)
    found = boxgate_json(*board, "diagnose", *what, status=1)

    words = shlex.split(found["next_step"].split("`")[1])
    assert words[: len(board) + 2] == ["boxgate", *map(str, board), "bench"]
    assert "test-working" in boxgate(*words[1:]).stdout


def test_what_a_baseline_and_then_its_failure_print_runs_as_printed(launcher):
    def advised(said, after):
        words = shlex.split(said.split(after)[1].splitlines()[0])
        assert words[: len(launcher) + 2] == ["boxgate", *map(str, launcher), "--"]
        return words[1:]

    limits = ("--backend-p99-ms=1e-6", "--stage-p99-ms=1e-6", "--iterations=14", "--runs=1")
    said = boxgate(*launcher, "--", "baseline", "my profile", *limits).stdout
    said = boxgate(*advised(said, "gate with: "), status=1).stdout
    assert "Finding:" in boxgate(*advised(said, "\n  next "), status=1).stdout
