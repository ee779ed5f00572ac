"""What a pass must be to clear a failure. Each history also shows its way back to PASS."""
import json
import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from harness import (
    BUILD,
    FRAMES,
    SCENARIO,
    SOURCE,
    boxgate,
    boxgate_json,
    gate,
    payload,
    prints,
    run,
    write_baseline,
    write_script,
)
from recordings import table, write_table, write_trace
from report.weeks import set_limits

SANITIZED = True
PROGRAMS = BUILD / "tests/verdict"
SOMETIMES = '[ "$ENDING" = fail ] && exit 1\n' + prints(payload())
FAILING = {"env": {"ENDING": "fail"}, "status": 1}


class Folders:
    """Gives each attempt its results folder: always the same one, or a new one every time."""

    def __init__(self, several):
        self.several, self.names = several, []

    def next(self):
        if self.several or not self.names:
            self.names.append(os.path.abspath(f"week-{len(self.names) + 1}"))
        return "--results-dir", self.names[-1]

    def report(self):
        return json.loads(boxgate("report", *self.names, "--format", "json").stdout)

    @property
    def status(self):
        found = self.report()["status"]
        if not self.several:
            assert boxgate_json("verify", *self.names, status=None)["status"] == found
        return found

    @property
    def why(self):
        return " ".join(self.report()["series"][0][key] or "" for key in ("detail", "next_step"))

    def run(self, *options, **keywords):
        return gate(*options, *self.next(), **keywords)

    def judge(self, recording, *options, status=0):
        boxgate("judge", recording, "--stage-p99-ms", 0.93, *options, *self.next(), status=status)


@pytest.fixture(params=["one folder", "a folder each"])
def kept(request):
    return Folders(several=request.param == "a folder each")


@pytest.fixture
def weeks():
    return Folders(several=True)


def resaved(text):
    """The same spans, as a spreadsheet might save them again."""
    header, *rows = text.splitlines()
    return "\r\n".join([header, *reversed(rows), ""]).replace(",", ";").encode("utf-16")


@pytest.mark.parametrize("twist", [None, "cut short", "CRLF", "spreadsheet"])
def test_an_old_recording_clears_nothing(kept, twist):
    kept.judge(write_table("good.csv"))
    write_table("bad.csv", slow=True)
    if twist == "cut short":
        Path("bad.csv").write_text(table(slow=True)[:-9].rstrip(","))
    kept.judge("bad.csv", status=2 if twist == "cut short" else 1)

    if twist == "CRLF":
        write_table("good.csv", end="\r\n")
    if twist == "spreadsheet":
        Path("good.csv").write_bytes(
            resaved(table().replace("stage_us", "stage_ns").replace(".", ""))
        )
    kept.judge("good.csv")
    assert kept.status == "FAIL" and "new recording" in kept.why
    kept.judge(write_table("good.csv", take=1))
    assert kept.status == "PASS"


def test_a_mistyped_recording_is_cleared_by_the_one_that_was_meant(kept):
    kept.judge(write_table("good.csv"))
    kept.judge("god.csv", status=2)
    assert kept.status == "FAIL"
    kept.judge("good.csv")
    assert kept.status == "PASS"


def test_an_older_trace_clears_nothing(kept):
    kept.judge(write_trace("sunday", at=1_699_800_000))
    kept.judge(write_trace("tuesday", slow=True), status=1)
    kept.judge(write_trace("monday", at=1_699_900_000))
    assert kept.status == "FAIL" and "recorded before" in kept.why
    kept.judge(write_trace("wednesday", at=1_700_100_000))
    assert kept.status == "PASS"


@pytest.mark.parametrize(
    "failed_at, passed_at", [(5000, 40), (1_700_000_000, 40), (4_000_000_000, 1_700_000_000)]
)
def test_the_time_of_a_board_without_a_clock_does_not_count(kept, failed_at, passed_at):
    kept.judge(write_trace("before", slow=True, at=failed_at), status=1)
    kept.judge(write_trace("after a reboot", at=passed_at))
    assert kept.status == "PASS"


