"""What the benchmarks share: where the build is, and how to time its commands."""
import csv
import json
import os
import shlex
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BOXGATE_BUILD_DIR", SOURCE / "build/dev")).resolve()
BOXGATE = str(BUILD / "bin/boxgate")


def ask(line: str, *more: str) -> Any:
    command = [BOXGATE, *shlex.split(line), *more, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)


def cost(line: str) -> tuple[float, float]:
    """Seconds, and the peak MiB of the largest process."""
    begin = time.monotonic()
    command = ["time", "-f%M", "-orss", BOXGATE, *shlex.split(line)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - begin, int(Path("rss").read_text()) / 1024


def spans(options: str) -> tuple[float, float, float]:
    """One process's medians: backend and stage in µs, and the stage's share outside the backend."""
    meta = ask(f"run {options}")["results"][0]["run_meta"]
    with open(Path(meta["artifacts"]["directory"], "samples.csv")) as file:
        pairs = [
            [
                (int(row[f"{span}_end_ns"]) - int(row[f"{span}_begin_ns"])) / 1e3
                for span in ("backend", "stage")
            ]
            for row in csv.DictReader(file)
        ]
    return (
        median(b for b, _ in pairs),
        median(s for _, s in pairs),
        median(1 - b / s for b, s in pairs),
    )
