"""What a failure tells its reader to do next must work from where that reader is."""
import contextlib
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import (
    BOXGATE,
    SOURCE,
    attempt_of,
    boxgate,
    boxgate_json,
    gate,
    payload,
    prints,
    run,
    write_json,
    write_script,
)

SANITIZED = True
RESULTS = "boxgate-results"
FAILING = {"env": {"ENDING": "fail"}, "status": 1}


@pytest.fixture(autouse=True)
def profile_that_can_fail():
    write_script('[ "$ENDING" = fail ] && exit 1\n' + prints(payload()))


def advice(results=RESULTS):
    [failed] = boxgate_json("verify", results, status=1)["scenarios"]
    return failed["next_step"]


def follow(sentences):
    path = f"{BOXGATE.parent}:{os.environ['PATH']}"
    run("sh", "-c", sentences.split("`")[1], env={"PATH": path})


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "NO_COLOR": "1"}
    shown = b""
    with subprocess.Popen([BOXGATE, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    return shown.decode().splitlines()


def test_after_the_checkout_has_moved(monkeypatch):
    Path("old").mkdir()
    shutil.move("profile", "old")
    gate(cwd="old", profile=Path("old/profile").resolve(), **FAILING)
    shutil.move("old", "new")

    monkeypatch.chdir("new")
    follow(advice())
    boxgate("verify", RESULTS)


def test_a_mistyped_profile_is_not_advised_again():
    boxgate("run", "--profile-dir", "porfile", "--results-dir", "empty", status=1)
    assert "porfile" not in advice("empty") and "with the right profile" in advice("empty")

    gate()
    boxgate("run", "--profile-dir", "porfile", status=1)
    follow(advice())
    boxgate("verify", RESULTS)


def test_under_a_repository_root_that_is_not_the_working_folder():
    Path("root").mkdir()
    gate("--repo-root", "root", profile=Path("profile").resolve(), **FAILING)
    follow(advice("root/build-perf-gate/perf_results"))
    boxgate("verify", "root/build-perf-gate/perf_results")


def test_an_archive_is_not_advised_as_a_folder():
    gate(**FAILING)
    run("tar", "czf", "week.tar.gz", RESULTS)
    sentences = advice("week.tar.gz")
    assert "an unpacked copy of week.tar.gz" in sentences
    for form in ("json", "markdown", "html", "junit"):
        assert "-dir week.tar.gz" not in boxgate("report", "week.tar.gz", "--format", form).stdout

    follow(sentences)
    boxgate("verify", RESULTS)


def test_the_paths_of_a_board_of_the_first_release_are_not_advised():
    sentences = advice(SOURCE / "tests/evidence/format-1-boards/failed")
    assert "`boxgate devkit HOST -- run script --results-dir" in sentences
    assert "with the same profile" in sentences


def test_folders_that_were_copied_over_each_other_fail_and_say_so():
    gate(**FAILING)
    gate("--results-dir", "other")
    shutil.copytree("other", RESULTS, dirs_exist_ok=True)
    assert "copied over each other" in boxgate("verify", RESULTS, status=1).stdout


def test_whatever_else_is_in_a_folder_is_named():
    gate()
    gate("--results-dir", f"{RESULTS}/board", "--machine", "board", **FAILING)
    Path(RESULTS, "script.json.bak").touch()
    assert boxgate_json("verify", RESULTS)["ignored"] == ["script.json.bak", "board"]
    assert "board is a results folder of its own" in boxgate("verify", RESULTS).stdout

    run("tar", "czf", "all.tar.gz", RESULTS)
    assert "# boxgate: FAIL" in boxgate("report", "all.tar.gz", "--format", "markdown").stdout


def test_a_file_of_the_job_does_not_hide_the_results_of_neats_runner_in_an_archive():
    write_json("job/neat/script.json", {**gate(**FAILING), "run_meta": {}})
    write_json("job/about.json", {"job": 1})
    run("tar", "czf", "job.tar.gz", "job")
    assert "# boxgate: FAIL" in boxgate("report", "job.tar.gz", "--format", "markdown").stdout


def test_a_deleted_attempt_is_called_that():
    shutil.rmtree(attempt_of(gate(**FAILING)))
    assert "whole folder is missing" in boxgate("verify", RESULTS, status=1).stdout


def test_a_report_replaces_no_part_of_the_results():
    attempt = attempt_of(gate())
    os.symlink(RESULTS, "link")
    for part in ("link/script.json", f"{RESULTS}/runs/000001.json", attempt / "result.json"):
        assert "is not replaced" in boxgate("report", RESULTS, "-o", part, status=2).stderr

    for own in ("report.json", "report.html") * 2:
        boxgate("report", RESULTS, "-o", f"{RESULTS}/{own}")
    boxgate("verify", RESULTS)


def test_sentences_fit_a_terminal_and_commands_stay_whole():
    write_script(prints(payload(stage={"ms": 2})))
    gate("--machine", "a", status=1)
    command = re.search("`.*`", advice())[0]

    for lines in (
        on_a_terminal("run", "--profile-dir", "profile", "--machine", "b"),
        on_a_terminal("verify", RESULTS),
    ):
        assert any(command in line for line in lines)
        assert any("has a p99 of 2 ms" in line for line in lines)
        assert [line for line in lines if len(line) > 80 and "/profile" not in line] == []
