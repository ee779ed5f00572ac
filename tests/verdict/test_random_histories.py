"""The verdict of a folder or a history agrees with the model in six_rules.py."""
import fcntl
import json
import os
import shutil
from collections import Counter
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import pytest
from harness import (
    BUILD,
    FRAMES,
    SOURCE,
    boxgate,
    boxgate_json,
    edit_json,
    eventually,
    run,
    start,
    write_baseline,
)
from six_rules import BADNESS, RECIPES, UNSETTLED, in_turn, random_history, verdict

PROGRAMS = BUILD / "tests/verdict"
EXIT_STATUS = {"PASS": 0, "SKIP": 77, "UNPROVEN": 77, "FAIL": 1}
STEP_AND_REASON = {
    "bad profile": ("preflight", "HARNESS_SCHEMA_INVALID"),
    "no lock": ("lock", "ENV_RUNTIME_CRASH"),
    "kill waiting": ("lock", "ENV_RUNTIME_CRASH"),
    "refuse": ("run", "HARNESS_SCHEMA_INVALID"),
    "pass": ("compare", None),
    "cut short": ("preflight", "HARNESS_SCHEMA_INVALID"),
    "fail": ("run", "HARNESS_COMPONENT_UNRELIABLE"),
    "slow": ("compare", "REGRESSION_COMPONENT_P99"),
    "skip": ("skip", None),
    "kill": ("run", "ENV_RUNTIME_CRASH"),
}


def statuses(answer):
    standings = answer.get("scenarios") or answer["series"]
    return answer["status"], {(s["scenario_id"], s["machine"]): s["status"] for s in standings}


def check(seed, history, answer):
    assert statuses(answer) == verdict(history.arrived), seed
    for standing in answer.get("scenarios") or answer["series"]:
        if standing["status"] in ("FAIL", "UNPROVEN"):
            advice = standing["next_step"]
            assert "`boxgate " in advice or "new results folder" in advice, seed


def identity_of(attempt):
    limits = {} if attempt.ending == "bad profile" else {"baseline": str(attempt.limits)}
    if not attempt.is_run:
        return {"subject": "recorded", "digests": {**limits, "input": str(attempt.recording)}}
    if attempt.ending in UNSETTLED:
        return {"subject": "provider", "digests": limits}

    own = {"executable": "plain", "provider": str(attempt.provider), **limits}
    own["libraries"] = str(attempt.library)
    others = {"diagnose": {"executable": "instrumented"}, "other provider": {"provider": "other"}}
    identity = {
        "subject": "provider",
        "digests": {**own, "fixture": str(attempt.fixture), **others.get(attempt.purpose, {})},
        "profile_digests": {**own, "work": str(attempt.fixture)},
    }
    if attempt.ending in ("pass", "slow"):
        identity["measured"] = {"recipe": RECIPES[attempt.fixture]}
    return identity


def result_of(attempt, index):
    step, reason = STEP_AND_REASON[attempt.ending]
    is_canonical = attempt.purpose == "canonical"
    classes = {"ENV": "ENV_BROKEN", "HAR": "HARNESS_ERROR", "REG": "REGRESSION"}
    time = datetime.fromtimestamp(attempt.date, timezone.utc).isoformat()
    checkout = f"/runner-{attempt.folder}"
    return {
        "scenario_id": attempt.scenario,
        "modalix_profile_id": "unknown" if attempt.known_profile is None else str(attempt.profile),
        "status": attempt.status,
        "failure_class": reason and classes[reason[:3]],
        "reason_code": reason,
        "timestamp": time,
        "run_meta": {
            "format_version": 3,
            "attempt": f"attempt-{index}",
            "phase": step,
            "execution_purpose": "baseline_comparison" if is_canonical else "diagnostic",
            "machine_name": attempt.machine,
            "machine": {"hostname": "every board has this name"},
            "launched_at": time,
            "revision": f"r{attempt.revision}" if attempt.revision else None,
            "cwd": checkout,
            "selection": {"profile_dir": f"{checkout}/profile-{attempt.profile_folder}"},
            **identity_of(attempt),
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
            "bare": attempt.bare,
        }
        for index, attempt in enumerate(launched)
    ]
    folders = [
        [launched.index(attempt) for attempt in history.arrived if attempt.folder == folder]
        for folder in history.given
    ]
    return json.dumps({"launched": entries, "folders": folders})


def answers_to(histories):
    lines = run(PROGRAMS / "standings_driver", input="\n".join(map(line_of, histories))).stdout
    answers = [json.loads(line) for line in lines.splitlines()]
    assert len(answers) == len(histories)
    return answers


def test_the_rules_agree_with_their_model():
    histories = [random_history(seed, 100 if seed % 500 == 0 else 10) for seed in range(5000)]
    answers = answers_to(histories)
    for seed, (history, answer) in enumerate(zip(histories, answers)):
        check(seed, history, answer)

    counts = Counter(answer["status"] for answer in answers)
    assert all(counts[status] > 50 for status in BADNESS), counts


def has_other_setting(earlier, later):
    """Whether a failure is followed by a pass at another revision, with other limits or work."""
    return any(
        (bad.status, good.status) == ("FAIL", "PASS")
        and (bad.limits, bad.work) != (good.limits, good.work)
        and not (bad.revision == good.revision != 0)
        for bad in earlier
        for good in later
    )


