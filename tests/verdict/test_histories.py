"""Ordinary histories that must not end in an unearned PASS, a wrong failure or a lost record."""
import fcntl
import json
import os
import shutil
import signal
import zipfile
from pathlib import Path

import pytest
from harness import (
    BUILD,
    FRAMES,
    SCENARIO,
    as_ordinary_user,
    attempt_of,
    boxgate,
    boxgate_json,
    copy_installation,
    edit_json,
    eventually,
    gate,
    payload,
    prints,
    read_json,
    run,
    start,
    write_baseline,
    write_json,
    write_program,
    write_script,
)

SANITIZED = True
RESULTS = Path("boxgate-results")
PROGRAMS = BUILD / "tests/verdict"
SOMETIMES = '[ "$ENDING" = fail ] && exit 1\n' + prints(payload())
FAILING = {"env": {"ENDING": "fail"}, "status": 1}


def standing(status):
    [only] = boxgate_json("verify", RESULTS, status=status)["scenarios"]
    return only


def own_provider(version):
    Path("own.so").unlink(missing_ok=True)
    Path("own.so").write_bytes((PROGRAMS / "libobedient_provider.so").read_bytes() + bytes(version))
    return run("sha256sum", "own.so").stdout[:64]


def own_profile(folder="profile", **how):
    write_baseline(folder, iterations=20, how=how)


def copy_frames(*names):
    Path("frames").mkdir()
    for name in names:
        shutil.copy(FRAMES / f"{name}.npz", "frames")


def hold_the_lock():
    lock = open(os.environ["BOXGATE_LOCK_FILE"], "w")
    fcntl.flock(lock, fcntl.LOCK_EX)
    return lock


def start_waiting():
    waiting = start("run", "--profile-dir", "profile")
    assert "waiting" in waiting.stderr.readline()
    return waiting


def test_a_pass_on_one_machine_clears_nothing_on_another():
    write_script(SOMETIMES)
    gate("--machine", "A", **FAILING)
    shown = boxgate("run", "--profile-dir", "profile", "--machine", "B").stderr
    assert "script on A stands as FAIL" in shown and "--machine A" in shown

    report = boxgate_json("verify", RESULTS, status=1)
    assert [(s["machine"], s["status"], s["flaky"]) for s in report["scenarios"]] == [
        ("A", "FAIL", False),
        ("B", "PASS", False),
    ]
    assert "new results folder" in report["scenarios"][0]["next_step"]


def test_the_command_that_is_advised_clears_the_failure():
    write_script(SOMETIMES, folder="my 'profile'")
    results = "my results"
    gate("--machine", "rack 7", "--results-dir", results, profile="my 'profile'", **FAILING)
    [failed] = boxgate_json("verify", results, status=1)["scenarios"]

    command = failed["next_step"].split("`")[1]
    run("sh", "-c", command, env={"PATH": f"{BUILD}/bin:{os.environ['PATH']}"})
    boxgate("verify", results)


def test_a_pass_under_a_laptops_profile_does_not_clear_the_boards():
    own_profile("board")
    own_profile("laptop")
    edit_json("board/profile.json", lambda d: d.update(board_class="modalix-homogeneous"))
    assert "Cortex-A65" in gate(profile="board", status=1)["run_meta"]["detail"]
    gate(profile="laptop")

    failed = standing(1)
    assert "the board class" in failed["note"] and "No run on that" in failed["next_step"]


@pytest.mark.parametrize("ending, status, word", [("fail", 1, "FAIL"), ("pass", 77, "UNPROVEN")])
def test_a_pass_does_not_speak_for_a_changed_provider(ending, status, word):
    own_profile(provider="../../own.so")
    own_provider(1)
    gate()
    own_provider(2)
    gate(env={"SIMA_SSD_PERF_WARMUP": "5", "ENDING": ending}, status=int(ending == "fail"))

    changed = standing(status)
    assert changed["status"] == word and "with SIMA_SSD_PERF_WARMUP unset" in changed["next_step"]
    gate()
    standing(0)


