"""The AArch64 bundle under qemu-aarch64, whose root has glibc and nothing else."""
from pathlib import Path

import pytest
from harness import FRAMES, SCENARIO, boxgate, run, write_baseline

QEMU = "qemu-aarch64 -L /usr/aarch64-linux-gnu"


def test_the_bundle_checks_outputs_and_skips(launcher, arm_bundle):
    command = ("--bundle", arm_bundle, "--", "run", SCENARIO, "--profile", "modalix_default")
    assert "is built for aarch64" in boxgate(*launcher, *command, status=2).stderr

    said = " ".join(boxgate(*launcher, *command, "--wrapper", QEMU, status=77).stdout.split())
    assert "SKIP" in said and "all 1000 outputs were right on the neon kernel" in said
    boxgate("verify", "boxgate-results", status=77)


@pytest.mark.parametrize(
    "options",
    ["", "--dtype bf16 --activation softmax --score-threshold 0.05 --selection all_classes"],
)
def test_both_architectures_publish_the_same_bytes(arm_bundle, options):
    decode = ("decode", FRAMES, *options.split(), "--wire")
    run(*QEMU.split(), arm_bundle / "bin/boxgate", *decode, "arm.bbox")
    boxgate(*decode, "native.bbox")
    assert Path("arm.bbox").read_bytes() == Path("native.bbox").read_bytes() != bytes(14 * 580)


def test_a_program_of_another_architecture_needs_a_wrapper(arm_bundle):
    program = arm_bundle / f"libexec/boxgate/perf_{SCENARIO}_test"
    write_baseline("profile", how={"command": [str(program)]})
    assert "--wrapper" in boxgate("run", "--profile-dir", "profile", status=1).stdout
