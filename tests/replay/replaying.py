"""What the tests of the replay share."""
import contextlib
import csv
import os
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, FRAMES, attempt_of

HABITS = BUILD / "tests/replay/providers"
COARSE_CLOCK = {"LD_PRELOAD": str(BUILD / "tests/replay/libcoarse_clock.so")}
CPU = min(os.sched_getaffinity(0))


def samples_of(result):
    with open(attempt_of(result) / "samples.csv", newline="") as file:
        return list(csv.DictReader(file))


def write_frames(count, folder="frames"):
    """A fixture of that many frames, each with a name of its own and unlike its neighbours."""
    shipped = sorted(FRAMES.glob("*.npz"))
    Path(folder).mkdir()
    for number in range(count):
        shutil.copy(shipped[number % len(shipped)], Path(folder, f"{number:04}.npz"))
    return Path(folder)


@contextlib.contextmanager
def a_rival():
    """Three busy processes on CPU. Linux shares a CPU between sessions first, so each has its own,
    and does not depend on what else this session runs."""
    spin = ["setpriv", "--pdeathsig", "KILL", "sh", "-c", "echo; while :; do :; done"]
    command = ["taskset", "-c", str(CPU), *spin]
    rivals = [
        subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) for _ in range(3)
    ]
    try:
        for rival in rivals:
            assert rival.stdout.readline() == b"\n"
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.communicate()


def samples_text(frames):
    """samples.csv, from each frame's microseconds: backend, stage, and perhaps its wait."""
    lines = [
        "frame_id,stream,input,release_ns,stage_begin_ns,backend_begin_ns,backend_end_ns,"
        "stage_end_ns,candidates,boxes,cpu,preemptions,page_faults"
        + (",cpu_wait_ns" if len(frames[0]) == 3 else "")
    ]
    for number, microseconds in enumerate(frames):
        backend, stage, *wait = (1000 * value for value in microseconds)
        begin = 10**7 * number
        times = (begin, begin, begin + stage - backend, begin + stage, begin + stage)
        lines.append(",".join(map(str, (number, 0, "camera", *times, 5, 2, 0, 0, 0, *wait))))
    return "\n".join(lines) + "\n"
