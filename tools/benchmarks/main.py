"""Usage: main.py [PART...]. Prints the figures of docs/performance.md.

A part is a file in this folder with a main(), which runs in an empty working folder.
"""
import importlib
import os
import sys
import tempfile
from pathlib import Path

HELPERS = {"main", "common", "models"}
PARTS = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - HELPERS)


def main() -> None:
    for name in sys.argv[1:] or PARTS:
        if name not in PARTS:
            sys.exit(f"{name} is not a benchmark; they are: {' '.join(PARTS)}")
        part = importlib.import_module(name)
        print(f"\n{name}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            part.main()


if __name__ == "__main__":
    main()
