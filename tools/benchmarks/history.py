"""A report of 300 results folders, each a real run of 1,000 frames, and of as many archives."""
import shutil

from common import ask, cost

WEEKS, MACHINES = 150, 2


def main() -> None:
    folders = []
    for week in range(WEEKS):
        for machine in range(MACHINES):
            folders.append(f"week-{week}-{machine}")
            ask(f"run --machine m{machine} --revision r{week} --results-dir {folders[-1]}")
    archives = [shutil.make_archive(folder, "gztar", folder) for folder in folders]

    for name, sources, form in (
        ("folders", folders, "html"),
        ("folders", folders, "markdown"),
        ("archives", archives, "html"),
    ):
        seconds, mib = cost(f"report {' '.join(sources)} --format {form} -o out")
        print(f"| `report` of {len(sources)} {name}, as {form} | {seconds:.2f} s, {mib:.0f} MiB |")
