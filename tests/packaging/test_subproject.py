"""libboxgate inside another CMake project."""
import re
from pathlib import Path

import pytest
from harness import SOURCE, run

WAYS = {
    "add_subdirectory": f'add_subdirectory("{SOURCE}" boxgate)',
    "FetchContent": f"""include(FetchContent)
        FetchContent_Declare(boxgate SOURCE_DIR "{SOURCE}")
        FetchContent_MakeAvailable(boxgate)""",
}
PARENT = """cmake_minimum_required(VERSION 3.25)
project(parent CXX)
add_compile_options(-ffast-math)
{adding}
add_library(static INTERFACE)
add_library(shared INTERFACE)
file(WRITE "${{CMAKE_BINARY_DIR}}/version" "${{CMAKE_PROJECT_VERSION}}")
foreach(library boxgate static)
  add_executable(with_${{library}} main.cc)
  target_link_libraries(with_${{library}} boxgate::${{library}})
endforeach()
"""
MAIN = """#include <boxgate/boxgate.h>
#include <cmath>
#ifdef NDEBUG
#error the parent's assertions were turned off
#endif
int main() {
    bg_config config = bg_config_default();
    config.score_threshold = NAN;
    bg_plan *plan;
    return bg_plan_create(&config, &plan, nullptr) == BG_ERROR_ARGUMENT ? 0 : 1;
}
"""


def configure(way, *options):
    Path("CMakeLists.txt").write_text(PARENT.format(adding=WAYS[way]))
    Path("main.cc").write_text(MAIN)
    run("cmake", "-G", "Ninja", "-B", "build", *options)


@pytest.mark.parametrize("way", WAYS)
def test_it_adds_only_the_library_and_changes_nothing_of_its_parent(way):
    configure(way)
    cache = Path("build/CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache and "PKG_CONFIG" not in cache
    assert Path("build/version").read_text() == ""
    assert not Path("build/compile_commands.json").exists()

    commands = run("ninja", "-C", "build", "-t", "commands").stdout.splitlines()
    compiled = {re.search(r" -c (\S+)", line)[1]: line for line in commands if " -c " in line}
    assert "-O2" not in compiled.pop(str(Path("main.cc").resolve()))
    for source, line in compiled.items():
        assert source.startswith(f"{SOURCE}/kernels/")
        assert "-O2" in line and line.index("-fno-fast-math") > line.index("-ffast-math")

    run("cmake", "--install", "build", "--prefix", "installed")
    assert not Path("installed").exists()


def test_a_cxx_parent_links_either_library():
    # Optimising the library once more would take most of this test's time.
    configure("FetchContent", "-DCMAKE_BUILD_TYPE=Debug", "-DBOXGATE_KERNEL_OPTIMISATION=-O0")
    run("cmake", "--build", "build", timeout=800)
    run("build/with_boxgate")
    run("build/with_static")
