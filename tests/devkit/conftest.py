"""This machine as the board, through a real sshd on loopback."""
import contextlib
from pathlib import Path

import pytest
from boards import CROSS_BUILD, make_bundle
from loopback import Loopback


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    with contextlib.closing(Loopback(tmp_path_factory.mktemp("sshd"))) as server:
        yield server


@pytest.fixture
def flags(sshd):
    """The board's folder is "the board", in the test's own. A busy machine is no lost board."""
    folder = Path("the board").resolve()
    return ("--ssh-config", sshd.ssh_config, "--remote-dir", folder, "--timeout", "200")


@pytest.fixture
def launcher(flags):
    return ("devkit", "board", *flags)


@pytest.fixture(scope="module")
def arm_bundle(tmp_path_factory):
    return make_bundle(CROSS_BUILD, tmp_path_factory.mktemp("arm"))
