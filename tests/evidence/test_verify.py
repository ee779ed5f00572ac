"""What `boxgate verify` accepts, and what it does not."""
import shutil
from pathlib import Path

import pytest
from harness import (
    PROVIDERS,
    SCENARIO,
    attempt_of,
    boxgate,
    boxgate_json,
    edit_json,
    gate,
    payload,
    prints,
    read_json,
    run,
    write_baseline,
    write_script,
)

SANITIZED = True
RESULTS = Path("boxgate-results")
SOMETIMES = "[ -e broken ] && exit 1\n" + prints(payload())


def standing(status):
    [only] = boxgate_json("verify", RESULTS, status=status)["scenarios"]
    return only


def forge(folder):
    """Makes the digests fit again, as someone covering their tracks would."""
    run("sh", "-c", "rm SHA256SUMS; sha256sum * > .sums; mv .sums SHA256SUMS", cwd=folder)


def test_an_archived_and_moved_folder_verifies():
    gate()
    shutil.unpack_archive(shutil.make_archive("kept", "zip", RESULTS), "else where")
    shutil.rmtree(RESULTS)
    shutil.rmtree("profile")
    assert "PASS" in boxgate("verify", "else where").stdout


def test_any_edited_or_missing_file_fails():
    write_baseline("profile", iterations=20)
    gate()
    gate()
    for path in [path for path in RESULTS.rglob("*") if path.is_file()]:
        content = path.read_bytes()
        path.write_bytes(
            content.replace(b"ssd_", b"sss_") if b"ssd_" in content else content + b"0\n"
        )
        assert boxgate_json("verify", RESULTS, status=1)["problems"], path
        path.unlink()
        assert not content or boxgate_json("verify", RESULTS, status=1)["problems"], path
        path.write_bytes(content)
    boxgate("verify", RESULTS)


def test_a_forged_verdict_does_not_follow_from_the_samples():
    write_baseline("profile", backend_ms=1e-6)
    folder = attempt_of(gate(status=1))
    for path in (folder / "result.json", RESULTS / f"{SCENARIO}.json"):
        edit_json(
            path, lambda result: result.update(status="PASS", reason_code=None, failure_class=None)
        )
    forge(folder)
    assert "does not follow" in boxgate("verify", RESULTS, status=1).stdout
    assert "FAIL" in boxgate("report", RESULTS, "--format", "markdown").stdout.splitlines()[0]


def test_a_stale_pass_is_never_published_and_a_later_pass_is_flaky():
    write_script(SOMETIMES)
    first = gate()
    Path("broken").touch()
    gate(status=1)
    assert (
        read_json(RESULTS / "script.json")["status"] == "FAIL"
        and read_json(attempt_of(first) / "result.json") == first
    )
    assert standing(1)["status"] == "FAIL"
    Path("broken").unlink()
    gate()
    assert standing(0)["flaky"]


def test_a_diagnostic_pass_hides_no_canonical_failure():
    write_script(SOMETIMES)
    Path("broken").touch()
    failure = gate(status=1)
    Path("broken").unlink()
    gate("--iterations", "1000")
    assert read_json(RESULTS / "script.json") == failure and standing(1)["status"] == "FAIL"


def test_a_repaired_program_clears_a_failure_and_a_looser_baseline_or_a_skip_does_not():
    write_script(prints(payload({"ms": 0.8}, {"ms": 0.8})), may_skip=True)
    gate(status=1)
    write_baseline("profile", "script", how=read_json("profile/scenarios/script.json"))
    gate()
    assert "stands" in standing(1)["note"]
    write_script("exit 77", may_skip=True)
    gate(status=77)
    assert "stands" in standing(1)["note"]
    write_script(prints(payload()))
    gate()
    assert not standing(0)["flaky"]


def test_other_arguments_clear_nothing():
    write_script('[ "$1" = easy ] || exit 1\n' + prints(payload()))
    gate(status=1)
    edit_json("profile/scenarios/script.json", lambda how: how["command"].append("easy"))
    gate()
    assert "stands" in standing(1)["note"]


def test_easier_work_clears_nothing():
    write_baseline("profile", iterations=20, how={"provider": "mine.so"})
    shutil.copy(PROVIDERS / "fail.so", "profile/scenarios/mine.so")
    gate(status=1)
    write_baseline("profile", iterations=20, how={"provider": "mine.so", "top_k": 1})
    shutil.copy(PROVIDERS / "right.so", "profile/scenarios/mine.so")
    gate()
    assert "stands" in standing(1)["note"]


@pytest.mark.parametrize("part", ["runs", "scenario-logs"])
def test_removing_whole_parts_fails(part):
    write_script(prints(payload()))
    gate("--iterations", "1000")
    assert "diagnostic" in standing(77)["note"]
    shutil.rmtree(RESULTS / part)
    boxgate("verify", RESULTS, status=1)
