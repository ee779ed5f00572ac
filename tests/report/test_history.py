"""A report of several folders: what decides it, and when each step began."""
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import (
    BACKEND,
    SCENARIO,
    SOURCE,
    STAGE,
    edit_json,
    gate,
    payload,
    prints,
    write_baseline,
    write_json,
    write_script,
)
from replay.replaying import samples_text
from weeks import report, set_limits, week

SANITIZED = True
TEXTS = ("html", "markdown")
MICROSECONDS = (40, 40, 41, 40, 41, 41, 41, 54, 53, 54, 53, 54)


def standings(document):
    return {series["machine"]: series["status"] for series in document["series"]}


def junit_cases(*folders):
    return ElementTree.fromstring(report(*folders, form="junit")).findall(".//testcase")


def test_a_step_is_named_with_its_week_revision_size_and_job():
    folders = [week(n + 1, us / 1e3, 0.1) for n, us in enumerate(MICROSECONDS)]
    folders += [week(n + 1, machine="b") for n in range(12)]

    # In the shell's order, week 10 comes before week 2.
    document = report(*sorted(folders))
    stepped, flat = document["series"]
    assert document["status"] == "PASS" and (stepped["machine"], stepped["runs"]) == ("a", 12)
    assert flat["steps"] == [] and stepped["scenario_id"] == "script"
    assert [(step["component_id"], step["statistic"]) for step in stepped["steps"]] == [
        (BACKEND, "p50"),
        (STAGE, "p50"),
    ]
    step = stepped["steps"][0]
    assert (step["previous_revision"], step["revision"]) == ("r7", "r8")
    assert step["same_programs"] is True
    assert step["percent"] == pytest.approx(32, abs=0.5)

    for form in TEXTS:
        text = report(*folders, form=form)
        for words in ("+32%", "2026-11-23", "after r7", "https://ci.example/jobs/8"):
            assert words in text
    assert report(*folders, form="html").count(">+32% r8<") == 2
    assert len(report(*folders, form="markdown").splitlines()) < 30


def test_a_step_in_the_latest_p99_is_shown_as_one_run():
    folders = [week(n, p99=0.3 if n == 6 else 0.1, folder="one") for n in range(1, 7)]
    [series] = report("one")["series"]
    assert {(step["statistic"], step["confirmed"]) for step in series["steps"]} == {("p99", False)}
    assert "one run so far" in report(folders[0], form="markdown")


def test_a_later_try_in_an_old_folder_does_not_move_the_step():
    folders = [week(n, p50=0.04 if n < 4 else 0.08) for n in range(1, 8)]
    week(8, flags=("--iterations", "1000"), folder=folders[3])
    [series] = report(*reversed(folders))["series"]
    assert {step["revision"] for step in series["steps"]} == {"r4"}


def test_an_old_failure_is_counted_and_does_not_decide():
    folders = [week(1), week(2, p99=2), week(3, None), week(4)]
    assert report(*folders)["status"] == report(*reversed(folders))["status"] == "PASS"
    for form in TEXTS:
        text = report(*folders, form=form)
        assert "2 earlier failures" in text and f"The latest is in {folders[2]}." in text
    assert {case[0].tag for case in junit_cases(*folders)} == {"system-out"}


def test_the_latest_failure_decides_in_any_order_and_says_what_to_run():
    folders = [week(1), week(2, p99=2)]
    assert report(*folders)["status"] == report(*reversed(folders))["status"] == "FAIL"
    for form in (*TEXTS, "junit"):
        text = report(*folders, form=form)
        assert "REGRESSION_COMPONENT_P99" in text and "diagnose --from week-" in text
    assert "`boxgate devkit a -- run script" in report(*folders, form="markdown")
    assert "<code>boxgate devkit a -- run script" in report(*folders, form="html")


def test_another_machines_pass_ends_no_failure():
    document = report(week(1, p99=2), week(2, machine="b"))
    assert document["status"] == "FAIL" and standings(document) == {"a": "FAIL", "b": "PASS"}
    assert "on a was last run 7 days before" in document["notes"][0]


