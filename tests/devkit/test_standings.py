"""What a results folder says after launches to boards: several, late, or out of reach."""
import os
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest
from boards import follow_hint
from harness import (
    boxgate,
    boxgate_json,
    eventually,
    payload,
    prints,
    processes,
    read_json,
    run,
    start,
    write_script,
)

SANITIZED = True
RESULTS = "boxgate-results"
GATE = ("--", "run", "--profile-dir", "profile")


@pytest.fixture(autouse=True)
def scenario(isolated):
    """It waits while the file "hold" exists, and is too slow while "slow" does."""
    here = os.getcwd()
    write_script(
        f"touch '{here}/started'; while [ -e '{here}/hold' ]; do sleep .05; done\n"
        f"if [ -e '{here}/slow' ]; then\n{prints(payload(stage={'ms': 5}))}"
        f"else\n{prints(payload())}fi"
    )


@pytest.fixture
def closed_port():
    """An ssh config by which every board is out of reach."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        Path("closed").write_text(f"HostName 127.0.0.1\nPort {port.getsockname()[1]}\n")
        yield ("--ssh-config", "closed")


def standings(status):
    verified = boxgate_json("verify", RESULTS, status=status)
    assert verified["problems"] == []
    return {entry["machine"]: entry["status"] for entry in verified["scenarios"]}


def failing():
    return [
        (entry["scenario_id"], entry["machine"])
        for entry in boxgate_json("verify", RESULTS, status=None)["scenarios"]
        if entry["status"] == "FAIL" and entry["machine"] != "elsewhere"
    ]


def leave_a_pass_on_the_board(launcher):
    """As if this machine slept while the run passed, and then lost power."""
    Path("hold").touch()
    running = start(*launcher, *GATE, start_new_session=True)
    eventually(Path("started").exists)
    running.send_signal(signal.SIGSTOP)
    Path("hold").unlink()

    [result] = eventually(lambda: list(Path("the board/runs").glob("*/results/script.json")))
    assert read_json(result)["status"] == "PASS"
    run("pkill", "-KILL", "-P", running.pid)
    running.kill()
    running.communicate()
    eventually(lambda: not processes(f"boxgate-agent {os.getcwd()}"))


def test_each_board_has_its_own_standing(flags):
    user = run("id", "-un").stdout.strip()
    Path("slow").touch()
    boxgate("devkit", f"{user}@a", *flags, *GATE, status=1)
    Path("slow").unlink()

    assert "stands" in boxgate("devkit", "b", *flags, *GATE).stderr
    assert standings(1) == {"a": "FAIL", "b": "PASS"}

    boxgate("devkit", "c", *flags, "--machine", "a", *GATE)
    boxgate("devkit", "d", *flags, *GATE, "--machine", "b")
    assert standings(0) == {"a": "PASS", "b": "PASS"}


def test_boards_share_a_folder_at_the_same_time(flags):
    names = ["a", "b", "c", "d"]
    for running in [start("devkit", name, *flags, *GATE) for name in names]:
        said = running.communicate(timeout=300)
        assert running.returncode == 0, said
    assert standings(0) == dict.fromkeys(names, "PASS")


def test_a_board_out_of_reach_fails_until_it_passes(flags, closed_port):
    for name in ("a", "b"):
        boxgate("devkit", name, *flags, *GATE)

    boxgate("devkit", "root@b", *closed_port, *GATE, status=255)
    assert standings(1) == {"a": "PASS", "b": "FAIL"}
    assert "cannot be reached" in boxgate("verify", RESULTS, status=1).stdout

    boxgate("devkit", "b", *flags, *GATE)
    assert standings(0) == {"a": "PASS", "b": "PASS"}


def test_the_default_profile_is_the_boards_to_choose(launcher, closed_port):
    """So any profile's pass clears a board that was out of reach."""
    boxgate(*launcher, *closed_port, "--", "run", status=255)
    assert standings(1) == {"board": "FAIL"}

    write_script(prints(payload()), "other", scenario="ssd_mobilenet_boxdecode")
    boxgate(*launcher, "--", "run", "--profile-dir", "other")
    assert standings(0) == {"board": "PASS"}


def test_a_board_that_cannot_be_written_keeps_no_old_pass(launcher):
    boxgate(*launcher, *GATE)
    boxgate(*launcher, "--remote-dir", Path("profile/profile.json/x").resolve(), *GATE, status=1)
    assert standings(1) == {"board": "FAIL"}


