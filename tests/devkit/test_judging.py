"""`judge` on a board: the input goes there, and the attempt with its copy comes back."""
from pathlib import Path

from harness import boxgate, boxgate_json


def test_a_table_is_judged_on_the_board_and_verified_here(launcher):
    command = (*launcher, "--", "judge", "spans.csv", "--stage-p99-ms", "0.93")
    for ms, status in (("1.5", 1), ("-1", 2), ("0.5", 0)):
        Path("spans.csv").write_text("stage_ms\n" + f"{ms}\n" * 100)
        boxgate(*command, status=status)
        verified = boxgate_json("verify", "boxgate-results", status=min(status, 1))
        assert verified["problems"] == []
        assert [entry["machine"] for entry in verified["scenarios"]] == ["board"]
    assert len(list(Path("boxgate-results").glob("scenario-logs/*/input.csv"))) == 3


def test_devkit_needs_no_word_of_a_commands_options(launcher):
    """A repeated option, one that is work, and a file that another command reads."""
    rows = [f"{camera},{5 + n % 7}.25,{20 + n % 7}.25\n" for n in range(100) for camera in "ab"]
    Path("spans.csv").write_text("camera,inference_ms,whole_ms\n" + "".join(rows))
    limits = ("--limit", "inference=16ms", "--limit", "whole=1ms", "--by", "camera")
    [result] = boxgate_json(*launcher, "--", "judge", "spans.csv", *limits, status=1)["results"]
    meta = result["run_meta"]
    assert {span["component_id"] for span in meta["component_summary"]} == {"inference", "whole"}
    assert meta["work"]["by"] == "camera" and meta["detail"].startswith("whole")

    boxgate(*launcher, "--", "baseline", "app", "--recording", "spans.csv")
    boxgate("judge", "spans.csv", "--profile-dir", "app", "--results-dir", "other")


def test_several_limits_and_the_choice_of_rows_reach_the_board(launcher):
    Path("spans.csv").write_text("camera,a_ms,b_ms\n" + "left,1.5,2.5\nright,9.5,9.5\n" * 100)
    command = (*launcher, "--", "judge", "spans.csv", "--where", "camera=left", "--pool")
    boxgate(*command, "--limit", "a=2ms", "--limit", "b=3ms")
    boxgate(*command, "--limit", "a=1ms", "--limit", "b=3ms", status=1)