def test_a_trace_of_another_host_clears_nothing(kept):
    kept.judge(write_trace("slow", slow=True, host="one"), status=1)
    kept.judge(write_trace("other", host="two", at=1_700_100_000))
    assert {s["machine"]: s["status"] for s in kept.report()["series"]} == {
        "one": "FAIL",
        "two": "PASS",
    }
    kept.judge(write_trace("renamed", take=1, host="three", at=1_700_100_000), "--machine", "one")
    assert kept.status == "PASS"


def test_a_trace_that_names_no_host_since_it_is_unreadable_is_cleared_by_the_next(kept):
    Path(write_trace("broken"), "metadata").write_text("/* CTF 1.8 */ trace {")
    kept.judge("broken", status=2)
    kept.judge(write_trace("whole"))
    assert kept.status == "PASS"


@pytest.mark.parametrize("way_back", ["r3", "the revert of r3"])
def test_an_old_revision_clears_nothing(kept, way_back):
    write_script(SOMETIMES)
    kept.run("--revision", "r1")
    kept.run("--revision", "r2")
    kept.run("--revision", "r3", **FAILING)
    kept.run("--revision", "r1")
    assert kept.status == "FAIL" and "r1, is older" in kept.why and "go back to r3" in kept.why
    kept.run("--revision", way_back)
    assert kept.status == "PASS"


def test_a_revision_is_old_in_a_folder_that_was_used_before_and_after(weeks):
    write_script(SOMETIMES)
    weeks.run("--revision", "r1")
    weeks.run("--revision", "r2", **FAILING)
    gate("--revision", "r1", "--results-dir", "week-1")
    assert weeks.status == "FAIL"
    gate("--revision", "r3", "--results-dir", "week-1")
    assert weeks.status == "PASS"


def test_an_old_revision_clears_a_failure_that_judged_nothing(kept):
    write_script(SOMETIMES)
    kept.run("--revision", "r1")
    kept.run("--revision", "r2", env={"BOXGATE_LOCK_FILE": "absent/lock"}, status=1)
    kept.run("--revision", "r1")
    assert kept.status == "PASS"


def own_profile(folder, frames=FRAMES, provider="obedient", **limits):
    write_baseline(
        folder, iterations=14, how={"fixture": str(frames), "provider": "own.so"}, **limits
    )
    shutil.copy(PROGRAMS / f"lib{provider}_provider.so", Path(folder, "scenarios/own.so"))
    return folder


@pytest.mark.parametrize("ending", ["fail", "refuse"])
def test_a_pass_of_another_profile_folder_clears_nothing(weeks, ending):
    weeks.run(profile=own_profile("ssd/profile"), env={"ENDING": ending}, status=1)
    weeks.run(profile=own_profile("yolo/profile", SOURCE / "fixtures/yolov8n"))
    assert weeks.status == "FAIL" and "the profile's folder" in weeks.why
    weeks.run(profile="ssd/profile")
    assert weeks.status == "PASS"


def test_a_pass_of_another_recipe_or_kind_clears_nothing(weeks):
    weeks.run(profile=own_profile("profile"), **FAILING)
    weeks.run(profile=own_profile("profile", SOURCE / "fixtures/yolov8n", backend_ms=50000))
    write_baseline("profile", iterations=14)
    weeks.run()
    assert weeks.status == "FAIL" and "the kind of subject" in weeks.why
    weeks.run(profile=own_profile("profile", backend_ms=50000))
    assert weeks.status == "PASS"


@pytest.mark.parametrize("folder", ["profile", "../profile"])
def test_wider_limits_clear_a_failure_only_at_another_revision(weeks, folder, monkeypatch):
    for runner in ("one", "two"):
        Path(runner, "build").mkdir(parents=True)
    monkeypatch.chdir("one/build")
    weeks.run("--revision", "r1", profile=own_profile(folder, backend_ms=1e-6), status=1)
    weeks.run("--revision", "r1", profile=own_profile(folder))
    assert weeks.status == "FAIL" and "another job" in weeks.why

    monkeypatch.chdir("../../two/build")
    weeks.run("--revision", "r2", profile=own_profile(folder))
    assert weeks.status == "PASS"


