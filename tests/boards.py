"""What the tests of `boxgate devkit` share, on loopback and on the virtual board."""
import re
import shlex
import sys

from harness import BUILD, SOURCE, boxgate, run

sys.path.append(str(SOURCE / "tools/board"))

CROSS_BUILD = BUILD.parent / "aarch64-dev"
AWKWARD = 'it\'s $(touch pwned) "a b" `c`'


def make_bundle(build, prefix):
    run("cmake", "--install", build, "--prefix", prefix, "--strip")
    run("cmake", "--install", build, "--prefix", prefix, "--component", "Bundle")
    return prefix


def follow_hint(said, **keywords):
    """Runs the command that a launcher's message offers for fetching."""
    [line] = re.findall(r"^  boxgate (devkit .*--fetch)$", said, re.M)
    return boxgate(*shlex.split(line), **keywords)
