"""The cross-compiled gate on a whole AArch64 Linux, in both flavours of the virtual DevKit.

Each flavour boots once. Emulation is slow and its speed varies, so no test depends on a latency.
"""
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from boards import CROSS_BUILD, follow_hint, make_bundle
from harness import (
    BUILD,
    FRAMES,
    SCENARIO,
    SOURCE,
    boxgate,
    boxgate_json,
    edit_json,
    eventually,
    payload,
    prints,
    read_json,
    run,
    start,
    write_baseline,
    write_script,
)

import disk
from machine import Machine

PACKAGES = BUILD.parent / "board"
# For anything on the board, however busy this machine is.
PATIENCE = 900
RESULTS = "boxgate-results"


class Board(Machine):
    def launcher(self, *more, user="root"):
        flags = ("--ssh-config", self.ssh_config, "--bundle", self.bundle, "--timeout", PATIENCE)
        return ("devkit", f"{user}@board", *flags, *more)

    def devkit(self, *words, flags=(), user="root", **keywords):
        launcher = self.launcher(*flags, user=user)
        return boxgate(*launcher, "--", *words, timeout=PATIENCE, **keywords)

    def gate(self, *words, **keywords):
        """Runs ./profile, or the short one, and returns the one result that came back."""
        if not Path("profile").exists():
            write_short_profile()
        deadline = ("--scenario-timeout-sec", PATIENCE)
        self.devkit("run", "--profile-dir", "profile", *deadline, *words, **keywords)
        return read_json(f"{RESULTS}/{SCENARIO}.json")

    def shell(self, script):
        return run("ssh", "-F", self.ssh_config, "board", script, timeout=PATIENCE).stdout

    def start_long_run(self, *flags):
        """Returns once the scenario runs, and all that has been recorded is on the disk."""
        write_script("echo $$ > /tmp/sleeper; exec sleep 100000")
        self.shell("rm -f /tmp/sleeper")
        command = ("--", "run", "--profile-dir", "profile", "--scenario-timeout-sec", "10000")
        running = start(*self.launcher(*flags), *command, start_new_session=True)
        self.shell("until [ -s /tmp/sleeper ]; do sleep .2; done")
        return running

    def runs_left(self):
        return self.shell("ls .cache/boxgate/runs").split()


def write_short_profile():
    """One frame, twenty times, under the board's class."""
    shutil.copy(FRAMES / "pen.npz", ".")
    write_baseline("profile", iterations=20, how={"fixture": "../../pen.npz", "warmup": 1})
    edit_json("profile/profile.json", lambda it: it.update(board_class="modalix-homogeneous"))


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return make_bundle(CROSS_BUILD, tmp_path_factory.mktemp("bundle"))


