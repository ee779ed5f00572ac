"""Follows the manual's recipe for `git bisect run`, in repositories with one 10% regression."""
import os
import re
import subprocess
import time
from pathlib import Path

from common import BOXGATE, SOURCE

COMMITS = 16
CULPRITS = (2, 5, 9, 12, 16)

# The example provider, followed by a spin for a share of the time that it took.
PROVIDER = """
#define boxgate_provider example
#define decode example_decode
#include "{source}/docs/examples/provider.c"
#undef boxgate_provider
#undef decode
#include <time.h>

static long now_ns(void) {{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}}

static bg_status slower(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {{
    const long begin = now_ns();
    const bg_status status = example_decode(state, frame, out, error);
    for (const long end = now_ns(); now_ns() < end + (end - begin) * {percent} / 100;) {{}}
    return status;
}}

BG_API const bg_provider boxgate_provider = {{BG_PROVIDER_VERSION, "{commit}", create, slower}};
"""
MAKEFILE = f"""perf/provider.so:
\tcc -O2 -shared -fPIC -I{SOURCE}/include perf/provider.c -lm -o $@
"""


def shell(script: str, folder: Path) -> str:
    path = f"{Path(BOXGATE).parent}:{os.environ['PATH']}"
    roles = ("AUTHOR", "COMMITTER")
    who = {f"GIT_{role}_{key}": "a" for role in roles for key in ("NAME", "EMAIL")}
    environment = {**os.environ, **who, "PATH": path}
    done = subprocess.run(script, shell=True, cwd=folder, env=environment, capture_output=True)
    return (done.stdout + done.stderr).decode()


def make_repository(folder: Path, culprit: int) -> None:
    (folder / "perf").mkdir(parents=True)
    (folder / "Makefile").write_text(MAKEFILE)
    (folder / ".gitignore").write_text("*.so\n")
    shell("git init -b main", folder)
    for commit in range(COMMITS + 1):
        text = PROVIDER.format(source=SOURCE, commit=commit, percent=10 * (commit >= culprit))
        (folder / "perf/provider.c").write_text(text)
        if commit == 0:
            limits = "--backend-p99-ms 100 --stage-p99-ms 100"
            script = f"make && boxgate baseline perf/profile --provider perf/*.so {limits}"
            said = shell(script, folder)
            assert (folder / "perf/profile").exists(), said
        shell(f"git add . && git commit -m 'Change {commit}.'", folder)
    shell(f"git tag v1.0 main~{COMMITS}", folder)


def main() -> None:
    manual = (SOURCE / "docs/ci.md").read_text()
    [recipe] = [it for it in re.findall(r"```sh\n(.*?)```", manual, re.S) if "bisect" in it]

    print(f"| Slow from commit, of {COMMITS} | Found | Tried | Skipped | Seconds |")
    print("|---:|---|---:|---:|---:|")
    for culprit in CULPRITS:
        folder = Path(str(culprit), "project")
        make_repository(folder, culprit)
        begin = time.monotonic()
        shell(recipe, folder)
        seconds = time.monotonic() - begin

        log = shell("git bisect log", folder)
        found = "".join(re.findall(r"^# first bad commit: .* Change (\d+)", log, re.M)) or "none"
        tried = re.findall(r"^git bisect (good|bad|skip)", log, re.M)
        row = (culprit, found, len(tried), tried.count("skip"), round(seconds))
        print(f"| {' | '.join(map(str, row))} |", flush=True)
