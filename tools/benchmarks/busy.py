"""The gate with three busy processes to a core: who fails, and is the machine blamed?

BUSY_CASES names some of the cases, separated by commas. `priority` needs the right to SCHED_FIFO.
"""
import os
import subprocess

from common import BOXGATE, BUILD, ask

RUNS = 20
LIMIT_MS = "0.5"
HEALTHY = BUILD / "tools/libexample_provider.so"
SLOW = BUILD / "tests/replay/providers/working.so"  # 2 ms of CPU time a frame

CASES = {
    "healthy": f"--provider {HEALTHY}",
    "slow": f"--provider {SLOW} --iterations 100 --warmup 2",
    "priority": f"--provider {HEALTHY} --priority 10",
}


def write_profile(name: str) -> None:
    limits = ["--backend-p99-ms", LIMIT_MS, "--stage-p99-ms", LIMIT_MS]
    subprocess.run(
        [BOXGATE, "baseline", name, *CASES[name].split(), *limits],
        stdout=subprocess.DEVNULL,
        check=True,
    )


def run_case(name: str) -> None:
    line = f"run --profile-dir {name} --results-dir"
    results = [ask(line, f"{name}-{run}")["results"][0] for run in range(RUNS)]
    failures = [result for result in results if result["status"] != "PASS"]
    disturbed = sum(bool(result["run_meta"].get("disturbed")) for result in failures)
    print(f"| {name} | {RUNS - len(failures)} | {len(failures)} | {disturbed} |", flush=True)


def main() -> None:
    names = os.environ.get("BUSY_CASES", ",".join(CASES)).split(",")
    for name in names:
        write_profile(name)

    print("| Decoder | Passed | Failed | Of those, disturbed |\n|---|---:|---:|---:|")
    spin = ["setpriv", "--pdeathsig", "KILL", "sh", "-c", "while :; do :; done"]
    rivals = [subprocess.Popen(spin) for _ in range(3 * len(os.sched_getaffinity(0)))]
    try:
        for name in names:
            run_case(name)
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