def test_a_profile_that_has_gone_keeps_no_old_pass(launcher):
    boxgate(*launcher, *GATE, "script")
    os.rename("profile", "moved")
    assert "no such file" in boxgate(*launcher, *GATE, "script", status=2).stderr
    assert standings(1) == {"board": "FAIL"}

    os.rename("moved", "profile")
    boxgate(*launcher, *GATE)
    assert standings(0) == {"board": "PASS"}


@pytest.mark.parametrize("victim", ["ssh", "the launcher's group"])
def test_a_launch_that_is_cut_off_keeps_no_old_pass(launcher, victim):
    boxgate(*launcher, *GATE)
    Path("started").unlink()
    Path("hold").touch()
    running = start(*launcher, *GATE, start_new_session=True)
    eventually(Path("started").exists)

    if victim == "ssh":
        run("pkill", "-KILL", "-P", running.pid, "-x", "ssh")
    else:
        os.killpg(running.pid, signal.SIGKILL)
    running.communicate(timeout=120)
    assert running.returncode != 0 and standings(1) == {"board": "FAIL"}


@pytest.mark.parametrize(
    "limits",
    [
        "--profile-dir profile --scenario script",
        "--profile-dir profile",
        "--backend-p99-ms 1",
        "--backend-p99-ms 1 --scenario in_no_profile",
    ],
)
def test_judge_runs_there_and_fails_when_it_cannot(launcher, closed_port, limits):
    Path("spans.csv").write_text("backend_ms,stage_ms\n" + "0.1,0.2\n" * 1000)
    judge = ("--", "judge", "spans.csv", *limits.split())
    boxgate(*launcher, *closed_port, *judge, status=255)
    assert standings(1) == {"board": "FAIL"}

    boxgate(*launcher, *judge)
    assert standings(0) == {"board": "PASS"}


@pytest.mark.parametrize("names", [(), ("script", "mistyped")])
def test_scenarios_that_only_the_board_can_find_keep_no_old_pass(launcher, closed_port, names):
    """Here the profile has another scenario, or is not there at all."""
    own = (*GATE[:-1], os.path.abspath("profile"), "--prebuilt-tests-dir", "/on/the/board")
    boxgate(*launcher, *own)
    os.rename("profile", "moved")
    if names:
        write_script(prints(payload()), scenario="another")
    else:
        boxgate("run", "--iterations=1", "--machine=elsewhere", status=None)
    boxgate(*launcher, *closed_port, *own, *names, status=255)
    assert failing() == [("script", "board")]

    shutil.rmtree("profile", ignore_errors=True)
    os.rename("moved", "profile")
    boxgate(*launcher, *own)
    assert failing() == []


def test_a_recording_and_a_profile_on_the_board_keep_no_old_pass(launcher, closed_port):
    Path("spans.csv").write_text("backend_ms,stage_ms\n" + "0.1,0.2\n" * 1000)
    judge = ("--", "judge", Path("spans.csv").resolve(), "--profile-dir", Path("profile").resolve())
    boxgate(*launcher, *judge)
    os.rename("profile", "moved")
    boxgate(*launcher, *closed_port, *judge, status=255)
    assert failing() == [("script", "board")]

    os.rename("moved", "profile")
    boxgate(*launcher, *judge)
    assert standings(0) == {"board": "PASS"}


def test_a_pass_that_is_fetched_late_clears_nothing(launcher):
    leave_a_pass_on_the_board(launcher)
    Path("slow").touch()
    said = boxgate(*launcher, *GATE, status=1).stderr
    assert "1 other run of yours" in said

    assert follow_hint(said, status=1).stdout.startswith("FAIL")
    assert standings(1) == {"board": "FAIL"} and not os.listdir("the board/runs")
    assert read_json(f"{RESULTS}/script.json")["status"] == "FAIL"


def test_a_late_pass_clears_a_failure_from_before_its_launch(launcher):
    Path("slow").touch()
    boxgate(*launcher, *GATE, status=1)
    for name in ("slow", "started"):
        Path(name).unlink()
    leave_a_pass_on_the_board(launcher)

    assert boxgate(*launcher, "--fetch").stdout.startswith("PASS")
    assert standings(0) == {"board": "PASS"}


