"""The libraries that a provider or a program finds beside itself travel, and are the ones used."""
import contextlib
import shutil
from pathlib import Path

import pytest
from harness import (
    BUILD,
    FRAMES,
    boxgate,
    boxgate_json,
    payload,
    prints,
    run,
    write_baseline,
    write_program,
)
from loopback import Loopback

SOUND, BROKEN = (BUILD / f"tests/verdict/dec-{broken}/libdec.so" for broken in (0, 1))
PROVIDER = BUILD / "tests/verdict/liblinked_provider.so"


def place(folder, *files):
    Path(folder).mkdir(exist_ok=True)
    for file in files:
        shutil.copy(file, folder)


@pytest.fixture
def launcher(tmp_path):
    """The board's library path has a sound libdec.so, as an older release might have left."""
    place("old", SOUND)
    place("sshd")
    with contextlib.closing(Loopback(tmp_path / "sshd", LD_LIBRARY_PATH=tmp_path / "old")) as board:
        there = ("--remote-dir", tmp_path / "the board", "--timeout=200")
        yield ("devkit", "board", "--ssh-config", board.ssh_config, *there, "--")


def test_a_provider_is_measured_with_its_own_library(launcher):
    write_baseline("profile", iterations=14, how={"provider": f"../../new/{PROVIDER.name}"})
    digests = set()
    for library, status in ((BROKEN, 1), (SOUND, 0)):
        place("new", PROVIDER, library)
        gate = boxgate_json(*launcher, "run", "--profile-dir", "profile", status=status)
        digests.add(gate["results"][0]["run_meta"]["digests"]["libraries"])
        decode = ("decode", FRAMES / "pen.npz", "--provider", f"new/{PROVIDER.name}")
        boxgate(*launcher, *decode, status=status)
    assert len(digests) == 2


def test_each_side_of_a_comparison_has_its_own(launcher):
    place("a", PROVIDER, SOUND)
    place("b", PROVIDER, BROKEN)
    sides = [f"--{side}=--provider {side}/{PROVIDER.name}" for side in "ab"]
    assert "side B" in boxgate(*launcher, "compare", *sides, "--iterations=14", status=2).stderr


def test_a_program_is_run_with_the_library_that_its_run_path_names(launcher, tmp_path):
    write_baseline("profile", "own", how={"command": ["../../app", "/bin/sh", "../../print.sh"]})
    write_program("print.sh", prints(payload()))
    Path("app.c").write_text(
        "#include <unistd.h>\nint dec_is_broken(void);\n"
        "int main(int n, char **v) { return dec_is_broken() ? 3 : execv(v[1], v + 1); }\n"
    )
    for library, status in ((BROKEN, 1), (SOUND, 0)):
        place("deps", library)
        run("cc", "app.c", "-o", "app", "-Ldeps", "-ldec", f"-Wl,-rpath,{tmp_path}/deps")
        boxgate(*launcher, "run", "--profile-dir", "profile", status=status)


def test_a_profile_comes_back_without_the_boards_folder_of_libraries(launcher):
    place("profile", PROVIDER, SOUND)
    work = ("--provider", f"profile/{PROVIDER.name}", "--iterations=14")
    boxgate(*launcher, "baseline", "profile", *work, "--backend-p99-ms=6e4", "--stage-p99-ms=6e4")
    assert Path("profile/profile.json").exists() and not list(Path("profile").glob(".*"))
