"""The installed library and the packages, away from the checkout."""
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, as_ordinary_user, run, write_baseline

EXAMPLE = SOURCE / "docs/examples/decode.c"
FOUND = "class 18, score 0.881, at "


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_libraries_export_only_their_own_names_and_need_only_libc(prefix):
    for options, name in ((["-D"], "libboxgate.so.1"), ([], "libboxgate.a")):
        symbols = re.findall(
            r"^\w+ \w (\S+)",
            run("nm", "-g", "--defined-only", *options, prefix / "lib" / name).stdout,
            re.M,
        )
        symbols = [symbol.split("@")[0] for symbol in symbols if not symbol.startswith("BOXGATE_")]
        assert "bg_decode" in symbols and all(symbol.startswith("bg_") for symbol in symbols)
    needed = re.findall(
        r"NEEDED.*\[(.*)\]", run("readelf", "-d", prefix / "lib/libboxgate.so").stdout
    )
    assert set(needed) <= {"libc.so.6", "libm.so.6"}


def test_the_example_builds_with_pkg_config(prefix):
    flags = run(
        "pkg-config",
        "--cflags",
        "--libs",
        "boxgate",
        env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"},
    ).stdout
    run("cc", "-std=c11", "-pedantic-errors", EXAMPLE, *flags.split(), "-o", "example")
    assert run("./example", env={"LD_LIBRARY_PATH": f"{prefix}/lib"}).stdout.startswith(FOUND)


def test_the_example_builds_with_cmake_and_the_static_library_fits_in_a_plugin(prefix):
    Path("CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(boxgate 0.1 REQUIRED)
        add_executable(example "{EXAMPLE}")
        target_link_libraries(example boxgate::boxgate)
        add_library(element MODULE "{EXAMPLE}")
        target_link_libraries(element boxgate::static)"""
    )
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    assert run("build/example").stdout.startswith(FOUND)


def gate_as_ordinary_user(program, folder):
    write_baseline(folder / "profile")
    assert (
        "PASS" in run(program, "run", "--profile-dir", "profile", **as_ordinary_user(folder)).stdout
    )


def test_the_deb_runs_the_gate_and_the_archive_is_a_bundle(open_folder):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "out")
    [deb], [archive] = Path("out").glob("*.deb"), Path("out").glob("*.tar.gz")
    run("dpkg", "-x", deb, open_folder)
    gate_as_ordinary_user(open_folder / "usr/bin/boxgate", open_folder)
    assert (open_folder / "usr/share/man/man1/boxgate.1.gz").exists() and not (
        open_folder / "usr/lib/boxgate"
    ).exists()
    shutil.unpack_archive(archive, "unpacked")
    [program] = Path("unpacked").glob("*/bin/boxgate")
    outside = re.findall(
        r"(\S+) => (?!" + re.escape(os.getcwd()) + ")", run("ldd", program.resolve()).stdout
    )
    assert set(outside) == {"libc.so.6", "libm.so.6"}
    assert not [*Path("unpacked").rglob("libarchive*"), *Path("unpacked").rglob("libicu*")]


def test_a_plain_build_from_a_git_url_runs_with_the_checkout_gone(open_folder):
    run("git", "clone", "-q", SOURCE.as_uri(), "checkout")
    # Optimising the kernels once more would take most of this test's time.
    run("cmake", "-S", "checkout", "-B", "checkout/build", "-DBOXGATE_KERNEL_OPTIMISATION=-O0")
    assert "CMAKE_BUILD_TYPE:STRING=Release" in Path("checkout/build/CMakeCache.txt").read_text()
    run("cmake", "--build", "checkout/build", "-j", "2", timeout=800)
    run("cmake", "--install", "checkout/build", "--prefix", open_folder)
    shutil.rmtree("checkout")
    gate_as_ordinary_user(open_folder / "bin/boxgate", open_folder)


@pytest.mark.parametrize(
    "line, offered",
    [
        ("ve", "verify"),
        ("help ve", "verify"),
        ("run --stora", "--storage"),
        ("run --repo", "--repo-root"),
        ("run --dispatch q", "queued"),
        ("run --profile m", "modalix_default"),
        ("report --format m", "markdown"),
        ("report --format = m", "markdown"),
        ("devkit board -- run --profile h", "host"),
        ("supervisor sh", "shutdown"),
        ("supervisor serve --print-config -- ru", "run"),
    ],
)
def test_completion(prefix, line, offered):
    script = f"""source {prefix}/share/bash-completion/completions/boxgate
        COMP_WORDS=(boxgate {line}); COMP_CWORD={len(line.split())}
        _boxgate {prefix}/bin/boxgate; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script).stdout.split() == [offered]
