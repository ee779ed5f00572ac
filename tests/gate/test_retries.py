"""`run --retries` runs a disturbed failure again, and no other."""
import sys
from pathlib import Path

import pytest
from harness import SOURCE, boxgate, boxgate_json, payload, prints, write_script

sys.path.append(str(SOURCE / "tests/replay"))
from replaying import samples_text  # noqa: E402

USUAL = (100, 200, 0)
FRAMES = {
    "healthy": [USUAL] * 1000,
    "disturbed": [USUAL] * 980 + [(4100, 4200, 4000)] * 20,
    "slow": [USUAL] * 980 + [(4100, 4200, 0)] * 20,
}


def write_scenario(name, *turns):
    """Its launches go as `turns` say, one after another; "crash" writes no samples."""
    document = payload()
    del document["component_latency"]
    for number, turn in enumerate(turns, 1):
        if turn != "crash":
            Path(f"{name}-{number}.csv").write_text(samples_text(FRAMES[turn]))
    here = Path(name).resolve()
    body = f"""echo >> {here}.launches
cp {here}-$(wc -l < {here}.launches).csv "$BOXGATE_ATTEMPT_DIR/samples.csv" || exit 1
"""
    write_script(body + prints(document), scenario=name)


def launches(name):
    return len(Path(f"{name}.launches").read_text())


@pytest.mark.parametrize(
    "turns, retries, tried, status",
    [
        (("disturbed", "disturbed", "healthy", "healthy"), 5, 3, 0),
        (("disturbed", "disturbed", "healthy"), 1, 2, 1),
        (("disturbed", "healthy"), 0, 1, 1),
        (("disturbed", "slow", "healthy"), 5, 2, 1),
        (("slow", "healthy"), 5, 1, 1),
        (("crash", "healthy"), 5, 1, 1),
    ],
)
def test_only_a_disturbed_failure_is_run_again(turns, retries, tried, status):
    write_scenario("own", *turns)
    said = boxgate_json("run", "--profile-dir", "profile", "--retries", retries, status=status)
    assert launches("own") == tried == len(list(Path("boxgate-results/scenario-logs").iterdir()))

    [last] = said["results"]
    assert last["run_meta"]["execution_purpose"] == "baseline_comparison"
    assert len(said.get("retried", [])) == tried - 1
    verified = boxgate("verify", "boxgate-results", status=status).stdout
    assert ("flaky" in verified.lower()) == (status == 0)


@pytest.mark.parametrize("other, status", [("healthy", 0), ("slow", 1)])
def test_the_other_scenarios_keep_their_results(other, status):
    write_scenario("first", "disturbed", "healthy")
    write_scenario("second", other, "healthy")
    where = ("--repo-root", ".", "--results-dir", "results")
    said = boxgate("run", "--profile-dir", "profile", *where, "--retries", 2, status=status).stdout
    assert "Running first again" in said and (launches("first"), launches("second")) == (2, 1)
    assert sorted(path.stem for path in Path("results").glob("*.json")) == ["first", "second"]
    boxgate("verify", "results", status=status)
