"""The launcher against a real sshd on loopback, and the AArch64 bundle under qemu."""
import os
import shlex
import shutil
import signal
import socket
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import (
    BUILD,
    FRAMES,
    PROVIDERS,
    SCENARIO,
    boxgate,
    boxgate_json,
    eventually,
    payload,
    prints,
    processes,
    read_json,
    run,
    start,
    write_baseline,
    write_json,
    write_program,
    write_script,
)

AWKWARD = 'it\'s $(touch pwned) "a b" `c`'


def make_bundle(build, prefix):
    run("cmake", "--install", build, "--prefix", prefix)
    run("cmake", "--install", build, "--prefix", prefix, "--component", "Bundle")
    return prefix


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    """The AArch64 bundle, and a qemu whose root has glibc and nothing else."""
    return (
        make_bundle(BUILD.parent / "aarch64-dev", tmp_path_factory.mktemp("arm")),
        "qemu-aarch64 -L /usr/aarch64-linux-gnu",
    )


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sshd")
    for key in ("host", "user"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile"
        f" {folder}/user.pub\nPidFile none\nUsePAM no\nStrictModes no\nSetEnv"
        f" BOXGATE_LOCK_FILE={folder}/lock HOME={folder}\n"
    )
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"Host board\n HostName 127.0.0.1\n Port {port}\nHost *\n IdentityFile {folder}/user\n"
        f" UserKnownHostsFile {folder}/known\n BatchMode yes\n"
    )
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    with open(folder / "log", "w") as log:
        server = subprocess.Popen(
            ["/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd_config"], stderr=log
        )
    eventually(lambda: "listening" in (folder / "log").read_text())
    yield folder, port
    server.terminate()
    server.wait()


@pytest.fixture
def launcher(sshd):
    return (
        "devkit",
        "board",
        "--ssh-config",
        sshd[0] / "config",
        "--remote-dir",
        Path("the board").resolve(),
    )


def left_on_board():
    return os.listdir("the board/runs")


def test_the_native_bundle_passes_and_only_changed_files_travel(launcher, sshd, tmp_path):
    bundle = make_bundle(BUILD, tmp_path / "bundle")
    Path(AWKWARD).mkdir()
    shutil.copy(FRAMES / "pen.npz", AWKWARD)
    write_baseline("profile", how={"fixture": f"../../{AWKWARD}"})
    logins = (sshd[0] / "log").read_text().count("Accepted")
    done = boxgate(
        *launcher, "--bundle", bundle, "--", "run", "--profile-dir", "profile", "--trace"
    )
    assert "PASS" in done.stdout and "the board" not in done.stdout
    assert (sshd[0] / "log").read_text().count("Accepted") == logins + 1
    stored = {path: path.stat().st_mtime_ns for path in Path("the board/files").iterdir()}
    with zipfile.ZipFile(Path(AWKWARD, "pen.npz"), "a") as archive:
        archive.comment = b"changed"
    boxgate(*launcher, "--bundle", bundle, "--", "run", "--profile-dir=profile")
    now = {path: path.stat().st_mtime_ns for path in Path("the board/files").iterdir()}
    assert stored.items() < now.items() and len(now) == len(stored) + 1
    assert len(boxgate_json("verify", "boxgate-results")["scenarios"][0]["attempts"]) == 2
    assert boxgate_json("trace", "boxgate-results")["events"] == 4000
    assert not left_on_board() and not list(tmp_path.rglob("pwned"))


def test_a_host_entry_that_attaches_to_tmux(sshd):
    plain = (sshd[0] / "config").read_text()
    Path("config").write_text(plain + " RequestTTY force\n RemoteCommand tmux attach\n")
    write_baseline("profile")
    launcher = ("devkit", "board", "--ssh-config", "config", "--remote-dir", Path("far").resolve())
    assert "PASS" in boxgate(*launcher, "--", "run", "--profile-dir", "profile").stdout


