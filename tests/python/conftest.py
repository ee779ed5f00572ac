"""The package that CMake has put in the build folder."""
import sys

from harness import BUILD

sys.path.insert(0, str(BUILD / "python"))
