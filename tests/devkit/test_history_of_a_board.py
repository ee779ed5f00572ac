"""A board's paths differ from launch to launch, and must not tell one profile from another."""
from pathlib import Path

from harness import boxgate, payload, prints, write_baseline
from report.weeks import report

SANITIZED = True


def write_profile(folder, limit_ms):
    how = {"command": ["sh", "./bench.sh", "./data.txt"]}
    write_baseline(folder, "script", stage_ms=limit_ms, how=how)
    Path(folder, "scenarios/bench.sh").write_text(prints(payload(stage={"ms": 5})))
    Path(folder, "scenarios/data.txt").write_text("frames")


def test_wider_limits_clear_a_failure_of_the_same_profile_folder_alone(launcher):
    weeks = []

    def week(folder, limit_ms, *options, status=0):
        write_profile(folder, limit_ms)
        weeks.append(f"week-{len(weeks)}")
        where = ("--profile-dir", folder, "--results-dir", weeks[-1], "--revision", weeks[-1])
        boxgate(*launcher, "--", "run", *where, *options, status=status)
        return report(*weeks)["status"]

    assert week("ssd/profile", 1, status=1) == "FAIL"
    assert week("yolo/profile", 9) == "FAIL"
    assert week("ssd/profile", 9) == "PASS"
    assert week("ssd/profile", 9, "--iterations", 1000) == "PASS"
    assert week("ssd/profile", 8, "--iterations", 1000) == "UNPROVEN"