@pytest.fixture(scope="class")
def board(request, bundle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    disk.make(folder, request.cls.flavour, PACKAGES)
    machine = Board(folder, disk.kernel(PACKAGES))
    machine.bundle = bundle
    machine.boot()
    yield machine
    machine.cut_power()
    (folder / "disk.img").unlink()


def standings():
    verified = boxgate_json("verify", RESULTS, status=None)
    assert verified["problems"] == []
    return {entry["scenario_id"]: entry["status"] for entry in verified["scenarios"]}


def test_the_command_that_a_newcomer_is_given(bundle):
    """`tools/dev board` builds, and then starts this program."""
    assert re.search(r"^  board\)$", (SOURCE / "tools/dev").read_text(), re.M)
    program = [sys.executable, SOURCE / "tools/board/main.py", "busybox"]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as serving:
        try:
            words = shlex.split(next(line for line in serving.stdout if "boxgate devkit" in line))
            patient = ("--bundle", bundle, "--timeout", PATIENCE)
            done = boxgate(words[1], *patient, *words[2:], status=77, timeout=PATIENCE)
        finally:
            serving.terminate()

    assert "SKIP" in done.stdout and serving.returncode == 0
    assert not Path(words[words.index("--ssh-config") + 1]).exists()


def is_right_but_virtual(result):
    meta = result["run_meta"]
    said_so = "outputs were right" in meta["detail"] and "virtual machine" in meta["detail"]
    return said_so and result["status"] == "SKIP" and meta["measured"]["kernel"] == "neon"


class EitherFlavour:
    def test_a_first_run_is_a_skip_and_moves_at_most_6_5_mb(self, board):
        Path("config").write_text(board.ssh_config.read_text() + "  LogLevel VERBOSE\n")
        flags = ("--ssh-config", "config", "--remote-dir", "first")
        done = board.devkit("run", "--scenario-timeout-sec", PATIENCE, flags=flags, status=77)

        [(sent, received)] = re.findall(r"Transferred: sent (\d+), received (\d+)", done.stderr)
        print(f"sent {sent} bytes, and received {received}")
        assert 2e6 < int(sent) + int(received) <= 6.5e6

        result = read_json(f"{RESULTS}/{SCENARIO}.json")
        assert result["modalix_profile_id"] == "modalix_default"
        assert is_right_but_virtual(result)
        assert standings() == {SCENARIO: "SKIP"}
        assert not board.shell("ls first/runs")

    @pytest.mark.parametrize(
        "scenario, recipe", [("yolov8_boxdecode", "yolov8"), ("yolov8_seg_boxdecode", "yolov8-seg")]
    )
    def test_a_yolo_scenario(self, board, scenario, recipe):
        board.devkit("run", scenario, "--scenario-timeout-sec", PATIENCE, status=77)
        result = read_json(f"{RESULTS}/{scenario}.json")
        assert is_right_but_virtual(result) and result["run_meta"]["measured"]["recipe"] == recipe
        assert standings() == {scenario: "SKIP"}

    def test_a_skip_clears_no_failure(self, board):
        write_short_profile()
        Path("closed").write_text("ProxyCommand false\n")
        board.gate(flags=("--ssh-config", "closed"), status=255)
        assert is_right_but_virtual(board.gate(status=77))
        assert standings() == {SCENARIO: "FAIL"}


class TestBusyBox(EitherFlavour):
    flavour = "busybox"

    def test_an_ordinary_user_needs_no_run_lock(self, board):
        board.shell("! test -e /run/lock")
        assert board.gate(user="sima", status=77)["status"] == "SKIP"

    @pytest.mark.parametrize(
        "options, status, cause",
        [
            ("noexec", 2, "noexec"),
            ("ro", 1, "Read-only file system"),
            ("size=8k", 1, "No space left"),
            ("size=300k", 1, "No space left"),
        ],
    )
    def test_a_folder_that_cannot_be_used(self, board, options, status, cause):
        board.shell(f"mkdir /tmp/{options} && mount -t tmpfs -o {options} none /tmp/{options}")
        said = board.devkit("run", flags=("--remote-dir", f"/tmp/{options}"), status=status).stderr
        assert cause in said and "--remote-dir" in said

    def test_evidence_is_fetched_from_a_board_that_is_full_and_then_read_only(self, board):
        flags = ("--remote-dir", "/tmp/small")
        board.shell("mkdir /tmp/small && mount -t tmpfs -o size=20m none /tmp/small")
        running = board.start_long_run(*flags)
        os.kill(int(run("pgrep", "-P", running.pid, "-x", "ssh").stdout), signal.SIGKILL)
        assert running.wait(PATIENCE) == 255
        board.shell("until ls /tmp/small/runs/*/results/script.json; do sleep .2; done")
        said = running.stderr.read()

        board.shell("! cat /dev/zero > /tmp/small/filler")
        command = ("run", "--profile-dir", "profile", "--results-dir", "other")
        done = board.devkit(*command, flags=flags, status=1)
        assert "No space left" in done.stdout + done.stderr

        board.shell("mount -o remount,ro /tmp/small")
        assert "fetched and verified 1 run" in follow_hint(said, status=1, timeout=PATIENCE).stdout
        assert standings() == {"script": "FAIL"}

    def test_a_clock_at_1970_changes_no_order(self, board):
        write_script(prints(payload(stage={"ms": 5})))
        board.devkit("run", "--profile-dir", "profile", status=1)
        board.shell("date -s @86400")
        write_script(prints(payload()))
        board.devkit("run", "--profile-dir", "profile")

        result = read_json(f"{RESULTS}/script.json")
        assert result["timestamp"] < "1971" < result["run_meta"]["launched_at"]
        assert standings() == {"script": "PASS"}

    def test_ctrl_c(self, board):
        running = board.start_long_run()
        os.killpg(running.pid, signal.SIGINT)
        assert running.wait(PATIENCE) == 1 and not board.runs_left()
        assert "SIGINT" in read_json(f"{RESULTS}/script.json")["run_meta"]["detail"]


class TestOpenSsh(EitherFlavour):
    flavour = "openssh"

    def test_doctor_knows_that_it_is_not_the_board(self, board):
        assert "virtual" in board.devkit("doctor", status=None).stdout.lower()

    def test_a_live_lttng_session(self, board):
        board.gate("--trace", status=77)
        assert boxgate_json("trace", RESULTS)["events"] == 4 * 20

    def test_a_provider_and_its_diagnosis(self, board):
        providers = CROSS_BUILD / "tests/replay/providers"
        right = board.gate("--provider", providers / "right.so", status=77)
        assert right["run_meta"]["subject"] == "provider"
        board.gate("--provider", providers / "wrong.so", "--iterations", "600", status=1)

        said = board.devkit("diagnose", "--from", RESULTS, status=1).stdout
        assert "Finding" in said and "not_reproduced" not in said

    def test_diagnose_brings_back_the_phases(self, board):
        write_short_profile()
        deadline = ("--scenario-timeout-sec", PATIENCE)
        board.devkit("diagnose", "--profile-dir", "profile", *deadline, status=77)
        [phases] = Path(RESULTS).rglob("phases.csv")
        assert len(phases.read_text().splitlines()) == 1 + 20

    def test_diagnose_names_a_sleep_its_period_and_its_function(self, board):
        """The hiccup lasts long enough to stand out from emulated frames."""
        shutil.copy(FRAMES / "pen.npz", ".")
        shutil.copy(CROSS_BUILD / "tests/analysis/providers/await_device.so", ".")
        work = {"fixture": "../../pen.npz", "provider": "../../await_device.so", "warmup": 1}
        write_baseline("profile", iterations=240, backend_ms=150, stage_ms=150, how=work)
        words = ("--profile-dir", "profile", "--scenario-timeout-sec", PATIENCE, "--json")
        done = board.devkit("diagnose", *words, status=None)
        assert done.returncode in (1, 77) and done.stdout, done.stderr
        found = json.loads(done.stdout)
        assert (found["finding"], found["period"]) == ("sleeping", 40)
        assert found["stacks"][0]["calls"][-3:] == ["usleep", "await_device", "decode"]

    def test_frames_in_real_dma_bufs(self, board):
        """The kernel's own tracer counts DMA_BUF_IOCTL_SYNC, which opens and closes access."""
        event = "/tmp/tracing/events/syscalls/sys_enter_ioctl"
        board.shell(
            "mkdir /tmp/tracing && mount -t tracefs none /tmp/tracing"
            f" && echo 'cmd == 0x40086200' > {event}/filter && echo 1 > {event}/enable"
        )

        def syncs(*words):
            board.shell(": > /tmp/tracing/trace")
            board.gate(*words, status=77)
            return board.shell("cat /tmp/tracing/trace").count("sys_ioctl(")

        # A frame takes two to be written, before the stage, and two to be read, inside it.
        assert syncs() == 0 and syncs("--input-memory", "/dev/udmabuf") >= 4 * 20
        board.shell(f"echo 0 > {event}/enable")
        assert "/dev/udmabuf" in board.devkit("doctor", status=None).stdout

    def test_a_pulled_cable_ends_the_run_on_both_sides(self, board):
        """With the default timeout. Meanwhile only the console can say that the run has ended."""
        running = board.start_long_run("--timeout", "30")
        watch = "while kill -0 $(cat /tmp/sleeper); do sleep 1; done; echo ENDED > /dev/console"
        board.shell(f"({watch}) > /dev/null 2>&1 &")

        board.set_cable(False)
        try:
            assert running.wait(PATIENCE) == 255
            eventually(lambda: "ENDED" in board.console.read_text(), seconds=180)
        finally:
            board.set_cable(True)

        said = running.stderr.read()
        assert "silent for 30 s" in said
        board.shell("until ls .cache/boxgate/runs/*/results/script.json; do sleep 1; done")
        self.fetch_the_failure(board, said)
        assert "SIGHUP" in "".join(path.read_text() for path in Path(RESULTS).rglob("result.json"))

    def test_a_power_cut_loses_no_evidence(self, board):
        running = board.start_long_run()
        board.cut_power()
        assert running.wait(PATIENCE) == 255

        board.boot()
        self.fetch_the_failure(board, running.stderr.read())
        assert list(Path(RESULTS).rglob("UNFINISHED"))

    def fetch_the_failure(self, board, said):
        assert "fetched and verified 1 run" in follow_hint(said, status=1, timeout=PATIENCE).stdout
        assert standings() == {"script": "FAIL"} and not board.runs_left()