@pytest.mark.parametrize("key", ["modalix_profile_id", "board_class"])
def test_a_pass_under_another_profile_ends_no_failure(key):
    failed = week(1, p99=2)
    shutil.copytree("profile", "other")
    edit_json("other/profile.json", lambda profile: profile.update({key: "other"}))
    assert report(failed, week(2, profile="other"))["status"] == "FAIL"

    # Nor where that profile's failure stands beside it, and is the later of the two.
    week(1, p99=2, profile="other", folder=failed)
    assert report(failed, "week-2-a")["status"] == "FAIL"
    assert report(failed, "week-2-a", week(3))["status"] == "PASS"


def test_a_diagnostic_pass_ends_no_failure():
    failed, diagnostic = week(1, p99=2), week(2, flags=("--wrapper", "env"))
    assert report(failed, diagnostic)["status"] == "FAIL"
    assert report(diagnostic, week(3))["status"] == "PASS"


def test_an_older_pass_in_a_folder_that_was_used_again_ends_no_failure():
    reused, failed = week(1, folder="reused"), week(2, p99=2)
    week(3, machine="b", folder=reused)
    assert standings(report(failed, reused)) == {"a": "FAIL", "b": "PASS"}


def test_a_pass_under_wider_limits_is_flagged():
    folders = [week(1), week(2, p99=2)]
    set_limits(5)
    folders.append(week(3, p99=2))

    document = report(*folders)
    [change] = document["series"][0]["changes"]
    assert document["status"] == "PASS" and (change["revision"], change["work"]) == ("r3", None)
    for form in TEXTS:
        text = report(*folders, form=form)
        assert "passed only after its limits changed" in text and "p99 0.7 → p99 5" in text


def test_a_change_of_work_is_flagged():
    for top_k in (24, 5):
        write_baseline("profile", iterations=20, how={"top_k": top_k})
        gate("--results-dir", f"top-{top_k}")
    assert "The work changed: top_k" in report("top-24", "top-5", form="markdown")


def test_copies_of_a_growing_folder_count_each_run_once():
    for number in range(1, 4):
        shutil.copytree(week(number, folder="growing"), f"copy-{number}")
    assert report("copy-1", "copy-2", "copy-3")["series"][0]["runs"] == 3


def test_damage_in_an_old_folder_still_fails():
    folders = [week(1), week(2)]
    next(Path(folders[0]).rglob("stdout.log")).write_text("{}")
    document = report(*folders)
    assert document["status"] == "FAIL" and document["problems"][0].startswith(folders[0])


def neat_folder(name, status, timestamp):
    failure = {"failure_class": "ENV_BROKEN", "reason_code": "ENV_TIMEOUT"}
    write_json(
        f"{name}/{SCENARIO}.json",
        {
            "scenario_id": SCENARIO,
            "modalix_profile_id": "modalix_default",
            "status": status,
            **(failure if status == "FAIL" else dict.fromkeys(failure)),
            "metrics": {},
            "timestamp": timestamp,
            "run_meta": {},
        },
    )
    return name


def test_folders_without_a_launch_time_are_in_the_order_given():
    passed = neat_folder("passed", "PASS", "2026-12-01T05:28:27+00:00")
    failed = neat_folder("failed", "FAIL", "2026-11-30T05:50:00+00:00")
    assert report(passed, failed)["status"] == "FAIL"
    document = report(failed, passed)
    assert document["status"] == "PASS" and "name no machine" in document["notes"][1]


@pytest.mark.parametrize(
    "failed_at",
    [
        "2026-12-01T05:00:00+00:00",  # another board, in the same round of jobs
        "2026-12-08T05:00:00+00:00",  # week-10, which a shell puts before week-9
        "1970-01-01T00:01:00+00:00",  # it may be either
    ],
)
def test_a_pass_of_no_named_machine_ends_only_a_failure_of_an_earlier_round(failed_at):
    failed = neat_folder("failed", "FAIL", failed_at)
    document = report(failed, neat_folder("passed", "PASS", "2026-12-01T05:28:27+00:00"))
    assert document["status"] == "FAIL" and "leave failed out" in document["series"][0]["next_step"]


