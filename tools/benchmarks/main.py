"""Usage: main.py [PART...]. Prints the figures of docs/performance.md.

A part is a file in this folder with a main(), which runs in an empty working folder.
`main.py release REV` compares the decoder with an earlier one.
"""
import importlib
import os
import sys
import tempfile
from pathlib import Path

import release

HELPERS = {"main", "callgrind", "common", "models", "release"}
PARTS = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - HELPERS)


def main() -> None:
    if sys.argv[1:2] == ["release"]:
        sys.exit(release.main(sys.argv[2:]))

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