def test_a_failing_gate_and_its_diagnosis(launcher):
    write_baseline("profile", backend_ms=1e-6)
    boxgate(*launcher, "--", "run", "--profile-dir", "profile", "--results-dir", "out", status=1)
    assert boxgate_json(*launcher, "--", "diagnose", "--from", "out", status=1)["reproduced"]
    assert (
        read_json(f"out/{SCENARIO}.json")["run_meta"]["execution_purpose"] == "baseline_comparison"
    )
    assert boxgate_json("verify", "out", status=1)["problems"] == []


def test_arguments_arrive_unchanged_and_only_documented_variables_do(sshd):
    write_script(
        'echo "$SIMA_SSD_PERF_WARMUP,$A_SECRET" >&2\n' + prints(payload()), scenario=AWKWARD
    )
    env = {
        "DEVKIT_SYNC_DEVKIT_IP": "127.0.0.1",
        "DEVKIT_SYNC_DEVKIT_PORT": str(sshd[1]),
        "A_SECRET": "hunter2",
        "SIMA_SSD_PERF_WARMUP": "3",
        "DEVKIT_SYNC_DEVKIT_USER": run("id", "-un").stdout.strip(),
    }
    boxgate(
        "devkit",
        "--ssh-config",
        sshd[0] / "config",
        "--remote-dir",
        Path("there").resolve(),
        "--",
        "run",
        AWKWARD,
        "--profile-dir",
        "profile",
        env=env,
    )
    [log] = Path("boxgate-results").rglob("stderr.log")
    assert log.read_text() == "3,\n" and log.parent.name.startswith(AWKWARD)


def start_long_run(launcher):
    sleeper = f"sleep 8{os.getpid()}"
    write_script(sleeper)
    running = start(*launcher, "--", "run", "--profile-dir", "profile", start_new_session=True)
    eventually(lambda: processes(sleeper))
    return running, sleeper


def test_ctrl_c_ends_the_remote_run_and_brings_its_failure_back(launcher):
    running, sleeper = start_long_run(launcher)
    os.killpg(running.pid, signal.SIGINT)
    assert running.wait(60) == 1 and not processes(sleeper)
    assert "interrupted" in read_json("boxgate-results/script.json")["run_meta"]["detail"]


def test_a_dropped_connection_is_no_verdict_and_nothing_unverified_is_deleted(launcher):
    running, sleeper = start_long_run(launcher)
    run("pkill", "-KILL", "-P", running.pid, "ssh")
    assert running.wait(60) == 255 and "--fetch" in running.stderr.read()
    [result] = eventually(lambda: list(Path("the board/runs").glob("*/results/script.json")))
    assert not processes(sleeper) and not Path("boxgate-results").exists()
    [log] = result.parent.rglob("stdout.log")
    log.write_text("edited")
    assert "does not verify" in boxgate(*launcher, "--fetch", status=1).stderr and left_on_board()
    log.write_text("")
    assert "fetched and verified 1 run" in boxgate(*launcher, "--fetch", status=1).stdout
    assert (
        not left_on_board()
        and boxgate_json("verify", "boxgate-results", status=1)["problems"] == []
    )


def test_what_cannot_work_says_why(launcher, sshd, arm):
    assert (
        "is built for aarch64"
        in boxgate(*launcher, "--bundle", arm[0], "--", "run", status=2).stderr
    )
    assert (
        "read-only"
        in boxgate(*launcher, "--remote-dir", "/proc/boxgate", "--", "run", status=1).stderr
    )
    assert "no such file" in boxgate(*launcher, "--", "run", "--fixture", "absent", status=2).stderr
    Path("stranger").write_text((sshd[0] / "config").read_text().replace("/known", "/unknown"))
    assert (
        "Host key verification failed"
        in boxgate(*launcher, "--ssh-config", "stranger", "--", "run", status=255).stderr
    )
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        Path("closed").write_text(f"HostName 127.0.0.1\nPort {closed.getsockname()[1]}\n")
        assert (
            "cannot be reached"
            in boxgate(*launcher, "--ssh-config", "closed", "--", "run", status=255).stderr
        )
    assert not Path("boxgate-results").exists()


def test_a_board_that_fills_up_during_the_upload(launcher, sshd):
    write_program(
        "bin/ssh",
        (
            f'shift $(($# - 1)); ulimit -f 100; trap "" XFSZ; cd {shlex.quote(os.getcwd())}; eval'
            ' "exec sh -c $1"'
        ),
    )
    done = boxgate(
        *launcher, "--", "run", env={"PATH": f"{os.getcwd()}/bin:{os.environ['PATH']}"}, status=1
    )
    assert "free some space" in done.stderr and not os.listdir("the board/trees")


