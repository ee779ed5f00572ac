"""Run by the user's interpreter, to tell boxgate how to load it. It must parse as any Python 3."""
import os
import sys
import sysconfig


def find_library() -> str:
    name = "libpython{}.so.1.0".format(sysconfig.get_config_var("LDVERSION"))
    # An installation that has been moved still has the LIBDIR of its build.
    for folder in (os.path.join(sys.base_prefix, "lib"), sysconfig.get_config_var("LIBDIR")):
        if os.path.exists(os.path.join(folder, name)):
            return os.path.join(folder, name)
    sys.exit(
        "it has no {0}; install libpython{1}.{2}, or build Python with --enable-shared".format(
            name, *sys.version_info
        )
    )


if sys.version_info < (3, 8):
    sys.exit("it is older than Python 3.8")

# Start-up files may have printed too, so the answer is marked.
answer = ["", "boxgate", sys.executable, find_library(), os.environ.get("PYTHONPATH", "")]
sys.stdout.buffer.write(os.fsencode("\n".join(answer)))
