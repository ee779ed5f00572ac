"""The retries of one launch come back in their order."""
import sys

from harness import SOURCE, boxgate, boxgate_json

sys.path.append(str(SOURCE / "tests/gate"))
from test_retries import write_scenario  # noqa: E402


def test_a_retry_that_passes_clears_the_disturbed_failure(launcher):
    write_scenario("own", "disturbed", "healthy")
    boxgate(*launcher, "--", "run", "--profile-dir", "profile", "--retries", 1)
    [standing] = boxgate_json("verify", "boxgate-results")["scenarios"]
    assert standing["status"] == "PASS" and standing["flaky"]