def test_boards_of_the_first_release_that_share_a_host_name_end_no_failure_of_each_other():
    boards = SOURCE / "tests/evidence/format-1-boards"
    assert report(boards / "passed")["status"] == "PASS"
    assert report(boards / "failed", boards / "passed")["status"] == "FAIL"


@pytest.mark.parametrize("failed_in, status", [("2026-09", "PASS"), ("2026-11", "FAIL")])
def test_an_undated_folder_is_not_ended_by_an_older_pass(failed_in, status):
    failed = neat_folder("failed", "FAIL", f"{failed_in}-01T05:00:00+00:00")
    like_week_1 = {"scenario_id": "script", "modalix_profile_id": "test"}
    edit_json(f"{failed}/{SCENARIO}.json", lambda result: result.update(like_week_1))
    assert report(failed, week(1))["status"] == status


def test_a_folder_of_the_first_format_joins_a_history():
    write_baseline("profile", iterations=20)
    gate("--results-dir", "new")
    old = SOURCE / "tests/evidence/format-1"
    for form in (*TEXTS, "junit", "perfetto"):
        assert SCENARIO in report(old, "new", form=form)
    assert sum(series["runs"] for series in report(old, "new")["series"]) == 2


def test_unproven_is_never_a_pass():
    folder = week(1, flags=("--wrapper", "env"), status=0)
    assert report(folder)["status"] == "UNPROVEN"
    assert report(folder, form="markdown").startswith("# boxgate: UNPROVEN")
    assert "<h1>UNPROVEN" in report(folder, form="html")
    cases = junit_cases(folder)
    assert {case[0].tag for case in cases} == {"skipped"} and "run script" in cases[0][0].text


def test_an_unreadable_result_fails_and_is_named():
    folder = neat_folder("neat", "PASS", "2026-12-01T05:28:27+00:00")
    Path(folder, "cut_short.json").write_text('{"scenario_id": "cut_short", "status": "FA')
    assert report(folder)["status"] == "FAIL"
    for form in (*TEXTS, "junit"):
        assert "cut_short.json" in report(folder, form=form)
    assert "error" in [case[0].tag for case in junit_cases(folder)]


def test_a_disturbed_failure_is_called_that_and_says_what_to_do():
    rows = samples_text([(100, 200, 0)] * 980 + [(4100, 4200, 4000)] * 20)
    Path("made.csv").write_text(rows)
    output = payload()
    del output["component_latency"]
    write_script('cp made.csv "$BOXGATE_ATTEMPT_DIR/samples.csv"\n' + prints(output))
    gate(status=1)

    [series] = report("boxgate-results")["series"]
    assert series["status"] == "FAIL" and series["disturbed"] is True
    for form in (*TEXTS, "junit"):
        text = report("boxgate-results", form=form)
        assert "(disturbed)" in text and "Stop other work" in text
        assert "boxgate diagnose" not in text


def test_two_machines_in_one_folder_are_two_cases():
    week(1, p99=2, folder="both")
    week(1, machine="b", folder="both")
    cases = {case.get("name"): case[0].tag for case in junit_cases("both")}
    assert (cases["script on a"], cases["script on b"]) == ("failure", "system-out")


def test_a_link_that_is_a_script_is_not_made():
    write_script("exit 1")
    hostile = {"CI_JOB_URL": "javascript:alert(1)", "CI_COMMIT_SHA": "](x) <b>"}
    for folder in ("one", "two"):
        gate("--results-dir", folder, env=hostile, status=1)
    for form in TEXTS:
        text = report("one", "two", form=form)
        assert "javascript:" not in text and "](x) <b>" not in text and "&lt;b&gt;" in text
