"""A .tar.gz or .zip in place of a results folder."""
import io
import os
import shutil
import stat
import tarfile
import zipfile
from pathlib import Path

import pytest
from harness import (
    BOXGATE,
    SCENARIO,
    boxgate,
    copy_installation,
    eventually,
    gate,
    run,
    start,
    write_baseline,
)

SANITIZED = True


@pytest.fixture(autouse=True)
def results(isolated, monkeypatch):
    """One passing folder. Whatever a test does, nothing may stay in the temporary folder."""
    write_baseline("profile", iterations=20)
    gate("--results-dir", "results")
    os.mkdir("tmp")
    monkeypatch.setenv("TMPDIR", os.path.abspath("tmp"))
    yield
    assert os.listdir("tmp") == []


def refusal(archive):
    """What every command says of it."""
    [message] = {
        boxgate(*line, archive, status=2).stderr
        for line in (["verify"], ["report"], ["compare", "results"])
    }
    assert archive in message
    return message


@pytest.mark.parametrize("kind", ["gztar", "zip"])
@pytest.mark.parametrize("root, base", [(".", "results"), ("results", ".")])
def test_an_archive_is_read_as_its_folder_is(kind, root, base):
    archive = Path(shutil.make_archive("week é", kind, root, base)).name
    assert boxgate("verify", archive).stdout == boxgate("verify", "results").stdout
    assert "+0.0%" in boxgate("compare", archive, "results").stdout
    report = boxgate("report", archive, "--format", "markdown").stdout
    assert report == boxgate("report", "results", "--format", "markdown").stdout.replace(
        "results", archive
    )


def test_changed_evidence_in_an_archive_fails():
    [samples] = Path("results").rglob("samples.csv")
    samples.write_text(samples.read_text() + "\n")
    shutil.make_archive("week", "zip", "results")
    printed = boxgate("verify", "week.zip", status=1).stdout
    assert "samples.csv" in printed and "boxgate-unpack" not in printed


def test_an_artifact_of_several_boards():
    for board in ("one", "two"):
        shutil.copytree("results", f"artifact/results/{board}")
    Path("artifact/job.json").write_text("{}")
    os.makedirs("artifact/__MACOSX/results/one/runs")
    shutil.make_archive("artifact", "zip", "artifact")

    report = boxgate("report", "artifact.zip").stdout
    assert "artifact.zip/results/one" in report and "artifact.zip/results/two" in report
    assert "2 results folders" in boxgate("verify", "artifact.zip", status=2).stderr


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_a_download_that_was_cut_short(kind):
    archive = Path(shutil.make_archive("week", kind, "results"))
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size // 2])
    message = refusal(archive.name)
    assert "is damaged" in message or "a whole .tar.gz or .zip" in message


def test_a_zip_with_a_changed_byte():
    with zipfile.ZipFile("week.zip", "w") as archive:
        archive.writestr("runs/000001.json", "original")
    Path("week.zip").write_bytes(Path("week.zip").read_bytes().replace(b"original", b"origami!"))
    assert "is damaged" in refusal("week.zip")


def test_a_tar_with_a_changed_byte():
    with tarfile.open("week.tar.gz", "w:gz", compresslevel=0) as archive:
        archive.add("results")
    packed = Path("week.tar.gz")
    packed.write_bytes(packed.read_bytes().replace(b"PASS", b"PAST", 1))
    assert "is damaged" in refusal("week.tar.gz")


def test_a_zip_from_windows_has_backslashes():
    with zipfile.ZipFile("week.zip", "w") as archive:
        for path in filter(Path.is_file, Path("results").rglob("*")):
            info = zipfile.ZipInfo(str(path).replace("/", "\\"))
            info.create_system = 0
            archive.writestr(info, path.read_bytes())
    boxgate("verify", "week.zip")


def test_files_that_hold_no_results():
    assert "not a results folder" in refusal(f"results/{SCENARIO}.json")
    with zipfile.ZipFile("notes.zip", "w") as archive:
        archive.writestr("notes.txt", "")
    assert "no results folder is in" in refusal("notes.zip")


def entry(name, kind=tarfile.REGTYPE, link=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, link
    return info


@pytest.mark.parametrize(
    "entries, cause",
    [
        (lambda here: [entry("../../../outside")], "leaves the archive"),
        (lambda here: [entry(f"{here}/outside")], "leaves the archive"),
        (lambda here: [entry("a", tarfile.SYMTYPE, here), entry("a/outside")], "may leave"),
        (lambda here: [entry("a", tarfile.SYMTYPE, "../../.."), entry("a/outside")], "may leave"),
        (lambda here: [entry("a", tarfile.LNKTYPE, f"{here}/profile/profile.json")], "may leave"),
        (lambda here: [entry("runs/000001.json", tarfile.FIFOTYPE)], "a pipe"),
    ],
)
def test_a_tar_that_leads_outside(entries, cause):
    with tarfile.open("week.tar.gz", "w:gz") as archive:
        for info in entries(os.getcwd()):
            archive.addfile(info, io.BytesIO())
    assert cause in refusal("week.tar.gz") and not Path("outside").exists()


def test_a_zip_that_leads_outside():
    with zipfile.ZipFile("path.zip", "w") as archive:
        archive.writestr("../../../outside", "")
    with zipfile.ZipFile("link.zip", "w") as archive:
        link = zipfile.ZipInfo("a")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(link, os.getcwd())
        archive.writestr("a/outside", "")
    assert "leaves the archive" in refusal("path.zip") and "may leave" in refusal("link.zip")
    assert not Path("outside").exists()


def test_an_archive_that_is_too_large():
    with open("huge", "wb") as sparse:
        sparse.truncate(5 << 30)
    run("tar", "--sparse", "-czf", "week.tar.gz", "huge")
    assert "too large" in refusal("week.tar.gz")


def test_nothing_stays_behind_when_boxgate_is_killed():
    shutil.make_archive("week", "zip", "results")
    os.mkfifo("never-read")
    with start("report", "week.zip", "-o", "never-read") as report:
        eventually(lambda: list(Path("tmp").rglob("samples.csv")))
        report.kill()
    eventually(lambda: not os.listdir("tmp"))


def test_a_boxgate_for_a_board_needs_no_libarchive_and_says_what_to_do():
    assert "libarchive" not in run("ldd", BOXGATE).stdout
    program = copy_installation("board")
    os.remove("board/libexec/boxgate/boxgate-unpack")
    shutil.make_archive("week", "zip", "results")
    assert "give the folder" in run(program, "report", "week.zip", status=2).stderr
