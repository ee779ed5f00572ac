"""How often `compare` finds a slowdown, and how often it imagines one."""
import time

from common import BUILD, ask


def main() -> None:
    providers = BUILD / "tests/replay/providers"
    for name, trials in (("five_percent", 20), ("right", 50)):
        verdicts, longest = [], 0.0
        for _ in range(trials):
            begin = time.monotonic()
            verdicts.append(
                ask(
                    "compare",
                    "--a",
                    f"--provider '{providers}/right.so'",
                    "--b",
                    f"--provider '{providers}/{name}.so'",
                )["verdict"]
            )
            longest = max(longest, time.monotonic() - begin)
        counts = ", ".join(
            f"{word} in {verdicts.count(word)}"
            for word in ("slower", "faster", "same", "inconclusive")
        )
        print(f"| B is `{name}` | Of {trials}: {counts}; at most {longest:.1f} s each |")