@pytest.mark.parametrize(
    "change, status, word",
    [
        ({"backend_ms": 1e-6}, 1, "FAIL"),
        ({"backend_ms": 5e4}, 0, "UNPROVEN"),
        ({"how": {"top_k": 5}}, 0, "UNPROVEN"),
    ],
)
def test_a_pass_does_not_speak_for_changed_limits_or_work(kept, change, status, word):
    write_baseline("profile", iterations=14)
    kept.run()
    kept.run("--iterations", 20, "--top-k", 3, "--fixture", SOURCE / "fixtures/yolov8n")
    kept.run("--iterations", 20, "--top-k", 24)
    assert kept.status == "PASS"

    write_baseline("profile", iterations=14, **change)
    kept.run("--iterations", 20, status=status)
    assert kept.status == word and ("work has" if "how" in change else "limits have") in kept.why
    write_baseline("profile", iterations=14)
    kept.run()
    assert kept.status == "PASS"


def test_an_old_revision_is_named_as_why_a_diagnostic_failure_stands(kept):
    write_script(SOMETIMES)
    kept.run("--revision", "r1")
    write_script("exit 1")
    kept.run("--iterations", 1000, status=1)
    write_script(SOMETIMES)
    kept.run("--revision", "r1")
    assert kept.status == "FAIL" and "r1, is older" in kept.why and "a new revision" in kept.why
    kept.run()
    assert kept.status == "PASS"


def test_a_diagnostic_failure_leaves_a_pass_alone_and_is_mentioned(kept):
    write_script(SOMETIMES)
    kept.run()
    kept.run("--iterations", 1000, **FAILING)
    assert kept.status == "PASS" and "failed. It was diagnostic" in kept.why


def linked_profile(broken=0, **limits):
    own_profile("profile", provider="linked", **limits)
    shutil.copy(PROGRAMS / f"dec-{broken}/libdec.so", "profile/scenarios")


def test_a_providers_library_is_part_of_the_subject(kept):
    linked_profile()
    kept.run()
    linked_profile()
    kept.run("--iterations", 20)
    assert kept.status == "PASS"

    linked_profile(broken=1)
    kept.run("--iterations", 20, status=1)
    assert kept.status == "FAIL" and "programs have changed" in kept.why
    kept.run(status=1)
    linked_profile()
    kept.run()
    assert kept.status == "PASS" and "Flaky" not in str(kept.report())


def test_compare_does_not_pool_the_runs_of_another_library():
    linked_profile()
    for folder in "abb":
        gate("--results-dir", folder)
    with open("profile/scenarios/libdec.so", "ab") as rebuilt:
        rebuilt.write(b"\0")
    gate("--results-dir", "b")
    changes = boxgate_json("compare", "a", "b", status=None)["changes"]
    assert {change["b_runs"] for change in changes} == {1}


def test_a_provider_that_remembers_its_answers_is_unreliable():
    linked_profile(backend_ms=150)
    result = gate(env={"REMEMBER": "200"}, status=1)
    assert result["reason_code"] == "HARNESS_COMPONENT_UNRELIABLE"
    assert "remember" in result["run_meta"]["detail"]
    assert boxgate_json("verify", "boxgate-results", status=1)["problems"] == []


@pytest.mark.parametrize(
    "limit_ms, env", [(60000, {"REMEMBER": "10"}), (150, {"REMEMBER": "200", "SLOW_CALLS": "4"})]
)
def test_one_that_is_within_its_limit_anyway_or_only_warms_up_is_not(limit_ms, env):
    linked_profile(backend_ms=limit_ms)
    gate(env=env)


def test_one_frame_is_enough_to_tell_remembering_from_warming_up():
    own_profile("profile", FRAMES / "pen.npz", backend_ms=150)
    assert "remember" in gate(env={"REMEMBER": "200"}, status=1)["run_meta"]["detail"]
    gate(env={"REMEMBER": "200", "SLOW_CALLS": "4"})
    boxgate("verify", "boxgate-results")


def command_profile(*arguments, body='grep -rq hard "${1#--data=}" && exit 1'):
    write_baseline("profile", "script", how={"command": ["sh", "./bench", *arguments]})
    Path("profile/scenarios/bench").write_text(f"{body}\n{prints(payload())}")