def test_nothing_is_deleted_until_every_attempt_is_here(launcher):
    """The first fetch stops between a run's two attempts, at a folder that is in the way."""
    write_script(prints(payload()), scenario="another")
    leave_a_pass_on_the_board(launcher)
    [second] = Path("the board/runs").glob("*/results/scenario-logs/script-*")
    obstacle = Path(RESULTS, "scenario-logs", second.name)
    obstacle.mkdir(parents=True)

    assert "stay on the board" in boxgate(*launcher, "--fetch", status=1).stderr
    assert second.exists() and list(Path(RESULTS).glob("scenario-logs/another-*/result.json"))

    obstacle.rmdir()
    boxgate(*launcher, "--fetch")
    verified = boxgate_json("verify", RESULTS)
    for entry in verified["scenarios"]:
        assert sorted(attempt["status"] for attempt in entry["attempts"]) == ["FAIL", "PASS"]
    assert not os.listdir("the board/runs")


def test_the_revision_and_the_ci_link_are_the_launching_machines(launcher):
    job = {"CI_COMMIT_SHA": "0123abc", "CI_JOB_URL": "https://ci.example/jobs/7"}
    for env, more, revision in ((job, (), "0123abc"), (job, ("--revision", "it's 2"), "it's 2")):
        boxgate(*launcher, *GATE, *more, env={"GITHUB_SHA": "", "GITHUB_RUN_ID": "", **env})
        meta = read_json(f"{RESULTS}/script.json")["run_meta"]
        assert (meta["revision"], meta["ci_job_url"]) == (revision, job["CI_JOB_URL"])


def test_two_boards_behind_one_address(sshd, flags):
    Path("config").write_text(re.sub(r"Port \d+", "", sshd.ssh_config.read_text()))

    def launch(port, status):
        env = {"DEVKIT_SYNC_DEVKIT_IP": "127.0.0.1", "DEVKIT_SYNC_DEVKIT_PORT": str(port)}
        boxgate("devkit", *flags, "--ssh-config", "config", *GATE, env=env, status=status)

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        other = closed.getsockname()[1]
        launch(other, 255)
    launch(sshd.port, 0)
    assert standings(1) == {f"127.0.0.1:{other}": "FAIL", f"127.0.0.1:{sshd.port}": "PASS"}
    advice = boxgate("verify", RESULTS, status=1).stdout
    assert f"`env DEVKIT_SYNC_DEVKIT_PORT={other} boxgate devkit 127.0.0.1 --ssh" in advice


def test_a_cancelled_job_keeps_no_old_pass(launcher):
    """Every process of the launcher's dies at once, and none can record anything."""
    boxgate(*launcher, *GATE)
    Path("started").unlink()
    leave_a_pass_on_the_board(launcher)
    assert standings(1) == {"board": "FAIL"} and not Path(RESULTS, "script.json").exists()

    boxgate(*launcher, *GATE)
    assert standings(0) == {"board": "PASS"}


@pytest.mark.parametrize(
    "words",
    [
        "run --bogus-flag",
        "run --bogus-flag=1",
        "run --suite encoder",
        "run --profile-dir profile --top-k 3",
        "run --profile-dir profile typo",
        "judge",
        "judge profile/profile.json --top-k 3",
        "diagnose one two",
        "compare --a=--bogus",
    ],
)
def test_wrong_usage_records_nothing_even_if_the_board_is_out_of_reach(flags, closed_port, words):
    boxgate("devkit", "board", *flags, *closed_port, "--", *words.split(), status=2)
    assert not Path(RESULTS).exists()


def test_a_launch_that_is_taken_back_leaves_the_folder_as_it_was(launcher, tmp_path):
    def content():
        return {path: path.is_dir() or path.read_bytes() for path in Path(RESULTS).rglob("*")}

    boxgate(*launcher, *GATE)
    before = content()
    boxgate(*launcher, "--bundle", tmp_path, *GATE, status=2)
    boxgate(*launcher, *GATE, "typo", "--build-dir", "the/boards/own", status=2)
    assert content() == before and len(list(Path(RESULTS).glob("*/*"))) == 2


def test_results_inside_the_profiles_folder(launcher):
    for _ in range(2):
        boxgate(*launcher, *GATE, "--results-dir", "profile/results")
    boxgate("verify", "profile/results")
