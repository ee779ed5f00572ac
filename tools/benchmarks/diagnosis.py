"""How often `diagnose` is right about a provider that is slow on every 40th frame."""
from collections import Counter

from common import BUILD, ask

RUNS = 20

# What the provider does, the function that does it, and the right finding.
CASES = (
    ("Allocates and fills 48 MB", "rebuild_cache", "page_faults"),
    ("The same, in huge pages", "rebuild_huge_cache", "page_faults"),
    ("Waits 15 ms for a mutex", "append_to_log", "sleeping"),
    ("Sleeps 15 ms", "poll_device", "sleeping"),
    ("Computes for 15 ms", "sort_tracks", "decode"),
)


def judge_one(function: str, finding: str, run: int) -> tuple[bool, bool, bool]:
    provider = BUILD / f"tests/analysis/providers/{function}.so"
    found = ask(f"diagnose --results-dir {function}-{run} --provider", str(provider))
    samples: Counter[str] = Counter()
    for stack in found["stacks"]:
        samples[stack["function"]] += stack["samples"]
    commonest = [name for name, _ in samples.most_common(1)]
    return found["finding"] == finding, found["period"] == 40, commonest == [function]


def main() -> None:
    print(f"Right in how many of {RUNS} runs, under the default profile.\n")
    print("| Every 40th frame | Finding | Period | Function | All three |")
    print("|---|---:|---:|---:|---:|")
    for what, function, finding in CASES:
        runs = [judge_one(function, finding, run) for run in range(RUNS)]
        counts = [*map(sum, zip(*runs)), sum(map(all, runs))]
        print(f"| {what} | {' | '.join(map(str, counts))} |", flush=True)