def test_a_split_into_folders_matters_only_where_limits_or_work_changed():
    splits = []
    for seed in range(600):
        attempts = random_history(seed, 8).launched
        splits += [(seed, attempts, cut) for cut in range(len(attempts))]
    answers = answers_to([in_turn(a, [i >= cut for i in range(len(a))]) for _, a, cut in splits])

    eased = 0
    for (seed, attempts, cut), answer in zip(splits, answers):
        if cut == 0:
            _, whole = statuses(answer)
        for place, status in statuses(answer)[1].items():
            if status != whole[place]:
                assert whole[place] == "FAIL", seed
                assert has_other_setting(attempts[:cut], attempts[cut:]), seed
                eased += 1
    assert eased > 5


@pytest.mark.parametrize("new_folder", [False, True])
def test_a_healthy_subject_is_led_back_to_a_pass_by_running_each_thing_again(new_folder):
    histories = []
    for seed in range(600):
        before = [replace(a, damaged=False) for a in random_history(seed, 8).launched]
        fixed = {"purpose": "canonical", "ending": "pass", "revision": 99, "bare": False}
        again = [replace(a, recording=None if a.is_run else 99, **fixed) for a in before]
        folders = [a.folder for a in before] + [before[-1].folder + new_folder] * len(again)
        histories.append(in_turn(before + again, folders))
    assert {answer["status"] for answer in answers_to(histories)} == {"PASS"}


def write_setting(attempt):
    """The profile, frames and providers as the attempt finds them. Returns the profile's folder."""
    profile = f"profile-{attempt.profile_folder}"
    for folder in (profile, "frames"):
        shutil.rmtree(folder, ignore_errors=True)
    how = {"fixture": "../../frames", "provider": "../../own.so"}
    write_baseline(profile, attempt.scenario, 4, 60000 + attempt.limits, how=how)
    edit_json(
        f"{profile}/profile.json", lambda d: d.update(modalix_profile_id="pq"[attempt.profile])
    )
    if attempt.ending == "bad profile":
        Path(profile, "profile.json").write_text("{")

    Path("frames").mkdir()
    frames = (FRAMES / "pen.npz", FRAMES / "jockey.npz", SOURCE / "fixtures/yolov8n/soccer.npz")
    shutil.copy(frames[attempt.fixture], "frames/frame.npz")
    for name, built, version in (
        ("own.so", "liblinked_provider.so", attempt.provider),
        ("other.so", "liblinked_provider.so", 2),
        ("libdec.so", "dec-0/libdec.so", attempt.library),
    ):
        Path(name).unlink(missing_ok=True)
        Path(name).write_bytes((PROGRAMS / built).read_bytes() + bytes([version]))
    return profile


def write_recording(attempt):
    """The same spans come with other bytes every time."""
    ms = (90000 if attempt.ending == "fail" else 10) + attempt.recording
    rows = [f"{ms}.{n}01,{ms}.{n}51,{attempt.date}" for n in range(4)]
    text = "\n".join(["backend_ms,stage_ms,day", *rows, ""])
    Path("spans.csv").write_text(text + "10." if attempt.ending == "cut short" else text)


def kill_once(condition, arguments, env):
    with start(*arguments, env={**os.environ, **env}) as gate:
        condition(gate)
        gate.kill()


def launch(attempt, results):
    arguments = ["diagnose" if attempt.purpose == "diagnose" else "run", attempt.scenario]
    if not attempt.is_run:
        write_recording(attempt)
        arguments = ["judge", "spans.csv", "--scenario", attempt.scenario]
    arguments += ["--profile-dir", write_setting(attempt), "--results-dir", results]
    if attempt.revision:
        arguments += ["--revision", f"r{attempt.revision}"]
    env = {"ENDING": attempt.ending, "DATE": str(attempt.date)}
    env["LD_PRELOAD"] = str(PROGRAMS / "libwrong_date.so")
    if attempt.on_board:
        asked = ("context", f"results-{attempt.folder}", f"me@{attempt.machine}")
        context = run(PROGRAMS / "board_driver", *asked, env=env)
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
        status = 2 if attempt.ending == "cut short" else EXIT_STATUS[attempt.status]
        boxgate(*arguments, env=env, status=status)

    # The gate's keeper holds its locks until it has ended the scenario.
    for marker in Path(results).glob("scenario-logs/*/UNFINISHED"):
        with open(marker) as file:
            fcntl.flock(file, fcntl.LOCK_EX)


def play(history):
    names = {}
    for index, (step, attempt) in enumerate(history.steps):
        home = f"results-{attempt.folder}"
        if step == "fetch":
            run(PROGRAMS / "board_driver", "import", home, names[attempt].parents[1])
            continue
        results = Path(f"board-{index}" if attempt.on_board else home)
        before = set(results.glob("scenario-logs/*"))
        launch(attempt, results)
        [names[attempt]] = set(results.glob("scenario-logs/*")) - before

    for attempt in history.arrived:
        if attempt.damaged:
            evidence = Path(f"results-{attempt.folder}/scenario-logs", names[attempt].name)
            (evidence / "stdout.log").write_text("edited")


@pytest.mark.parametrize("seed", range(48))
def test_the_commands_agree_with_the_model(seed):
    history = random_history(seed, 8, playable=True)
    play(history)

    folders = [f"results-{folder}" for folder in history.given]
    report = json.loads(boxgate("report", *folders, "--format", "json").stdout)
    check(seed, history, report)
    assert len(report["problems"]) == sum(a.damaged for a in history.arrived)
    if len(folders) == 1:
        answer = boxgate_json("verify", *folders, status=EXIT_STATUS[report["status"]])
        check(seed, history, answer)
        dates = {
            datetime.fromtimestamp(a.date, timezone.utc).isoformat()[:19] for a in history.arrived
        }
        assert {s["result"]["timestamp"][:19] for s in answer["scenarios"]} <= dates
