"""The command that is advised after a board's failure works where `devkit` is typed."""
import shlex
from pathlib import Path

import pytest
from harness import boxgate, boxgate_json, payload, prints, write_script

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
