"""Reading long runs back: verify, trace and the reports."""
from common import cost


def main() -> None:
    for frames in (100_000, 1_000_000):
        cost(f"run --iterations {frames} --input-cache warm --results-dir r{frames}")
        cost(f"run --iterations {frames // 4} --trace --results-dir t{frames}")
        for line in (
            f"verify r{frames} --allow-skip",
            f"trace t{frames}",
            *(
                f"report r{frames} --format {name} -o out"
                for name in ("html", "markdown", "junit", "perfetto")
            ),
        ):
            print("| `{}` | {:.2f} s, {:.0f} MiB |".format(line, *cost(line)))
