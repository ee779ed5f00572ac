"""A bundle under a stand-in for the Neat SDK's `dk`."""
import os

from boards import make_bundle
from harness import BUILD, boxgate, run, write_baseline

# dk runs a program from a shared workspace. It rewrites paths, drops quoting and prefixes lines.
DK = """dk() {
  ssh -F "$SSH_CONFIG" board "${@/#$PWD\\/workspace/$PWD/mount}" 2>&1 | sed 's/^/[devkit] /'
  return "${PIPESTATUS[0]}"
}
here=$PWD/workspace
dk "$here/bundle/bin/boxgate" run --profile-dir "$here/profile" --results-dir "$here/results"
"""


def test_results_in_the_workspace_verify_here(sshd, tmp_path):
    make_bundle(BUILD, tmp_path / "workspace/bundle")
    write_baseline("workspace/profile")
    os.symlink("workspace", "mount")

    env = {"SSH_CONFIG": str(sshd.ssh_config), "PWD": os.getcwd()}
    assert "[devkit] PASS" in run("bash", "-c", DK, env=env).stdout
    os.unlink("mount")
    boxgate("verify", "workspace/results")
