"""What travels to a board and back, and how little the launcher needs of it."""
import contextlib
import os
import re
import shutil
import time
import zipfile
from pathlib import Path

import pytest
from boards import AWKWARD, make_bundle
from harness import (
    BOXGATE,
    BUILD,
    FRAMES,
    PROVIDERS,
    SCENARIO,
    SOURCE,
    boxgate,
    boxgate_json,
    payload,
    prints,
    read_json,
    run,
    start,
    write_baseline,
    write_json,
    write_script,
)
from loopback import Loopback

SANITIZED = True


def cached():
    return {path.name: path.stat().st_ino for path in Path("the board/files").iterdir()}


def sent_names():
    return {path.name for path in Path("the board/trees").rglob("*")}


def test_the_native_bundle_passes_and_only_changed_files_travel(launcher, sshd, tmp_path):
    launcher += ("--bundle", make_bundle(BUILD, tmp_path / "bundle"))
    Path(AWKWARD).mkdir()
    shutil.copy(FRAMES / "pen.npz", AWKWARD)
    write_baseline("profile", how={"fixture": f"../../{AWKWARD}"})
    logins = sshd.log.read_text().count("Accepted")

    done = boxgate(*launcher, "--", "run", "--profile-dir", "profile")
    assert "PASS" in done.stdout
    assert sshd.log.read_text().count("Accepted") == logins + 1
    assert not [name for name in sent_names() if re.search("trace|lttng|instrumented|arch", name)]
    assert [name for name in sent_names() if name.endswith(".npz")] == ["pen.npz"]

    before = cached()
    with zipfile.ZipFile(Path(AWKWARD, "pen.npz"), "a") as archive:
        archive.comment = b"changed"
    boxgate(*launcher, "--", "run", "--profile-dir=profile")
    assert before.items() < cached().items() and len(cached()) == len(before) + 1
    assert len(boxgate_json("verify", "boxgate-results")["scenarios"][0]["attempts"]) == 2
    assert not os.listdir("the board/runs") and not list(tmp_path.rglob("pwned"))


def test_a_trace_comes_back_inside_its_attempt(launcher, tmp_path):
    launcher += ("--bundle", make_bundle(BUILD, tmp_path / "bundle"))
    write_baseline("profile")
    boxgate(*launcher, "--", "run", "--profile-dir", "profile", "--trace-dir", "/elsewhere")
    assert boxgate_json("trace", "boxgate-results")["events"] == 4000


@pytest.mark.parametrize("shell", ["busybox", "dash", "bash"])
def test_a_board_with_a_shell_and_six_busybox_tools(shell, tmp_path):
    for name in ("sshd", "tools"):
        (tmp_path / name).mkdir()
    for tool in ("uname", "mkdir", "dd", "wc", "chmod", "mv"):
        os.symlink(shutil.which("busybox"), f"tools/{tool}")
    os.symlink(shutil.which(shell), "tools/sh")
    Path("sshd/.bashrc").write_text("printf 'Welcome,\\nand no end of line'\n")
    write_baseline("profile")

    with contextlib.closing(Loopback(tmp_path / "sshd", PATH=f"{tmp_path}/tools")) as board:
        flags = ("--ssh-config", board.ssh_config, "--remote-dir", tmp_path / AWKWARD)
        done = boxgate(
            "devkit", "board", *flags, "--timeout=200", "--", "run", "--profile-dir", "profile"
        )
    assert "PASS" in done.stdout and "Welcome" not in done.stdout
    assert not list(tmp_path.rglob("pwned"))


def test_a_host_entry_that_attaches_to_tmux(launcher, sshd):
    plain = sshd.ssh_config.read_text()
    Path("config").write_text(plain + " RequestTTY force\n RemoteCommand tmux attach\n")
    assert boxgate_json(*launcher, "--ssh-config", "config", "--", "decode", FRAMES / "pen.npz")


def test_a_host_entry_that_is_a_tunnel(launcher, sshd):
    """Its forward is from sshd's own port, which is taken."""
    taken = f"127.0.0.1:{sshd.port}"
    forward = f" LocalForward {taken} {taken}\n ExitOnForwardFailure yes"
    for entry in (forward, " StdinNull yes", " SessionType none\n ForkAfterAuthentication yes"):
        Path("config").write_text(f"{sshd.ssh_config.read_text()}{entry}\n")
        assert boxgate_json(*launcher, "--ssh-config", "config", "--", "decode", FRAMES / "pen.npz")


