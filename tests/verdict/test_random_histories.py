"""A folder's verdict agrees with the model in six_rules.py, whatever happened before."""
import fcntl
import json
import os
import shutil
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path

import pytest
from harness import (
    BUILD,
    FRAMES,
    boxgate,
    boxgate_json,
    edit_json,
    eventually,
    run,
    start,
    write_baseline,
)
from six_rules import BADNESS, random_history, verdict

PROGRAMS = BUILD / "tests/verdict"
EXIT_STATUS = {"PASS": 0, "SKIP": 77, "UNPROVEN": 77, "FAIL": 1}
STEP_AND_REASON = {
    "bad profile": ("preflight", "HARNESS_SCHEMA_INVALID"),
    "no lock": ("lock", "ENV_RUNTIME_CRASH"),
    "kill waiting": ("lock", "ENV_RUNTIME_CRASH"),
    "refuse": ("run", "HARNESS_SCHEMA_INVALID"),
    "pass": ("compare", None),
    "fail": ("compare", "REGRESSION_COMPONENT_P99"),
    "skip": ("skip", None),
    "kill": ("run", "ENV_RUNTIME_CRASH"),
}


def check(seed, history, answer):
    standings = {(s["scenario_id"], s["machine"]): s["status"] for s in answer["scenarios"]}
    assert (answer["status"], standings) == verdict(history.arrived, history.unreadable), seed
    for standing in answer["scenarios"]:
        if standing["status"] in ("FAIL", "UNPROVEN"):
            advice = standing["next_step"]
            assert "`boxgate " in advice or "new results folder" in advice, seed


def result_of(attempt, index):
    step, reason = STEP_AND_REASON[attempt.ending]
    own = {"executable": "plain", "provider": f"version {attempt.provider}"}
    others = {"diagnose": {"executable": "instrumented"}, "other provider": {"provider": "other"}}
    digests = {"baseline": str(attempt.limits), "fixture": str(attempt.fixture), **own}
    digests.update(others.get(attempt.purpose, {}))
    is_canonical = attempt.purpose == "canonical"
    classes = {"ENV": "ENV_BROKEN", "HAR": "HARNESS_ERROR", "REG": "REGRESSION"}
    return {
        "scenario_id": attempt.scenario,
        "modalix_profile_id": attempt.known_profile or "unknown",
        "status": attempt.status,
        "failure_class": reason and classes[reason[:3]],
        "reason_code": reason,
        "timestamp": datetime.fromtimestamp(attempt.date, timezone.utc).isoformat(),
        "run_meta": {
            "format_version": 2,
            "attempt": f"attempt-{index}",
            "phase": step,
            "execution_purpose": "baseline_comparison" if is_canonical else "diagnostic",
            "machine_name": attempt.machine,
            "machine": {"hostname": "every board has this name"},
            "subject": "provider",
            "digests": digests if attempt.shows_programs else {},
            "profile_digests": own if attempt.shows_programs else {},
        },
    }


def line_of(history):
    launched = history.launched
    entries = [
        {
            "result": result_of(attempt, index),
            "held": [launched.index(earlier) for earlier in attempt.held],
            "finished": attempt.finished,
            "damaged": attempt.damaged,
        }
        for index, attempt in enumerate(launched)
    ]
    arrived = [launched.index(attempt) for attempt in history.arrived]
    return json.dumps({"launched": entries, "arrived": arrived, "unreadable": history.unreadable})


def test_the_rules_agree_with_their_model():
    histories = [random_history(seed, 150 if seed % 500 == 0 else 10) for seed in range(5000)]
    lines = run(PROGRAMS / "standings_driver", input="\n".join(map(line_of, histories))).stdout
    answers = [json.loads(line) for line in lines.splitlines()]
    for seed, (history, answer) in enumerate(zip(histories, answers, strict=True)):
        check(seed, history, answer)

    counts = Counter(answer["status"] for answer in answers)
    assert all(counts[status] > 100 for status in BADNESS), counts


