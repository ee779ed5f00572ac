"""Results folders as a weekly job leaves them, with the figures that a test chooses."""
import json
from datetime import datetime, timedelta, timezone
from pathlib import Path

from harness import BACKEND, STAGE, boxgate, edit_json, payload, write_script

FIRST_WEEK = datetime(2026, 10, 5, 3, 17, tzinfo=timezone.utc)


def week(number, p50=0.04, p99=None, machine="a", profile=None, flags=(), folder=None, status=None):
    """Runs the scenario `script` as of that week, and returns its folder. Its limits are 0.7 ms and
    0.93 ms. With `p50=None` it crashes."""
    if not Path("profile").exists():
        write_script("cat next.json")
    Path("next.json").unlink(missing_ok=True)
    if p50:
        tail = p99 or 2 * p50
        figures = {"ms": p50, "p99_ms": tail, "max_ms": tail}
        Path("next.json").write_text(json.dumps(payload(figures, figures)))

    # This is how `devkit` tells a board the launching machine's time.
    context = {
        "launched_at": (FIRST_WEEK + timedelta(weeks=number - 1)).isoformat(),
        "board": machine,
        "revision": f"r{number}",
        "ci_job_url": f"https://ci.example/jobs/{number}",
    }
    folder = folder or f"week-{number}-{machine}"
    boxgate(
        *("run", "--profile-dir", profile or "profile", "--machine", machine, *flags),
        *("--results-dir", folder),
        env={"BOXGATE_LAUNCH_CONTEXT": json.dumps(context)},
        status=status,
    )
    return folder


def set_limits(ms, profile="profile"):
    def change(baseline):
        for component in (BACKEND, STAGE):
            baseline["component_latency_thresholds"][component]["p99_max_ms"] = ms

    edit_json(f"{profile}/script.json", change)


def report(*folders, form="json"):
    text = boxgate("report", *folders, "--format", form).stdout
    return json.loads(text) if form == "json" else text
