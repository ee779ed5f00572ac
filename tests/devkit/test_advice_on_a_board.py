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
    assert words[:4] == ["boxgate", "devkit", "board", "--"]
    boxgate("devkit", "board", *flags, *words[3:])
    boxgate("verify", "boxgate-results")


def test_a_diagnosis_advises_a_bench_that_runs_from_the_launcher(flags):
    shutil.copy(PROVIDERS / "working.so", ".")
    how = {"provider": "../../working.so", "warmup": 1}
    write_baseline("my profile", iterations=14, backend_ms=0.1, how=how)
    board = ("devkit", "board", *flags, "--")
    found = boxgate_json(*board, "diagnose", "--profile-dir", "my profile", status=1)

    words = shlex.split(found["next_step"].split("`")[1])
    assert words[:5] == ["boxgate", "devkit", "board", "--", "bench"]
    assert "test-working" in boxgate(*board, *words[4:]).stdout
