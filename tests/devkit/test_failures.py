"""A board that cannot be reached, used or kept: the cause, the exit status, and the evidence."""
import getpass
import hashlib
import os
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest
from boards import AWKWARD, follow_hint
from harness import (
    BUILD,
    SCENARIO,
    SOURCE,
    boxgate,
    boxgate_json,
    eventually,
    processes,
    read_json,
    run,
    start,
    write_program,
    write_script,
)

SANITIZED = True


def left_on_board():
    return os.listdir("the board/runs")


def start_long_run(launcher, *more):
    sleeper = f"sleep 8{os.getpid()}"
    write_script(sleeper)
    running = start(
        *launcher, "--", "run", "--profile-dir", "profile", *more, start_new_session=True
    )
    eventually(lambda: processes(sleeper))
    return running, sleeper


def ssh_of(running):
    return int(run("pgrep", "-P", running.pid, "-x", "ssh").stdout)


def result_on_board():
    [result] = eventually(lambda: list(Path("the board/runs").glob("*/results/script.json")))
    return result


def test_ctrl_c_is_recorded_as_the_users_interruption(launcher):
    running, sleeper = start_long_run(launcher)
    os.killpg(running.pid, signal.SIGINT)

    assert running.wait(120) == 1 and not processes(sleeper) and not left_on_board()
    detail = read_json("boxgate-results/script.json")["run_meta"]["detail"]
    assert "interrupted" in detail and "SIGINT" in detail


def test_after_a_dropped_connection_the_hint_works_and_nothing_unverified_is_deleted(launcher):
    running, sleeper = start_long_run(launcher, "--results-dir", AWKWARD)
    os.kill(ssh_of(running), signal.SIGKILL)
    assert running.wait(120) == 255
    said = running.stderr.read()

    [log] = result_on_board().parent.rglob("stdout.log")
    assert not processes(sleeper)
    eventually(lambda: not processes(f"boxgate run --results-dir {os.getcwd()}"))
    log.write_text("edited")
    assert "does not verify" in follow_hint(said, status=1).stderr and left_on_board()

    log.write_text("")
    assert "fetched and verified 1 run" in follow_hint(said, status=1).stdout
    assert not left_on_board() and boxgate_json("verify", AWKWARD, status=1)["problems"] == []
    assert "no runs" in follow_hint(said, status=2).stderr


def test_silence_ends_the_wait_here_and_the_run_there(launcher):
    """A stopped ssh closes nothing, as a pulled cable does not."""
    running, sleeper = start_long_run((*launcher, "--timeout", "15"))
    os.kill(ssh_of(running), signal.SIGSTOP)

    assert running.wait(120) == 255 and "silent for 15 s" in running.stderr.read()
    assert "SIGHUP" in read_json(result_on_board())["run_meta"]["detail"]
    assert not processes(sleeper)


def test_a_run_that_is_going_on_is_not_fetched(launcher):
    running, sleeper = start_long_run(launcher)
    assert "still running" in boxgate(*launcher, "--fetch", status=1).stderr and processes(sleeper)

    running.terminate()
    assert running.wait(120) == 1
    assert "SIGTERM" in read_json("boxgate-results/script.json")["run_meta"]["detail"]


def test_what_0_1_0_left_is_fetched_though_its_pid_is_now_another_process(launcher):
    who = f"{getpass.getuser()}@{socket.gethostname()}"
    mine = Path("the board/runs", hashlib.sha256(who.encode()).hexdigest()[:12] + "-1-00000000")
    theirs = Path("the board/runs/000000000000-1-00000000")
    for folder in (mine, theirs):
        shutil.copytree(SOURCE / "tests/evidence/format-1", folder / "results")
    (mine / "pid").write_text(f"{os.getpid()}\n")

    assert "fetched and verified 1 run" in boxgate(*launcher, "--fetch", status=None).stdout
    [standing] = boxgate_json("verify", "boxgate-results", status=None)["scenarios"]
    assert len(standing["attempts"]) == 2 and left_on_board() == [theirs.name]


def test_bad_usage_is_found_before_anything_is_recorded(launcher, tmp_path):
    def refusal(*words):
        return boxgate(*launcher, *words, status=2).stderr

    assert "no scenario 'typo'" in refusal("--", "run", "typo")
    assert "--top-k" in refusal("--", "run", "--top-k", "many")
    assert "--no-such-flag" in refusal("--", "run", "--no-such-flag", "x")
    assert "does not run 'report'" in refusal("--", "report", "x")
    assert "holds the profile" in refusal("--", "run", "--profile-dir=.", "--results-dir=.")
    os.mkfifo("pipe")
    assert "- for stdout" in refusal("--", "decode", tmp_path, "--wire", "pipe")
    assert "not a bundle" in refusal("--bundle", tmp_path, "--", "run")

    shutil.copytree(BUILD / "bin", "old/bin")
    assert "older boxgate" in refusal("--bundle", "old", "--", "run")
    assert not Path("boxgate-results").exists()


def test_a_board_that_cannot_be_reached(launcher, sshd):
    def failure(config, *more):
        Path("config").write_text(config)
        return boxgate(*launcher, "--ssh-config", "config", *more, "--", "run", status=255).stderr

    usual = sshd.ssh_config.read_text()
    assert "Host key verification failed" in failure(usual.replace("/known", "/unknown"))
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        config = f"HostName 127.0.0.1\nPort {port.getsockname()[1]}\n"
        assert "cannot be reached" in failure(config)


def test_a_login_that_never_reaches_a_shell_has_a_deadline(launcher):
    write_program("bin/ssh", "exec sleep 1000")
    env = {"PATH": f"{os.getcwd()}/bin:{os.environ['PATH']}"}
    done = boxgate(*launcher, "--timeout=1", "--", "run", env=env, status=255, start_new_session=1)
    assert "no shell answered" in done.stderr


def test_a_folder_that_cannot_be_written(launcher):
    Path("a file").touch()
    folder = Path("a file/boxgate").resolve()
    said = boxgate(*launcher, "--remote-dir", folder, "--", "run", status=1).stderr
    assert "Not a directory" in said and "--remote-dir" in said


@pytest.mark.parametrize(
    "program",
    ["libexec/boxgate/boxgate-agent", "bin/boxgate", f"libexec/boxgate/perf_{SCENARIO}_test"],
)
def test_a_bundle_that_needs_a_newer_glibc(launcher, program):
    for part in ("bin", "libexec", "share"):
        shutil.copytree(BUILD / part, Path("bundle", part))
    path = Path("bundle", program)
    path.write_bytes(path.read_bytes().replace(b"GLIBC_2.34\0", b"GLIBC_2.99\0"))

    said = boxgate(*launcher, "--bundle", "bundle", "--", "run", status=2).stderr
    assert re.search("glibc.2.99", said, re.I) and "tools/dev cross" in said