def test_other_commands_run_there_and_profiles_come_back(launcher):
    shutil.copy(PROVIDERS / "right.so", "old decoder.so")
    shutil.copy(PROVIDERS / "slow.so", "new.so")
    shutil.copy(FRAMES / "pen.npz", ".")
    write_json("fixture.json", {"frames": ["pen.npz"], "top_k": 3})
    quick = ("--fixture", "fixture.json", "--iterations", "20", "--warmup", "1")
    baseline = (
        "--",
        "baseline",
        "perf/profile",
        "--provider",
        "old decoder.so",
        *quick,
        "--backend-p99-ms",
        "6e4",
        "--stage-p99-ms",
        "6e4",
    )
    boxgate(*launcher, *baseline)
    assert (
        read_json(f"perf/profile/scenarios/{SCENARIO}.json")["provider"]
        == "../../../old decoder.so"
    )
    assert "--force" in boxgate(*launcher, *baseline, status=2).stderr
    boxgate(*launcher, "--", "run", "--profile-dir", "perf/profile")
    sides = ("--a", "--provider 'old decoder.so'", "--b", "--provider new.so", "--pairs", "6")
    assert boxgate_json(*launcher, "--", "compare", *sides, *quick, status=1)["verdict"] == "slower"
    assert boxgate_json(*launcher, "--", "bench", *quick)["frames"] == 1
    assert boxgate_json(*launcher, "--", "doctor")["checks"]


def test_the_aarch64_bundle_checks_outputs_and_skips_when_emulated(launcher, arm):
    bundle, qemu = arm
    done = boxgate(
        *launcher,
        "--bundle",
        bundle,
        "--",
        "run",
        "--profile",
        "modalix_default",
        "--wrapper",
        qemu,
        status=77,
    )
    assert (
        "SKIP" in done.stdout
        and "emulated: all 1000 outputs were right on the neon kernel" in done.stdout
    )
    boxgate("verify", "boxgate-results", status=77)


@pytest.mark.parametrize(
    "options",
    ["", "--dtype bf16 --activation softmax --score-threshold 0.05 --selection all_classes"],
)
def test_both_architectures_publish_the_same_bytes(arm, options):
    run(
        *arm[1].split(),
        arm[0] / "bin/boxgate",
        "decode",
        FRAMES,
        "--wire",
        "arm.bbox",
        *options.split(),
    )
    boxgate("decode", FRAMES, "--wire", "native.bbox", *options.split())
    assert Path("arm.bbox").read_bytes() == Path("native.bbox").read_bytes() != bytes(14 * 580)


def test_a_program_of_another_architecture_needs_a_wrapper(arm):
    write_baseline(
        "profile", how={"command": [str(arm[0] / f"libexec/boxgate/perf_{SCENARIO}_test")]}
    )
    assert "--wrapper" in boxgate("run", "--profile-dir", "profile", status=1).stdout


def test_under_a_stand_in_for_the_sdks_dk(sshd, tmp_path):
    """dk runs a program from a shared workspace, rewrites paths and prefixes each line."""
    make_bundle(BUILD, tmp_path / "workspace/bundle")
    write_baseline("workspace/profile")
    os.symlink("workspace", "mount")
    dk = """dk() {
      local words=("${@/#$PWD\\/workspace/$PWD/mount}")
      ssh -F "$SSH_CONFIG" board "${words[@]@Q}" 2>&1 | sed 's/^/[devkit] /'
      return "${PIPESTATUS[0]}"
    }
    here=$PWD/workspace
    dk "$here/bundle/bin/boxgate" run --profile-dir "$here/profile" --results-dir "$here/results"
    """
    assert (
        "[devkit] PASS"
        in run(
            "bash", "-c", dk, env={"SSH_CONFIG": str(sshd[0] / "config"), "PWD": os.getcwd()}
        ).stdout
    )
    os.unlink("mount")
    boxgate("verify", "workspace/results")