def test_a_failing_gate_and_its_diagnosis(launcher, tmp_path):
    launcher += ("--remote-dir", tmp_path / "far")
    write_baseline("profile", backend_ms=1e-6)
    command = ("run", "--profile-dir", "profile", "--results-dir", "out")
    said = " ".join(boxgate(*launcher, "--", *command, status=1).stdout.split())
    assert "/far --timeout 200 -- diagnose --from out" in said
    assert "evidence out/scenario-logs/" in said and "/far/" not in said
    assert boxgate_json(*launcher, "--", "diagnose", "--from", "out", status=1)["reproduced"]

    standing = read_json(f"out/{SCENARIO}.json")
    assert standing["run_meta"]["execution_purpose"] == "baseline_comparison"
    assert boxgate_json("verify", "out", status=1)["problems"] == []


def test_arguments_arrive_unchanged_and_only_documented_variables_do(sshd):
    write_script(
        'echo "$SIMA_SSD_PERF_WARMUP,$A_SECRET" >&2\n' + prints(payload()), scenario=AWKWARD
    )
    Path("config").write_text(re.sub(r"Port \d+", "", sshd.ssh_config.read_text()))
    env = {
        "DEVKIT_SYNC_DEVKIT_IP": "127.0.0.1",
        "DEVKIT_SYNC_DEVKIT_PORT": str(sshd.port),
        "DEVKIT_SYNC_DEVKIT_USER": run("id", "-un").stdout.strip(),
        "SIMA_SSD_PERF_WARMUP": "3",
        "A_SECRET": "hunter2",
    }
    flags = ("--ssh-config", "config", "--remote-dir", Path("there").resolve(), "--timeout=200")
    boxgate("devkit", *flags, "--", "run", AWKWARD, "--profile-dir", "profile", env=env)

    [log] = Path("boxgate-results").rglob("stderr.log")
    assert log.read_text() == "3,\n" and log.parent.name.startswith(AWKWARD)


def test_other_commands_run_there_and_profiles_come_back(launcher):
    shutil.copy(PROVIDERS / "right.so", "old decoder.so")
    shutil.copy(PROVIDERS / "slow.so", "new.so")
    shutil.copy(FRAMES / "pen.npz", ".")
    write_json("fixture.json", {"frames": ["pen.npz"], "top_k": 3})
    quick = ("--fixture", "fixture.json", "--iterations", "20", "--warmup", "1")
    limits = ("--backend-p99-ms", "6e4", "--stage-p99-ms", "6e4")
    baseline = ("--", "baseline", "perf/profile", "--provider", "old decoder.so", *quick, *limits)

    boxgate(*launcher, *baseline)
    how = read_json(f"perf/profile/scenarios/{SCENARIO}.json")
    assert how["provider"] == "../../../old decoder.so"
    assert read_json(f"perf/profile/expected/{SCENARIO}.json")
    refusal = boxgate(*launcher, *baseline, status=2).stderr
    assert "--force" in refusal and "the board" not in refusal
    boxgate(*launcher, "--", "run", "--profile-dir", "perf/profile")

    before = {path: path.stat().st_ino for path in Path("perf").rglob("*.json")}
    boxgate(*launcher, *baseline, "--scenario", "extra")
    assert before.items() < {path: path.stat().st_ino for path in Path("perf").rglob("*")}.items()
    assert Path("perf/profile/extra.json").exists()

    sides = ("--a", "--provider 'old decoder.so'", "--b", "--provider new.so", "--pairs", "6")
    assert boxgate_json(*launcher, "--", "compare", *sides, *quick, status=1)["verdict"] == "slower"
    assert boxgate_json(*launcher, "--", "bench", *quick)["frames"] == 1
    assert boxgate_json(*launcher, "--", "doctor")["checks"]
    assert not os.listdir("the board/runs")


def test_what_decode_writes_comes_back_byte_for_byte(launcher):
    boxgate("decode", FRAMES, "--wire", "here.bbox")
    boxgate(*launcher, "--", "decode", FRAMES, "--wire", AWKWARD)
    piped = (BOXGATE, *launcher, "--", "decode", FRAMES, "--wire", "-")
    run("sh", "-c", '"$@" > piped.bbox', "sh", *piped)

    expected = Path("here.bbox").read_bytes()
    assert Path(AWKWARD).read_bytes() == expected == Path("piped.bbox").read_bytes()