def test_a_script_that_is_an_argument_is_part_of_the_subject():
    write_baseline("profile", "script", how={"command": ["sh", "./bench.sh"]})
    script = Path("profile/scenarios/bench.sh")
    script.write_text("exit 1")
    gate(status=1)
    script.write_text(prints(payload()))
    gate()
    assert not standing(0)["flaky"]

    script.write_text("exit 2")
    gate("--iterations", "1000", status=1)
    standing(1)


def test_diagnosing_or_trying_another_provider_leaves_a_pass_alone():
    own_profile()
    own_provider(1)
    gate()
    boxgate("diagnose", "--profile-dir", "profile")
    gate("--provider", "own.so", **FAILING)
    standing(0)


def test_deleting_the_frames_that_failed_clears_nothing():
    copy_frames("pen", "jockey")
    own_profile(fixture="../../frames", provider="../../own.so")
    own_provider(1)
    gate(**FAILING)
    Path("frames/jockey.npz").unlink()
    gate()
    assert "fixture" in standing(1)["note"]

    shutil.copy(FRAMES / "jockey.npz", "frames")
    gate()
    standing(0)


def test_spelling_out_a_default_is_the_same_work():
    own_profile(provider="../../own.so")
    own_provider(1)
    gate(**FAILING)
    gate("--storage", "cblock", "--top-k", "24")
    standing(0)


def test_other_expected_output_is_other_work():
    own_profile(expected="../../expected.json")
    write_json("expected.json", boxgate_json("decode", FRAMES, "--iou-threshold", "0.2"))
    write_json("other.json", boxgate_json("decode", FRAMES))
    gate(status=1)

    assert gate("--expected", "other.json")["run_meta"]["execution_purpose"] == "diagnostic"
    standing(1)
    shutil.copy("other.json", "expected.json")
    gate()
    assert "expected" in standing(1)["note"]


def test_a_diagnostic_pass_alone_is_unproven():
    own_profile()
    shown = boxgate("run", "--profile-dir", "profile", "--score-threshold", "1").stderr
    unproven = standing(77)
    assert unproven["status"] == "UNPROVEN" and f"`boxgate run {SCENARIO} " in unproven["next_step"]
    assert unproven["next_step"] in shown
    assert unproven["next_step"] in boxgate("verify", RESULTS, "--allow-skip").stdout


