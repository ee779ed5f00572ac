"""Building and packaging on other hosts, whose differences are played by stand-ins."""
import os
import re
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, read_json, run, write_program

SYSROOT = BUILD.parent / "sysroot"


@pytest.fixture
def stand_ins():
    """The variable that puts the programs in ./bin first."""
    return {"PATH": f"{os.path.abspath('bin')}:{os.environ['PATH']}"}


def sources_for(stand_ins, debian_mirror):
    """The lines that tools/sysroot gives apt, on a host that has that Debian mirror, or none."""
    write_program(
        "bin/apt-get",
        f"""case "$*" in
          indextargets*"Label: Debian") echo '{debian_mirror}' ;;
          indextargets*) ;;
          *) cp root.apt/sources.list given; exit 100 ;;
        esac""",
    )
    run(SOURCE / "tools/sysroot", "root", "libc6", env=stand_ins, status=100)
    return [line.split()[2:4] for line in Path("given").read_text().splitlines()]


def test_the_sysroot_is_debian_12s_from_the_hosts_own_mirror(stand_ins):
    assert sources_for(stand_ins, "file:/mirror") == [
        ["file:/mirror", "bookworm"],
        ["file:/mirror", "bookworm-updates"],
    ]


def test_a_host_without_debians_archive_uses_debootstraps_or_the_one_given(stand_ins):
    (mirror, suite), *_ = sources_for(stand_ins, "")
    assert suite == "bookworm" and f'"{mirror}"' in Path("/usr/sbin/debootstrap").read_text()

    given = {**stand_ins, "BOXGATE_DEBIAN_MIRROR": "file:/given"}
    assert sources_for(given, "")[0] == ["file:/given", "bookworm"]


def test_a_cross_build_takes_nothing_from_the_hosts_own_glibc():
    Path("main.c").write_text("#include <math.h>\n#include <stdio.h>\nint main(void) {}\n")
    Path("CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.25)
        project(probe C)
        add_executable(probe main.c)
        target_compile_options(probe PRIVATE -H)
        target_link_libraries(probe m -Wl,--trace)"""
    )
    toolchain = SOURCE / "toolchains/aarch64.cmake"
    run("cmake", "-B", "build", "--toolchain", toolchain, f"-DBOXGATE_SYSROOT={SYSROOT}")
    done = run("cmake", "--build", "build")

    wanted = r"/\S+/(?:stdio\.h|features\.h|libc\.so\.6|libm\.so|S?crt1\.o)"
    used = re.findall(wanted, done.stdout + done.stderr)
    assert len({Path(path).name for path in used}) == 5
    assert [path for path in used if SYSROOT.resolve() not in Path(path).resolve().parents] == []


def test_an_sdk_that_exports_its_compiler_gets_the_kernels_of_its_target():
    sdk = {
        "CC": "aarch64-linux-gnu-gcc",
        "CFLAGS": f"--sysroot={SYSROOT}",
        "PKG_CONFIG_LIBDIR": f"{SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig"
        f":{SYSROOT}/usr/share/pkgconfig",
        "PKG_CONFIG_SYSROOT_DIR": str(SYSROOT),
    }
    run("cmake", "-S", SOURCE, "-B", "build", env=sdk)
    commands = " ".join(entry["command"] for entry in read_json("build/compile_commands.json"))
    assert "neon" in commands and "-mavx" not in commands
    assert "_arm64" in Path("build/CPackConfig.cmake").read_text()


def test_an_arm64_host_is_not_asked_for_a_cross_compiler(stand_ins):
    write_program("bin/uname", "echo aarch64")
    write_program("bin/dpkg-query", 'case "$*" in *aarch64* | *arm64*) ;; *) echo installed; esac')
    for program in ("apt-get", "sudo"):
        write_program(f"bin/{program}", "exit 100")
    run(SOURCE / "tools/dev", "deps", env=stand_ins)

    write_program("bin/uname", "echo x86_64")
    asked = run(SOURCE / "tools/dev", "deps", env=stand_ins, status=100).stderr
    assert "Installing gcc-aarch64-linux-gnu" in asked


def test_the_deb_follows_debians_policy():
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "out", "-G", "DEB", umask=0o077)
    [deb] = Path("out").glob("*.deb")
    run("lintian", "--fail-on", "error", deb)

    assert re.search(r"libzip\w+ \(>= ", run("dpkg-deb", "--field", deb, "Depends").stdout)
    assert "ldconfig" in run("dpkg-deb", "--info", deb, "triggers").stdout
    assert re.fullmatch(r"libboxgate \d+ boxgate .*\n", run("dpkg-deb", "-I", deb, "shlibs").stdout)
