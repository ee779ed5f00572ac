"""A busy machine and a coarse clock are told apart from a slow decoder."""
from pathlib import Path

import pytest
from harness import (
    BACKEND,
    SCENARIO,
    STAGE,
    boxgate,
    edit_json,
    gate,
    payload,
    prints,
    write_baseline,
    write_script,
)
from replaying import COARSE_CLOCK, CPU, HABITS, a_rival, samples_text


def beside_a_rival(habit, limit_ms):
    work = {"provider": str(HABITS / f"{habit}.so"), "cpu": CPU, "warmup": 1}
    write_baseline("profile", iterations=14, backend_ms=limit_ms, stage_ms=limit_ms, how=work)
    with a_rival():
        return gate(status=1)


def test_a_failure_that_is_all_waiting_is_disturbed_and_still_a_failure():
    result = beside_a_rival("yielding", 25)
    meta = result["run_meta"]
    assert result["reason_code"] == "REGRESSION_COMPONENT_P99" and meta["disturbed"] is True
    assert "disturbed" in meta["detail"] and "--priority" in meta["detail"]
    assert "disturbed" in boxgate("verify", "boxgate-results", status=1).stdout


@pytest.mark.parametrize("habit", ["working", "sleeping"])
def test_a_slow_decoder_on_a_busy_machine_is_not_excused(habit):
    meta = beside_a_rival(habit, 1)["run_meta"]
    assert meta["disturbed"] is False and "disturbed" not in meta["detail"]


def script_with_samples(rows, **output):
    """A program that writes samples.csv, and prints no rows."""
    Path("made.csv").write_text(rows)
    document = payload(**output)
    del document["component_latency"]
    write_script(f'cp {Path("made.csv").resolve()} "$BOXGATE_ATTEMPT_DIR/samples.csv"\n'
                 + prints(document))


def test_a_program_that_writes_its_samples_need_not_print_rows():
    script_with_samples(samples_text([(100, 200)] * 1000))
    rows = gate()["run_meta"]["component_latency"]
    assert (rows[BACKEND][0]["p99_ms"], rows[STAGE][0]["p99_ms"]) == (0.1, 0.2)
    boxgate("verify", "boxgate-results")

    script_with_samples(samples_text([(800, 900)] * 1000))
    assert gate(status=1)["reason_code"] == "REGRESSION_COMPONENT_P99"
    script_with_samples("frame_id\n1\n")
    assert "no column is a span" in gate(status=1)["run_meta"]["detail"]


@pytest.mark.parametrize(
    "slow_frame, output, disturbed",
    [
        ((4100, 4200, 4000), {}, True),
        ((4100, 4200, 3000), {}, False),  # slow even without its wait
        ((800, 4900, 4000), {}, False),  # the wait fell outside the backend span, which is slow
        ((4100, 4200, 4000), {"rss_peak_kb": 1e9}, False),  # another failure remains
        ((4100, 4200), {}, False),  # samples without waits
    ],
)
def test_disturbed_means_that_every_failure_would_vanish(slow_frame, output, disturbed):
    usual = (100, 200, 0)[: len(slow_frame)]
    script_with_samples(samples_text([usual] * 980 + [slow_frame] * 20), **output)
    meta = gate(status=1)["run_meta"]
    assert meta["disturbed"] is disturbed
    if disturbed:
        assert meta["disturbance"] == {"frames": 20, "longest_wait_ms": 4}


def test_a_maximum_can_be_disturbed_too():
    script_with_samples(samples_text([(100, 200, 0)] * 999 + [(4100, 4200, 4000)]))
    assert gate()["run_meta"]["disturbed"] is False
    edit_json(
        "profile/script.json",
        lambda baseline: baseline["component_latency_thresholds"][STAGE].update(max_max_ms=2),
    )
    result = gate("--results-dir", "other", status=1)
    assert result["reason_code"] == "REGRESSION_COMPONENT_MAX" and result["run_meta"]["disturbed"]


def test_baseline_derives_no_limits_from_disturbed_runs():
    work = ("--provider", HABITS / "yielding.so", "--cpu", CPU, "--iterations", 14, "--warmup", 0)
    with a_rival():
        refusal = boxgate("baseline", "profile", *work, "--runs", 1, status=2).stderr
        assert "disturbed" in refusal and "--priority" in refusal and not Path("profile").exists()
        boxgate("baseline", "profile", *work, "--backend-p99-ms", 1, "--stage-p99-ms", 1)


@pytest.mark.parametrize("iterations", [14, 1000])
def test_a_clock_too_coarse_for_the_limit_is_a_broken_environment(iterations):
    write_baseline("profile", iterations=iterations, backend_ms=39, stage_ms=39)
    result = gate(env=COARSE_CLOCK, status=1)
    assert result["failure_class"] == "ENV_BROKEN"
    assert "ticks every 4 ms" in result["run_meta"]["detail"]
    boxgate("verify", "boxgate-results", status=1)


def test_the_same_clock_will_do_for_a_long_limit_or_a_clear_failure():
    work = {"provider": str(HABITS / "yielding.so"), "warmup": 0}
    write_baseline("profile", iterations=14, how=work)
    gate(env=COARSE_CLOCK)
    write_baseline("profile", iterations=14, backend_ms=10, how=work)
    assert gate(env=COARSE_CLOCK, status=1)["failure_class"] == "REGRESSION"


def test_another_program_is_held_to_the_machines_clock_too():
    write_script(prints(payload()))
    gate()
    assert gate(env=COARSE_CLOCK, status=1)["failure_class"] == "ENV_BROKEN"


@pytest.mark.parametrize("limits", [(), ("--backend-p99-ms", 30, "--stage-p99-ms", 30)])
def test_baseline_writes_nothing_from_a_coarse_clock(limits):
    refusal = boxgate("baseline", "profile", *limits, env=COARSE_CLOCK, status=2).stderr
    assert "too coarse" in refusal and not Path(f"profile/{SCENARIO}.json").exists()