@pytest.mark.parametrize(
    "word, file",
    [
        ("./data.txt", "profile/scenarios/data.txt"),
        ("./data", "profile/scenarios/data/deep/one.txt"),
        ("data.txt", "data.txt"),
        ("--data=data", "data/one.txt"),
    ],
)
def test_easier_data_clears_nothing(word, file):
    kept = Folders(several=False)
    command_profile(word)
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text("hard")
    kept.run(status=1)
    Path(file).write_text("easy")
    kept.run()
    assert kept.status == "FAIL" and "the data files" in kept.why
    Path(file).unlink()
    kept.run()
    assert kept.status == "FAIL"

    Path(file).write_text("hard")
    command_profile(word, body="")
    kept.run()
    assert kept.status == "PASS" and "Flaky" not in kept.why


@pytest.mark.parametrize("log", ["$$.log", "out.bin", "run-$$.bin"])
def test_a_log_among_the_data_does_not_make_the_data_an_output(log):
    kept = Folders(several=False)
    command_profile("./set", body=f'echo $$ > "$1/{log}"; [ "$ENDING" = fail ] && exit 1')
    frames = Path("profile/scenarios/set/frames.bin")
    frames.parent.mkdir()
    frames.write_text("hard")
    kept.run()
    kept.run(**FAILING)
    frames.write_text("easy")
    kept.run()
    assert kept.status == "FAIL" and "the data files" in kept.why

    frames.write_text("hard")
    kept.run()
    assert kept.status == "PASS"


def test_code_in_a_folder_is_the_subject_and_data_that_was_missing_may_be_added():
    kept = Folders(several=False)
    command_profile("./kit", "./data.txt", body='sh "$1/step.sh" && cat "$2" >&2 || exit 1')
    Path("profile/scenarios/kit").mkdir()
    Path("profile/scenarios/kit/weights.bin").write_text("0123")
    Path("profile/scenarios/kit/step.sh").write_text("exit 1")
    kept.run(status=1)
    Path("profile/scenarios/kit/step.sh").write_text("exit 0")
    Path("profile/scenarios/data.txt").write_text("late")
    kept.run()
    assert kept.status == "PASS"


@pytest.mark.parametrize("crashes_first", [False, True])
def test_what_a_command_writes_is_no_work(crashes_first):
    kept = Folders(several=False)
    steps = ['date +%N > "$1"; date +%N > "$2/$$.log"', '[ "$ENDING" = fail ] && exit 1']
    command_profile(
        "./out.txt",
        "./logs",
        ".",
        "/tmp",
        "/dev/null",
        body="\n".join(steps[:: -1 if crashes_first else 1]),
    )
    Path("profile/scenarios/logs").mkdir()
    kept.run()
    kept.run(**FAILING)
    kept.run()
    kept.run("--iterations", 1000)
    assert kept.status == "PASS"


@pytest.mark.parametrize("cause", ["over its limit", "changed"])
def test_compare_fails_where_b_does(cause):
    write_script(SOMETIMES)
    gate("--results-dir", "a")
    if cause == "changed":
        gate("--results-dir", "b")
        write_script(prints(payload({"ms": 0.8}, {"ms": 0.8})))
        gate("--results-dir", "b", "--iterations", 1000, status=1)
    else:
        write_baseline("profile", "script", backend_ms=0.05, how={"command": ["./script.sh"]})
        gate("--results-dir", "b", status=1)
    found = boxgate_json("compare", "a", "b", status=1)
    assert found["verdict"] == "failed" and cause in found["problems"][0]


def zip_of(name, *paths):
    with zipfile.ZipFile(name, "w") as archive:
        for path in map(Path, paths):
            for each in path.rglob("*") if path.is_dir() else [path]:
                archive.write(each)
    return name


