"""The example workflows, when a job is retried."""
import re
import shutil
from pathlib import Path

from harness import BOXGATE, SOURCE, run, write_baseline

EXAMPLES = SOURCE / "docs/examples"


def script_of(job):
    """The job's commands that use boxgate or its history."""
    text = (EXAMPLES / "gitlab.yml").read_text()
    block = re.search(rf"^{job}:\n(?:  .*\n)*?  script:\n((?:    .*\n)+)", text, re.M)[1]
    commands = re.findall(r"^    - (.*(?:\n      .*)*)", block, re.M)
    return "\n".join(" ".join(line.split()) for line in commands if not line.startswith("cc "))


def test_a_retried_gitlab_job_leaves_a_history_that_passes():
    write_baseline("perf/profile", iterations=14)
    Path(".boxgate").mkdir()
    Path(".boxgate/bin").symlink_to(BOXGATE.parent)
    for job_id in ("71", "72"):
        shutil.rmtree("results", ignore_errors=True)
        variables = {"CI_PIPELINE_ID": "7", "CI_JOB_ID": job_id, "CI_COMMIT_SHA": "abc"}
        for job in ("runner", "report"):
            run("sh", "-ec", script_of(job), env=variables)

    folders = sorted(Path("history").glob("*/*"))
    report = run(BOXGATE, "report", *folders, "--format=markdown").stdout
    assert report.startswith("# boxgate: PASS") and len(folders) == 2


def test_each_github_artifact_and_folder_names_the_runs_attempt():
    text = (EXAMPLES / "github.yml").read_text()
    names = re.findall(r"upload-artifact.*\n(?:.*\n)*? +name: (.*)", text)
    folders = re.findall(r"--results-dir (\S+)", text)
    assert len(names) == len(folders) == 3
    assert all("run_attempt" in name.lower() for name in names + folders)


def github_step(name):
    """The script of the first step whose name begins so."""
    text = (EXAMPLES / "github.yml").read_text()
    style, script = re.search(rf"- name: {name}.*\n +run: (\S+)\n((?: {{10}}.*\n)+)", text).groups()
    return " ".join(script.split()) if style == ">-" else script


def test_a_retried_github_job_is_reported_with_its_first_try():
    write_baseline("perf/profile", iterations=14)
    Path(".boxgate").mkdir()
    Path(".boxgate/bin").symlink_to(BOXGATE.parent)
    for attempt in ("1", "2"):
        run("bash", "-ec", github_step("Gate"), env={"GITHUB_RUN_ATTEMPT": attempt})

    assert "# boxgate: PASS" in run("bash", "-ec", github_step("Report")).stdout
    assert all(f"ci-runner-{attempt}" in Path("report.html").read_text() for attempt in "12")