def test_a_run_that_cannot_take_the_lock_is_a_failure():
    write_script(SOMETIMES)
    gate()
    boxgate("run", "--profile-dir", "profile", env={"BOXGATE_LOCK_FILE": "absent/lock"}, status=1)
    assert "absent/lock" in standing(1)["result"]["run_meta"]["detail"]
    assert read_json(RESULTS / "script.json")["status"] == "FAIL"
    gate()
    assert not standing(0)["flaky"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_ended_while_it_waits_is_a_failure(ending):
    write_script(SOMETIMES)
    gate()
    with hold_the_lock(), start_waiting() as waiting:
        waiting.send_signal(ending)
    assert "never finished" in standing(1)["result"]["run_meta"]["detail"]
    assert not (RESULTS / "script.json").exists()
    gate()
    standing(0)


def test_the_provider_is_the_one_that_ran_after_the_wait():
    own_profile(provider="../../own.so")
    own_provider(1)
    with hold_the_lock():
        waiting = start_waiting()
        replaced = own_provider(2)
    waiting.communicate()
    assert standing(0)["result"]["run_meta"]["digests"]["provider"] == replaced


@pytest.mark.parametrize("first, second, status", [("pass", "fail", 1), ("fail", "pass", 0)])
def test_order_is_that_of_the_launches_and_not_of_the_commands(first, second, status):
    write_script('[ "$(cat ending)" = fail ] && exit 1\n' + prints(payload()))
    with hold_the_lock():
        waiting = start_waiting()
        Path("ending").write_text(first)
        gate(env={"BOXGATE_LOCK_FILE": "another lock"}, status=int(first == "fail"))
        Path("ending").write_text(second)
    waiting.communicate()

    report = boxgate_json("verify", RESULTS, status=status)
    assert (
        report["problems"] == [] and read_json(RESULTS / "script.json")["status"] == second.upper()
    )


def test_a_pass_clears_no_failure_that_it_overlapped():
    stalls = '[ "$ENDING" = fail ] && touch began && until [ -e go ]; do sleep 0.01; done\n'
    write_script(stalls + SOMETIMES)
    with start("run", "--profile-dir", "profile", env={**os.environ, "ENDING": "fail"}):
        eventually(Path("began").exists)
        gate(env={"BOXGATE_LOCK_FILE": "another lock"})
        Path("go").touch()
    assert "launched before" in standing(1)["note"]


def test_runs_with_different_locks_keep_all_their_records():
    write_script(prints(payload()))
    runs = [
        start(
            "run", "--profile-dir", "profile", env={**os.environ, "BOXGATE_LOCK_FILE": f"lock{i}"}
        )
        for i in range(24)
    ]
    assert [(each.communicate(), each.returncode)[1] for each in runs] == [0] * 24
    assert len(standing(0)["attempts"]) == len(os.listdir(RESULTS / "runs")) == 24


def test_a_forced_baseline_leaves_the_profiles_other_files_alone():
    shutil.copytree(FRAMES.parent / "profiles/modalix_default", "p")
    before = {path: path.read_bytes() for path in Path("p").rglob("*.json")}
    limits = ("--backend-p99-ms", "60000", "--stage-p99-ms", "60000", "--iterations", "20")
    boxgate("baseline", "p", "--scenario", "extra", "--force", *limits)
    assert Path("p/extra.json").exists() and before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize("results", ["profile", "link", "profile/scenarios"])
def test_results_are_not_written_into_the_profile(results):
    own_profile()
    Path("link").symlink_to("profile")
    before = {path: path.is_dir() or path.read_bytes() for path in Path("profile").rglob("*")}
    done = boxgate("run", "--profile-dir", "profile", "--results-dir", results, status=2)
    assert "--results-dir" in done.stderr
    assert before == {
        path: path.is_dir() or path.read_bytes() for path in Path("profile").rglob("*")
    }


@pytest.mark.parametrize("content", ['{"notes": 1}', "[]", "", '{"scenario_id": "script", "sta'])
def test_a_file_in_a_results_place_is_named_and_left(content):
    write_script(SOMETIMES)
    RESULTS.mkdir()
    (RESULTS / "script.json").write_text(content)
    assert "script.json" in boxgate("run", "--profile-dir", "profile", status=2).stderr
    assert (
        os.listdir(RESULTS) == ["script.json"] and (RESULTS / "script.json").read_text() == content
    )


def test_files_that_are_no_results_are_named_and_decide_nothing():
    write_script(SOMETIMES)
    gate()
    strays = {
        "coverage.json": "[1, 2]",
        "printed.json": json.dumps(boxgate_json("verify", RESULTS)),
        "redirected.json": "",
        "runs/000001 (copy).json": (RESULTS / "runs/000001.json").read_text(),
        "runs/2027-notes.json": "{}",
        "scenario-logs/README": "",
    }
    for name, content in strays.items():
        (RESULTS / name).write_text(content)

    Path("profile/profile.json").rename("kept.json")
    gate(status=1)
    Path("kept.json").rename("profile/profile.json")
    gate()
    assert sorted(boxgate_json("verify", RESULTS)["ignored"]) == sorted(strays)
    assert strays == {name: (RESULTS / name).read_text() for name in strays}


@pytest.mark.parametrize(
    "content", ['{"failure_class": "REGRESSION", "met', "", '{"scenario_id": "b", "status": "?"}']
)
def test_an_unreadable_result_of_neats_runner_is_a_named_failure(content):
    passed = {"scenario_id": "a", "modalix_profile_id": "p", "status": "PASS", "run_meta": {}}
    write_json("neat/a.json", {**passed, "failure_class": None, "reason_code": None})
    Path("neat/b.json").write_text(content)
    shown = boxgate("report", "neat", "--format", "markdown").stdout
    assert "FAIL" in shown.splitlines()[0] and "b.json" in shown.replace("\\", "")


def test_a_mistyped_scenario_leaves_no_record():
    own_profile()
    shown = boxgate("run", "--profile-dir", "profile", "ssd_mobilenet", status=2).stderr
    assert f"it has {SCENARIO}" in shown and not RESULTS.exists()


@pytest.mark.parametrize("option", ["--labels", "--fixture", "--provider"])
def test_a_mistyped_file_does_not_fail_the_folder_for_good(option):
    own_profile()
    assert "typo" in gate(option, "typo", status=1)["run_meta"]["detail"]
    standing(1)
    gate()
    assert not standing(0)["flaky"]


def test_a_mistyped_profile_fails_the_scenarios_that_the_folder_has():
    write_script(SOMETIMES)
    gate()
    boxgate("run", "--profile-dir", "typo", status=1)
    assert standing(1)["scenario_id"] == "script"
    gate()
    standing(0)


def test_modes_follow_the_umask_and_a_denied_read_is_called_that(open_folder):
    program = copy_installation(open_folder)
    write_script(SOMETIMES)
    folder = attempt_of(gate("--results-dir", open_folder / "results", umask=0o022))
    modes = {path.stat().st_mode & 0o777 for path in (open_folder / "results").rglob("*")}
    assert modes == {0o755, 0o644}
    run(program, "verify", "results", **as_ordinary_user(open_folder))

    for path in (folder / "stdout.log", folder):
        path.chmod(0)
        shown = run(program, "verify", "results", status=1, **as_ordinary_user(open_folder)).stdout
        assert "not allowed to read" in shown and "damaged" not in shown
    folder.chmod(0o755)


def test_an_archive_may_lose_empty_files():
    write_script(SOMETIMES)
    gate(**FAILING)
    with hold_the_lock(), start_waiting() as waiting:
        waiting.kill()
    gate()
    with zipfile.ZipFile("kept.zip", "w") as archive:
        for path in RESULTS.rglob("*"):
            if path.is_file() and path.stat().st_size > 0:
                archive.write(path)
    shutil.rmtree(RESULTS)
    shutil.unpack_archive("kept.zip")
    boxgate("verify", RESULTS)


def test_changed_line_ends_fail_and_are_named():
    write_script(SOMETIMES)
    gate()
    for path in [path for path in RESULTS.rglob("*") if path.is_file()]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    [problem] = boxgate_json("verify", RESULTS, status=1)["problems"]
    assert "line ends" in problem and ".gitattributes" in problem


@pytest.mark.parametrize("kind", ["provider", "command"])
def test_diagnosing_after_the_checkout_has_moved(kind):
    Path("checkout").mkdir()
    os.chdir("checkout")
    if kind == "provider":
        copy_frames("pen")
        own_provider(1)
        how = {"fixture": "../../frames", "provider": "../../own.so"}
        write_baseline("profile", iterations=20, backend_ms=1e-6, how=how)
    else:
        write_script(prints(payload({"ms": 0.8}, {"ms": 0.8})))
    gate(status=1)
    os.chdir("..")
    Path("checkout").rename("moved")

    repeat = ("diagnose", "--from", "moved/boxgate-results")
    lost = boxgate_json(*repeat, status=1)
    assert (lost["finding"], lost["reproduced"]) == ("unavailable", False)
    assert "--profile-dir" in lost["next_step"]
    found = boxgate_json(*repeat, "--profile-dir", "moved/profile", status=1)
    assert found["reproduced"] and found["changed"] == []
    assert found["result"]["reason_code"] == "REGRESSION_COMPONENT_P99"


def launch_on_board(folder, **keywords):
    context = run(PROGRAMS / "board_driver", "context", RESULTS, "root@board").stdout
    env = {"BOXGATE_LAUNCH_CONTEXT": context, **keywords.pop("env", {})}
    boxgate("run", "--profile-dir", "profile", "--results-dir", folder, env=env, **keywords)


def fetch(folder, into=RESULTS, status=0):
    shutil.rmtree("staged", ignore_errors=True)
    shutil.copytree(folder, "staged")
    return run(PROGRAMS / "board_driver", "import", into, "staged", status=status)


def test_a_pass_that_is_fetched_late_clears_nothing():
    write_script(SOMETIMES)
    launch_on_board("old pass")
    launch_on_board("failure", **FAILING)
    fetch("failure")
    fetch("old pass")

    failed = standing(1)
    assert (
        failed["machine"] == "board" and "`boxgate devkit root@board -- run" in failed["next_step"]
    )
    assert read_json(RESULTS / "script.json")["status"] == "FAIL"
    launch_on_board("new pass")
    for folder in ("new pass", "failure", "old pass"):
        fetch(folder)
    assert len(standing(0)["attempts"]) == 3


def test_an_interrupted_import_never_passes_and_can_be_completed():
    write_script(prints(payload()), scenario="a")
    write_script("exit 1", scenario="b")
    launch_on_board("board", status=1)
    [first] = Path("board/scenario-logs").glob("a-*")
    shutil.copytree(first, RESULTS / "scenario-logs" / first.name)
    assert "fetch again" in boxgate("verify", RESULTS, status=1).stdout

    fetch("board")
    report = boxgate_json("verify", RESULTS, status=1)
    assert report["problems"] == [] and [s["status"] for s in report["scenarios"]] == [
        "PASS",
        "FAIL",
    ]
    (RESULTS / "scenario-logs" / first.name / "stdout.log").write_text("edited")
    assert "stdout.log" in fetch("board", status=1).stderr


def test_a_duration_too_short_for_the_samples_fails_before_it_runs():
    write_program("wrapper", 'touch launched; exec "$@"')
    result = gate("--duration", "9s", "--rate", "100", "--wrapper", "./wrapper", status=1)
    assert result["reason_code"] == "HARNESS_COMPONENT_SAMPLE_COUNT"
    assert "give --duration 10s" in result["run_meta"]["detail"] and not Path("launched").exists()


@pytest.mark.parametrize(
    "script, log",
    [
        ("exit 3", None),
        ("echo no model >&2; exit 3", None),
        ("echo 'PERF_HARNESS_ERROR:HARNESS_COMPONENT_MISSING: no span' >&2; exit 1", None),
        (prints(payload({"reliable": False})), None),
        ("echo why >&2; echo gave up >&2; exit 3", "stderr.log"),
        ("echo hello; echo again", "stdout.log"),
    ],
)
def test_a_message_points_only_to_a_log_that_says_more(script, log):
    write_script(script)
    shown = boxgate("run", "--profile-dir", "profile", status=1).stdout.replace("\n", "")
    assert [name for name in ("stderr.log", "stdout.log") if name in shown] == [log] * bool(log)


@pytest.mark.parametrize(
    "env, options, revision, link",
    [
        ({}, [], None, None),
        ({"CI_COMMIT_SHA": "abc", "CI_JOB_URL": "https://ci/7"}, [], "abc", "https://ci/7"),
        (
            {
                "GITHUB_SHA": "abc",
                "GITHUB_SERVER_URL": "https://ci",
                "GITHUB_REPOSITORY": "us/it",
                "GITHUB_RUN_ID": "7",
            },
            ["--revision", "v1"],
            "v1",
            "https://ci/us/it/actions/runs/7",
        ),
    ],
)
def test_a_result_names_its_revision_and_job(env, options, revision, link, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "CI_"))]:
        monkeypatch.delenv(name)
    write_script(SOMETIMES)
    meta = gate(*options, env=env)["run_meta"]
    assert (meta["revision"], meta["ci_job_url"]) == (revision, link)
    assert meta["execution_purpose"] == "baseline_comparison"