def test_an_archive_inside_a_zip_is_opened_or_named():
    write_script(SOMETIMES)
    gate("--results-dir", "a", "--machine", "a")
    gate("--results-dir", "b", "--machine", "b", **FAILING)
    run("tar", "czf", "b.tar.gz", "b")
    report = json.loads(
        boxgate("report", zip_of("all.zip", "a", "b.tar.gz"), "--format", "json").stdout
    )
    assert report["status"] == "FAIL" and report["series"][0]["folder"] == "all.zip/b.tar.gz/b"
    boxgate("verify", "all.zip", status=2)
    boxgate("verify", zip_of("one.zip", "b.tar.gz"), status=1)

    Path("c.tar.xz").write_bytes(b"\xfd7zXZ\0")
    assert "c.tar.xz" in boxgate("verify", zip_of("xz.zip", "a", "c.tar.xz"), status=2).stderr
    for depth in range(4):
        zip_of(f"{depth + 1}.zip", f"{depth}.zip" if depth else "b.tar.gz")
    assert "unpack those yourself" in boxgate("verify", "4.zip", status=2).stderr


def keep_results_alone(kept):
    for part in ("runs", "scenario-logs"):
        shutil.rmtree(Path(kept.names[-1], part))


def test_a_pass_without_its_evidence_is_unproven_and_clears_nothing(weeks):
    write_baseline("profile", iterations=14)
    p99 = weeks.run()["run_meta"]["component_summary"][0]["p99_ms"]
    keep_results_alone(weeks)
    answer = boxgate_json("verify", "week-1", status=77)
    [shown] = answer["scenarios"]
    assert (answer["status"], answer["problems"], weeks.status) == ("UNPROVEN", [], "UNPROVEN")
    figures = shown["result"]["run_meta"]["component_summary"][0]
    assert (figures["p99_ms"], figures["recomputed"]) == (p99, False)
    assert "intact" not in boxgate("verify", "week-1", status=77).stdout
    for form in ("html", "markdown", "junit", "perfetto"):
        assert SCENARIO in boxgate("report", "week-1", "--format", form).stdout

    weeks.run(env={"BOXGATE_LOCK_FILE": "absent/lock"}, status=1)
    keep_results_alone(weeks)
    assert boxgate_json("verify", "week-2", status=1)["problems"] == []
    weeks.run()
    keep_results_alone(weeks)
    assert weeks.status == "FAIL" and "evidence is missing" in weeks.why
    weeks.run()
    assert weeks.status == "PASS"


def test_a_result_alone_gives_way_to_its_whole_folder():
    write_script(SOMETIMES)
    gate("--results-dir", "whole")
    Path("top").mkdir()
    shutil.copy("whole/script.json", "top")
    assert (
        json.loads(boxgate("report", "whole", "top", "--format", "json").stdout)["status"] == "PASS"
    )


def test_folders_of_a_board_without_a_clock_count_in_the_order_given(weeks):
    write_script(SOMETIMES)
    for uptime, ending in ((9000, "pass"), (40, "fail"), (20, "pass")):
        env = {
            "LD_PRELOAD": str(PROGRAMS / "libwrong_date.so"),
            "DATE": str(uptime),
            "ENDING": ending,
            "ASAN_OPTIONS": "exitcode=99:verify_asan_link_order=0",
        }
        weeks.run(env=env, status=None)
        assert weeks.status == ending.upper()


def test_the_example_of_the_manual():
    kept = Folders(several=False)
    quick, slow = ("--iterations", 1000), {"ENDING": "fail"}

    def step(*options, revision, machine="A", limit_ms=0.7, code="", profile="profile", env=None):
        write_script(SOMETIMES + code)
        set_limits(limit_ms)
        asked = ("--revision", revision, "--machine", machine, "--profile-dir", profile)
        boxgate("run", "script", *options, *asked, *kept.next(), env=env, status=None)
        return kept.status

    found = [
        step(*quick, revision="r1"),
        step(revision="r1"),
        step(revision="r2", env=slow),
        step(revision="r2", machine="B"),
        step(revision="r2", limit_ms=5),
        step(revision="r1"),
        step(revision="r3"),
        step(revision="r3", profile="porfile"),
        step(revision="r3"),
        step("--iterations", 5, revision="r3"),
        step(*quick, revision="r4", code="# rebuilt"),
        step(revision="r4", code="# rebuilt"),
    ]
    next(Path(kept.names[0]).rglob("stdout.log")).write_text("edited")
    table_of_steps = (SOURCE / "docs/concepts.md").read_text()
    assert [*found, kept.status] == re.findall(
        r"^\| \d+ \|.*\| (\w+) \|[ \d]*\|$", table_of_steps, re.M
    )
