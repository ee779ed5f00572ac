"""A profile of eleven scenarios in Neat's layout, run with Neat's command line."""
import shutil
from pathlib import Path

import pytest
from harness import (
    SCENARIO,
    boxgate,
    boxgate_json,
    payload,
    prints,
    read_json,
    write_baseline,
    write_program,
)

PROFILE = Path("neat/tests/perf/baselines/v2/modalix_default")
PROGRAMS = Path("neat/build-perf-gate/tests")
NAMES = {
    "runtime_session_sync_rgb": "runtime_graph_sync_rgb",
    "runtime_session_async_rgb": "runtime_graph_async_rgb",
    **{
        name: name
        for name in (
            "runtime_graph_fanout",
            "runtime_graph_join_bundle",
            "runtime_codec_mjpeg_decode",
            "runtime_codec_h264_decode",
            "runtime_codec_h265_decode",
            "runtime_model_archive_load",
        )
    },
    "yolox_seg_pose_payload_decode_representative": "yolox_seg_pose_payload_representative",
    "yolox_seg_pose_payload_decode_heavy": "yolox_seg_pose_payload_heavy",
    SCENARIO: SCENARIO,
}


@pytest.fixture(autouse=True)
def checkout(isolated):
    for name, program in NAMES.items():
        write_baseline(PROFILE, name)
        write_program(
            PROGRAMS / f"perf_{program}_test",
            f'echo "{name} $SIMA_PERF_ITERS $SIMA_NEAT_METRICS_RETAIN_TRACE" >> order\n'
            + prints(payload(scenario_id=name)),
        )
    shutil.rmtree(PROFILE / "scenarios")


def matrix(*arguments, **keywords):
    document = boxgate_json(
        "run", *arguments, "--results-dir", "out", "--repo-root", "neat", **keywords
    )
    return {result["scenario_id"]: result for result in document["results"]}


def test_all_run_in_neats_order_from_the_repository_root():
    assert list(matrix()) == list(NAMES)[:10]
    Path("neat/order").unlink()
    results = matrix(
        "--include-long",
        "--build-dir",
        "build-perf-gate",
        env={"SIMA_NEAT_METRICS_RETAIN_TRACE": "true"},
    )
    assert Path("neat/order").read_text() == "".join(f"{name} 1000 1\n" for name in NAMES)
    assert {result["run_meta"]["subject"] for result in results.values()} == {"external"}
    assert sorted(path.stem for path in Path("neat/out").glob("*.json")) == sorted(NAMES)
    boxgate("verify", "neat/out", status=77)


def test_the_built_in_program_never_stands_in_for_neats():
    (PROGRAMS / f"perf_{SCENARIO}_test").unlink()
    assert matrix(SCENARIO, status=1)[SCENARIO]["reason_code"] == "HARNESS_SCHEMA_INVALID"
    write_program(f"neat/elsewhere/perf_{SCENARIO}_test", "exit 77")
    assert (
        matrix(SCENARIO, "--prebuilt-tests-dir", "elsewhere", status=77)[SCENARIO]["status"]
        == "SKIP"
    )
    assert "built-in" in boxgate("run", "--repo-root", "neat", "--top-k", "3", status=2).stderr


def test_a_program_without_a_baseline_fails_and_the_rest_still_run():
    (PROFILE / "runtime_graph_fanout.json").unlink()
    codes = [result["reason_code"] for result in matrix(status=1).values()]
    assert codes == [None, None, "HARNESS_BASELINE_MISSING"] + [None] * 7
    assert list(matrix("--failfast-only", status=1)) == ["runtime_graph_fanout"]


def test_the_ctest_preflight_fails_every_scenario():
    tests = PROGRAMS / "CTestTestfile.cmake"
    tests.write_text(
        "add_test(unit_modalix_contract_preflight_test /bin/true)\nadd_test(other /bin/false)"
    )
    matrix()
    Path("neat/order").unlink()
    tests.write_text("add_test(unit_modalix_contract_preflight_test /bin/false)")
    assert [result["run_meta"]["phase"] for result in matrix(status=1).values()] == [
        "modalix_preflight"
    ] * 10
    assert not Path("neat/order").exists()


def test_an_unreadable_profile_leaves_no_old_pass_and_no_other_file_is_touched():
    matrix("--include-long")
    Path("neat/out/notes.json").write_text("{}")
    (PROFILE / "profile.json").write_text("{")
    matrix("runtime_graph_fanout", status=1)
    assert sorted(path.name for path in Path("neat/out").glob("*.json")) == [
        "notes.json",
        "runtime_graph_fanout.json",
    ]
    assert read_json("neat/out/runtime_graph_fanout.json")["status"] == "FAIL"
    assert "intact" in boxgate("verify", "neat/out", status=1).stdout


def test_selecting_nothing_is_a_usage_error():
    write_baseline("only-long", how={"long": True})
    assert "--include-long" in boxgate("run", "--profile-dir", "only-long", status=2).stderr
