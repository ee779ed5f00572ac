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


def build_app(*flags, check="dec_is_broken()"):
    write_baseline("profile", "own", how={"command": ["../../app", "/bin/sh", "../../print.sh"]})
    write_program("print.sh", prints(payload()))
    Path("app.c").write_text(
        "#include <dlfcn.h>\n#include <unistd.h>\nint dec_is_broken(void);\n"
        f"int main(int n, char **v) {{ return {check} ? 3 : execv(v[1], v + 1); }}\n"
    )
    run("cc", "app.c", "-o", "app", *flags)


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


@pytest.mark.parametrize(
    "folder, advice, provider_flag, library_flag",
    [
        (".", "-rpath,'$ORIGIN'", "-Wl,-rpath,$ORIGIN", "-g"),
        ("deps", "-soname", "-g", "-Wl,-soname,libown.so"),
    ],
)
def test_a_library_that_the_loader_misses_gets_advice_that_works(
    launcher, folder, advice, provider_flag, library_flag
):
    """The loopback board has every folder of this disk, so deps is "sent" here by hand."""
    place(folder)
    Path("own.c").write_text("int own;\n")

    def load(provider_flags=(), library_flags=()):
        shared = ("cc", "-shared", "-fPIC", "own.c", "-o")
        run(*shared, f"{folder}/libown.so", *library_flags)
        run(*shared, "own.so", "-Wl,--no-as-needed", f"-L{folder}", "-lown", *provider_flags)
        if folder == "deps":
            place(".own.so.libraries", "deps/libown.so")
        where = launcher if folder == "." else ()
        decode = ("decode", FRAMES / "pen.npz", "--provider", "own.so")
        return boxgate(*where, *decode, status=2).stderr

    assert advice in load()
    assert "does not define boxgate_provider" in load([provider_flag], [library_flag])


def test_each_side_of_a_comparison_has_its_own(launcher):
    place("a", PROVIDER, SOUND)
    place("b", PROVIDER, BROKEN)
    sides = [f"--{side}=--provider {side}/{PROVIDER.name}" for side in "ab"]
    assert "side B" in boxgate(*launcher, "compare", *sides, "--iterations=14", status=2).stderr


def test_a_program_is_run_with_the_library_that_its_run_path_names(launcher, tmp_path):
    for library, status in ((BROKEN, 1), (SOUND, 0)):
        place("deps", library)
        build_app("-Ldeps", "-ldec", f"-Wl,-rpath,{tmp_path}/deps")
        boxgate(*launcher, "run", "--profile-dir", "profile", status=status)


def test_a_profile_comes_back_without_the_boards_folder_of_libraries(launcher):
    place("profile", PROVIDER, SOUND)
    work = ("--provider", f"profile/{PROVIDER.name}", "--iterations=14")
    boxgate(*launcher, "baseline", "profile", *work, "--backend-p99-ms=6e4", "--stage-p99-ms=6e4")
    assert Path("profile/profile.json").exists() and not list(Path("profile").glob(".*"))


def test_a_library_that_is_opened_by_name_travels_and_is_part_of_the_subject(launcher):
    opened = '((int (*)(void))dlsym(dlopen("libdec.so", RTLD_NOW), "dec_is_broken"))()'
    build_app("-Wl,-rpath,$ORIGIN/deps", check=opened)
    for library, status in ((BROKEN, 1), (SOUND, 0)):
        place("deps", library)
        boxgate(*launcher, "run", "--profile-dir", "profile", status=status)
        boxgate("run", "--profile-dir", "profile", status=status)
    verified = boxgate_json("verify", "boxgate-results")["scenarios"]
    assert [entry["flaky"] for entry in verified] == [False, False]

    place("deps", BROKEN)
    boxgate("run", "--profile-dir", "profile", "--iterations=1000", status=1)
    assert "programs have changed" in boxgate("verify", "boxgate-results", status=1).stdout


def test_a_program_that_would_load_the_boards_library_is_refused(tmp_path):
    """The loopback board shares this disk, so the folder that was sent is laid out by hand."""
    place("deps", SOUND)
    place(".app.libraries", BROKEN)
    linking = ("-Ldeps", "-ldec", f"-Wl,-rpath,{tmp_path}/deps")
    build_app(*linking, "-Wl,--disable-new-dtags")
    assert "--enable-new-dtags" in boxgate("run", "--profile-dir", "profile", status=1).stdout

    place(".app.libraries", SOUND)
    boxgate("run", "--profile-dir", "profile")
    boxgate("verify", "boxgate-results")
