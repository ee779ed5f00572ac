"""Runs the tutorial's commands as they are printed, in one shell, and checks what they show."""
import re
from pathlib import Path

from harness import BUILD, SOURCE, run
from manual import blocks

END_OF_STEP = "--- end of step ---"


def steps():
    """Each block of commands, with the lines of output that the page shows after it."""
    found = []
    for language, text in blocks(SOURCE / "docs/tutorial.md"):
        if language == "sh":
            found.append((text, []))
        else:
            found[-1][1].extend(line for line in text.splitlines() if line)
    return found


def checked(commands):
    """For `set -e`: a command must exit 0, unless its comment gives another status."""
    return re.sub(r"^(.*?) +# exits (\d+)$", r"(set +e; \1; [ $? = \2 ])", commands, flags=re.M)


def pattern(shown):
    """Measured figures vary, and so do spacing and wrapping. Counts and words must be as shown."""
    figure = r"\d+\.\d+x?|\d+x|\d+(?= of \d+ samples)|\d+(?= samples)|\d+(?= of 1000)"
    words = re.split(f"(?:{figure})", " ".join(shown.split()))
    return r"[\d.]+x?".join(re.escape(part) for part in words)


def test_the_tutorial(tmp_path):
    checkout = Path("checkout")
    (checkout / "build").mkdir(parents=True)
    (checkout / "build/release").symlink_to(BUILD)
    for name in ("docs", "include"):
        (checkout / name).symlink_to(SOURCE / name)

    script = "".join(f"{checked(commands)}echo {END_OF_STEP}\n" for commands, _ in steps())
    done = run("bash", "-ec", script, cwd=checkout, env={"TMPDIR": str(tmp_path)})

    outputs = done.stdout.split(END_OF_STEP)[:-1]
    assert len(outputs) == len(steps()) > 5
    for (commands, shown), output in zip(steps(), outputs):
        for line in shown:
            assert re.search(pattern(line), " ".join(output.split())), f"{commands}\n{output}"
    [report] = tmp_path.glob("tmp.*/report.html")
    attempts = [path.name[-8:] for path in report.parent.glob("results/scenario-logs/*")]
    assert [attempt in report.read_text() for attempt in attempts] == [True] * 5
