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