def write_setting(attempt):
    """The profile, frames and providers as the attempt finds them."""
    for folder in ("profile", "frames"):
        shutil.rmtree(folder, ignore_errors=True)
    how = {"fixture": "../../frames", "provider": "../../own.so"}
    write_baseline("profile", attempt.scenario, 4, 60000 + attempt.limits, how=how)
    edit_json("profile/profile.json", lambda d: d.update(modalix_profile_id=attempt.profile))
    if attempt.ending == "bad profile":
        Path("profile/profile.json").write_text("{")

    Path("frames").mkdir()
    shutil.copy(FRAMES / ("pen.npz", "jockey.npz")[attempt.fixture], "frames/frame.npz")
    provider = (PROGRAMS / "libobedient_provider.so").read_bytes()
    for name, version in (("own.so", attempt.provider), ("other.so", 2)):
        Path(name).unlink(missing_ok=True)
        Path(name).write_bytes(provider + bytes([version]))


def kill_once(condition, arguments, env):
    with start(*arguments, env={**os.environ, **env}) as gate:
        condition(gate)
        gate.kill()


def launch(attempt, results):
    write_setting(attempt)
    arguments = ["diagnose" if attempt.purpose == "diagnose" else "run"]
    arguments += ["--profile-dir", "profile", "--results-dir", results]
    env = {"ENDING": attempt.ending, "DATE": str(attempt.date)}
    env["LD_PRELOAD"] = str(PROGRAMS / "libwrong_date.so")
    if attempt.on_board:
        context = run(
            PROGRAMS / "board_driver", "context", "results", f"me@{attempt.machine}", env=env
        )
        env["BOXGATE_LAUNCH_CONTEXT"] = context.stdout
    else:
        arguments += ["--machine", attempt.machine]
    if attempt.purpose == "warmup":
        env["SIMA_SSD_PERF_WARMUP"] = "1"
    if attempt.purpose == "other provider":
        arguments += ["--provider", "other.so"]
    if attempt.ending == "no lock":
        env["BOXGATE_LOCK_FILE"] = "absent/lock"

    if attempt.ending == "kill":
        kill_once(lambda gate: eventually(Path("launched").exists), arguments, env)
        Path("launched").unlink()
    elif attempt.ending == "kill waiting":
        with open(os.environ["BOXGATE_LOCK_FILE"], "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            kill_once(lambda gate: gate.stderr.readline(), arguments, env)
    else:
        boxgate(*arguments, env=env, status=EXIT_STATUS[attempt.status])

    # The gate's keeper holds its locks until it has ended the scenario.
    for marker in Path(results).glob("scenario-logs/*/UNFINISHED"):
        with open(marker) as file:
            fcntl.flock(file, fcntl.LOCK_EX)


def play(history):
    names = {}
    for index, (step, attempt) in enumerate(history.steps):
        if step == "fetch":
            run(PROGRAMS / "board_driver", "import", "results", names[attempt].parents[1])
            continue
        results = Path(f"board-{index}" if attempt.on_board else "results")
        before = set(results.glob("scenario-logs/*"))
        launch(attempt, results)
        [names[attempt]] = set(results.glob("scenario-logs/*")) - before

    Path("results/notes.json").write_text('{"status": "FAIL", "by": "no result"}')
    if history.unreadable:
        Path("results/cut.json").write_text('{"scenario_id": "cut", "status": "PA')
    for attempt in history.arrived:
        if attempt.damaged:
            Path("results/scenario-logs", names[attempt].name, "stdout.log").write_text("edited")


@pytest.mark.parametrize("seed", range(48))
def test_the_commands_agree_with_the_model(seed):
    history = random_history(seed, 8)
    play(history)

    expected, _ = verdict(history.arrived, history.unreadable)
    answer = boxgate_json("verify", "results", status=EXIT_STATUS[expected])
    check(seed, history, answer)
    assert len(answer["problems"]) == history.unreadable + sum(a.damaged for a in history.arrived)
    assert answer["ignored"] == ["notes.json"]
    dates = {datetime.fromtimestamp(a.date, timezone.utc).isoformat()[:19] for a in history.arrived}
    assert {s["result"]["timestamp"][:19] for s in answer["scenarios"]} <= dates