@pytest.mark.parametrize("folder, more", [("frames", ()), ("photos", ("--pictures", "photos"))])
def test_a_drawing_comes_back_with_its_photographs(launcher, folder, more):
    for name in ("frames", "photos"):
        Path(name).mkdir()
    shutil.copy(FRAMES / "pen.npz", "frames")
    for name in ("pen.png", "holiday.png"):
        shutil.copy(SOURCE / "docs/report.png", Path(folder, name))

    boxgate("decode", "frames", "--draw", "here.html", *more)
    boxgate(*launcher, "--", "decode", "frames", "--draw", "there.html", *more)
    assert "image/png" in Path("there.html").read_text() and "holiday.png" not in sent_names()
    assert Path("there.html").read_text() == Path("here.html").read_text()


def test_every_flag_that_names_a_file_is_sent_or_is_the_boards_own(launcher):
    """By each command's own help, so that a new flag cannot be overlooked."""
    stay = "--results-dir --trace-dir --repo-root --build-dir --prebuilt-tests-dir".split()
    for command in "run diagnose judge bench doctor baseline compare decode".split():
        text = boxgate(command, "--help-all").stdout
        flags = dict(re.findall(r"^  (--[a-z0-9-]+)(?:[ =](\S+))?", text, re.M))
        assert "--json" in flags

        operands = {"judge": [FRAMES], "baseline": ["p"], "decode": [FRAMES, "--draw", "-"]}
        operands["compare"] = ["--a", ""]
        for flag, value in flags.items():
            if re.fullmatch("FILE|DIR|PATH|LIB|RESULTS", value) and flag not in stay:
                words = (command, *operands.get(command, []), flag, "absent/x")
                said = boxgate(*launcher, "--", *words, status=2).stderr
                assert "absent/x: no such file or folder here" in said, words


def test_a_reader_that_pauses_is_no_lost_connection(launcher):
    """As a pager does, for longer than the timeout and with more output than ssh will buffer."""
    decode = ("decode", FRAMES, "--json", "--top-k=3000", "--score-threshold=0", "--nms=none")
    expected = boxgate(*decode).stdout
    assert len(expected) > 4e6

    running = start(*launcher, "--timeout=12", "--", *decode)
    first = running.stdout.readline()
    time.sleep(26)
    assert len(first + running.stdout.read()) == len(expected) and running.wait() == 0


def test_a_file_that_was_changed_or_deleted_on_the_board_is_sent_again(launcher):
    decode = (*launcher, "--", "decode", FRAMES / "pen.npz")
    expected = boxgate(*decode).stdout

    [frame] = Path("the board/trees").rglob("pen.npz")
    [agent] = Path("the board/trees").rglob("boxgate-agent")
    frame.chmod(0o644)
    frame.write_bytes(bytes(frame.stat().st_size))
    agent.write_bytes(b"")
    assert boxgate(*decode).stdout == expected

    shutil.rmtree("the board/files")
    frame.unlink()
    assert boxgate(*decode).stdout == expected


def test_the_cache_is_bounded_and_evidence_never_makes_room(launcher):
    evidence = Path("the board/runs/someone-else/results/samples.csv")
    evidence.parent.mkdir(parents=True)
    evidence.write_bytes(os.urandom(3 << 20))
    write_script(prints(payload()))

    def launch(cache_mib):
        Path("profile/weights").write_bytes(os.urandom(2 << 20))
        boxgate(*launcher, f"--cache-size={cache_mib}", "--", "run", "--profile-dir", "profile")
        return int(run("du", "-skc", "the board/files", "the board/trees").stdout.split()[-2])

    one_launch_kib = launch(0)
    limit_mib = one_launch_kib // 1024 + 4
    [program] = Path("the board/trees").glob("*/bin/boxgate")
    first_copy = program.open("rb")
    sizes = [launch(limit_mib) for _ in range(4)]

    assert one_launch_kib + 2048 <= max(sizes) <= limit_mib * 1024 + 256
    assert launch(0) < one_launch_kib + 256 and evidence.stat().st_size == 3 << 20
    with first_copy:
        assert os.path.samestat(os.fstat(first_copy.fileno()), program.stat())


def test_a_status_for_git_bisect_is_passed_on(launcher):
    sides = ("--a=", f"--b=--provider {PROVIDERS}/fail.so", "--iterations=14", "--bisect")
    boxgate(*launcher, "--", "compare", *sides, status=125)
