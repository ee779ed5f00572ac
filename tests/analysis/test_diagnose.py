"""A delay is planted in each place, and `diagnose` must name it."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import (
    BOXGATE,
    BUILD,
    FRAMES,
    LIBEXEC,
    PROVIDERS,
    SCENARIO,
    boxgate,
    boxgate_json,
    copy_installation,
    gate,
    payload,
    prints,
    read_json,
    run,
    write_baseline,
    write_script,
)


def follow_advice(diagnosis, program=BOXGATE, status=0):
    """Runs the advised command in a shell, and gives its name; None if there is none."""
    if "`" not in diagnosis["next_step"]:
        return None
    _, command, _ = diagnosis["next_step"].split("`")
    run("sh", "-c", command, env={"PATH": f"{program.parent}:{os.environ['PATH']}"}, status=status)
    return command.split()[1]


@pytest.mark.parametrize(
    "plant, finding, how",
    [
        ("acquisition", "acquisition", {}),
        ("dispatch", "dispatch", {}),
        ("dispatch", "dispatch", {"dispatch": "queued"}),
        ("conversion", "conversion", {"storage": "hwc16"}),
        ("decode", "sleeping", {}),
        ("publication", "publication", {}),
        ("retirement", "retirement", {}),
        ("faults", "page_faults", {}),
        ("preemption", "operating_system", {"cpu": min(os.sched_getaffinity(0))}),
        ("nothing", "crowded_input", {"provider": str(PROVIDERS / "crowded.so")}),
    ],
)
def test_the_planted_cause_is_named(plant, finding, how):
    program = copy_installation("copy")
    shutil.copy(
        BUILD / "tests/analysis/planted_scenario",
        f"copy/libexec/boxgate/perf_{SCENARIO}_instrumented",
    )
    write_baseline("profile", iterations=70, backend_ms=40, stage_ms=40, how={"warmup": 1, **how})
    diagnosis = json.loads(
        run(
            program,
            "diagnose",
            "--profile-dir",
            "profile",
            "--json",
            env={"PLANT": plant},
            status=1,
        ).stdout
    )
    assert diagnosis["finding"] == finding and diagnosis["next_step"]
    assert ("'jockey'" in diagnosis["explanation"]) == (finding == "crowded_input")
    for frame in [diagnosis["typical"], *diagnosis["slowest"]]:
        assert (
            len(frame["phases_ns"]) == 10 and sum(frame["phases_ns"].values()) == frame["stage_ns"]
        )

    advised = {"dispatch": "doctor", "operating_system": "doctor", "crowded_input": "decode"}
    assert follow_advice(diagnosis, program) == advised.get(finding)


def test_the_counts_are_of_the_warmed_window():
    write_baseline("profile", iterations=100)
    diagnosis = boxgate_json("diagnose", "--profile-dir", "profile")
    assert diagnosis["counters"] == {
        "allocations": 0,
        "imports": 0,
        "copied_bytes": 0,
        "queue_operations": 200,
        "wake_ups": 0,
    }
    assert diagnosis["result"]["run_meta"]["execution_purpose"] == "diagnostic"
    counters = boxgate_json(
        "diagnose", "--profile-dir", "profile", "--storage", "hwc16", "--dispatch", "queued"
    )["counters"]
    assert counters["copied_bytes"] == 100 * 1917 * 95 and counters["wake_ups"] > 0


def test_from_repeats_the_failed_work_and_says_when_it_is_not_reproduced():
    shutil.copy(PROVIDERS / "steady.so", "decoder.so")
    write_baseline(
        "profile",
        iterations=14,
        backend_ms=39,
        how={"provider": "../../decoder.so", "top_k": 7, "warmup": 1},
    )
    failure = gate(status=1)
    shutil.rmtree("profile")
    diagnosis = boxgate_json("diagnose", "--from", "boxgate-results", status=1)
    assert (diagnosis["finding"], diagnosis["reproduced"]) == ("sleeping", True)
    assert diagnosis["result"]["run_meta"]["work"] == failure["run_meta"]["work"]
    shutil.copy(PROVIDERS / "right.so", "decoder.so")
    shown = boxgate("diagnose", "--from", "boxgate-results").stdout
    assert "not reproduced" in shown and "the provider is not the failed attempt's" in shown
    assert read_json(f"boxgate-results/{SCENARIO}.json") == failure
    again = boxgate_json("diagnose", "--from", "boxgate-results")
    assert follow_advice(again, status=1) == "verify"


def test_a_crash_after_the_last_frame_is_not_taken_for_a_run_within_its_limits():
    write_baseline("profile", iterations=14, backend_ms=1e-4)
    late_crash = ("--wrapper", """sh -c '"$@"; exit 3' sh""")
    diagnosis = boxgate_json("diagnose", "--profile-dir", "profile", *late_crash, status=1)
    assert diagnosis["finding"] == "unavailable" and "status 3" in diagnosis["explanation"]


def test_a_report_advises_the_diagnosis_of_its_own_failure():
    write_baseline("profile", iterations=14, backend_ms=1e-4)
    gate("--results-dir", "my results", status=1)
    [series] = json.loads(boxgate("report", "my results", "--format", "json").stdout)["series"]
    advice = {"next_step": series["next_step"].partition(" says where")[0]}
    assert follow_advice(advice, status=1) == "diagnose"
    assert len(list(Path("my results").rglob("phases.csv"))) == 1


def test_the_built_in_decoder_can_be_benched_as_advised():
    write_baseline("profile", iterations=14, backend_ms=1e-4, how={"dtype": "bf16", "top_k": 7})
    diagnosis = boxgate_json("diagnose", "--profile-dir", "profile", status=1)
    assert follow_advice(diagnosis) == "bench" and "--top-k 7" in diagnosis["next_step"]


def test_there_must_be_a_failure_to_repeat_and_another_program_has_no_phases():
    write_script(prints(payload()))
    gate()
    assert "no failed attempt" in boxgate("diagnose", "--from", "boxgate-results", status=2).stderr
    assert "phases are unavailable" in boxgate("diagnose", "--profile-dir", "profile").stdout


def program_without_debug_info(kind, folder):
    """Debug information names the fields of types that no code in the program uses."""
    program = Path(LIBEXEC, f"perf_{SCENARIO}_{kind}")
    subprocess.run(["objcopy", "--strip-debug", program, folder / kind], check=True)
    return (folder / kind).read_bytes()


def test_the_normal_program_holds_no_instrumented_events(tmp_path):
    normal = program_without_debug_info("test", tmp_path)
    instrumented = program_without_debug_info("instrumented", tmp_path)
    added = (b"timer_create", b"thread-self", b"costs_before_round")
    for trace_of_it in (b"bg_probe", b"phases.csv", b"acquired_ns", b"queue_operations", *added):
        assert trace_of_it in instrumented and trace_of_it not in normal


def test_every_crowded_input_is_named_with_its_own_frames():
    Path("frames").mkdir()
    for name, source in {"a": "jockey", "b": "jockey", "c": "pen", "d": "pen", "e": "pen"}.items():
        shutil.copy(FRAMES / f"{source}.npz", f"frames/{name}.npz")
    work = {"fixture": "../../frames", "provider": str(PROVIDERS / "crowded.so"), "warmup": 1}
    write_baseline("profile", iterations=15, backend_ms=40, stage_ms=40, how=work)

    diagnosis = boxgate_json("diagnose", "--profile-dir", "profile", status=1)
    crowded = [row for row in diagnosis["inputs"] if row["crowded"]]
    assert sorted(row["input"] for row in crowded) == ["a", "b"]
    assert crowded == diagnosis["inputs"][:2] and len(diagnosis["inputs"]) == 5
    assert all(row["frames"] == 3 and row["decode_p50_ms"] >= 60 for row in crowded)
    assert diagnosis["finding"] == "crowded_input"
    assert diagnosis["explanation"].count("of its 3 frames") == 2

    shown = boxgate("diagnose", "--profile-dir", "profile", status=1).stdout
    assert sum(line.endswith(" crowded") and "." in line for line in shown.splitlines()) >= 2


def test_allocations_in_warmed_frames_are_remarked_on():
    write_baseline("profile", iterations=28)
    command = ("diagnose", "--profile-dir", "profile")
    # With ties at the cut, boxgate's check of a provider's output allocates.
    quiet = boxgate_json(*command, "--provider", PROVIDERS / "right.so", "--top-k", "7")
    assert quiet["remarks"] == []
    shown = boxgate(*command, "--provider", BUILD / "tests/replay/providers/allocating.so").stdout
    assert "28 warmed frames made 28 allocations" in shown
