"""A stand-in for a built checkout of Neat: its profile, its programs and its CTest preflight.

The programs keep the habits of the real ones that have tripped a gate: a run_mode that is not the
baseline's, a bare unsigned 64-bit hash, the newer name of the backend span, reals with six
decimals, and a report of over 64 KiB. The figures are made up.
"""
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

from harness import BACKEND, SCENARIO, STAGE, boxgate_json, row, write_json, write_program

ROOT = Path("neat")
PROFILE = ROOT / "tests/perf/baselines/v2/modalix_default"
PROGRAMS = ROOT / "build-perf-gate/tests"
RESULTS = ROOT / "build-perf-gate/perf_results"
PREFLIGHT = "unit_modalix_contract_preflight_test"
ENVELOPE = BACKEND + ".execution_envelope_wall"
YOLO = "yolov8s_boxdecode"
WEEKLY = ("run", "--repo-root", "neat", "--include-long")


class Scenario(NamedTuple):
    program: str = ""  # where it is not the scenario's id
    baseline_mode: str = "sync"
    printed_mode: str = "sync"
    p99_limits: dict = {}


# In running order.
SCENARIOS = {
    "runtime_session_sync_rgb": Scenario("runtime_graph_sync_rgb"),
    "runtime_session_async_rgb": Scenario("runtime_graph_async_rgb", "async", "async"),
    "runtime_graph_fanout": Scenario("", "graph", "graph_fanout"),
    "runtime_graph_join_bundle": Scenario("", "graph", "graph_join_bundle"),
    "runtime_codec_mjpeg_decode": Scenario(),
    "runtime_codec_h264_decode": Scenario(),
    "runtime_codec_h265_decode": Scenario(),
    "runtime_model_archive_load": Scenario(),
    "yolox_seg_pose_payload_decode_representative": Scenario(
        "yolox_seg_pose_payload_representative"
    ),
    "yolox_seg_pose_payload_decode_heavy": Scenario("yolox_seg_pose_payload_heavy"),
    SCENARIO: Scenario(p99_limits={BACKEND: 0.7, STAGE: 0.93}),
    YOLO: Scenario(p99_limits={STAGE: 0.85}),
}


def baseline_of(name):
    baseline = {
        "scenario_id": name,
        "model_id": name,
        "pipeline_id": name,
        "run_mode": SCENARIOS[name].baseline_mode,
        "iterations": 1000,
        "metrics_thresholds": {
            "throughput_min": 99.0,
            "p50_max": 10.1,
            "p95_max": 10.4,
            "startup_max": 1600.0,
            "rss_peak_kb_max": 260000.0,
            "input_drop_count_max": 0,
            "output_drop_count_max": 0,
            "regression_tolerance_percent": 10.0,
        },
    }
    for component, limit in SCENARIOS[name].p99_limits.items():
        limits = baseline.setdefault("component_latency_thresholds", {})
        limits[component] = {"required": True, "min_samples": 1000, "p99_max_ms": limit}
    return baseline


def rows(backend_ms=0.52, stage_ms=0.74, backend_name=ENVELOPE):
    shared = {"backend": "A65", "plugin_instance_id": "boxdecode_1.m1"}
    return {
        BACKEND: [row(backend_name, backend_ms, **shared)],
        STAGE: [row(STAGE, stage_ms, **shared)],
    }


def output_of(name):
    """`@HASH@` stands for the number in the file that set_hash() writes."""
    output = {
        "scenario_id": name,
        "iterations": 1000,
        "run_mode": SCENARIOS[name].printed_mode,
        "throughput": 104.25,
        "p50": 9.5,
        "p95": 9.75,
        "startup": 1210.5,
        "rss_peak_kb": 231424.0,
        "input_drop_count": 0,
        "output_drop_count": 0,
        "power": {
            "enabled": True,
            "total_avg_watts": 7.5,
            "rails": [{"name": "SOC", "power_avg_watts": 7.5}],
        },
    }
    if SCENARIOS[name].p99_limits:
        output["component_latency"] = rows()
        output["measure_report"] = {
            "schema": "sima.neat.measure_report",
            "schema_version": 1,
            "run_id_hash": "@HASH@",
            "plugin_latency": {"requested": True, "status": "collected", "source": "lttng"},
            "nodes": [{"name": f"node{i}", "avg_ms": 0.125} for i in range(1200)],
        }
    return output


def program_of(name):
    return PROGRAMS / f"perf_{SCENARIOS[name].program or name}_test"


def write_stand_in(name, **changes):
    """A value of "@TEXT@" is printed as TEXT, without quotes."""
    text = json.dumps({**output_of(name), **changes}, indent=2)
    text = re.sub(r"(?<=: )-?\d+\.\d+", lambda real: f"{float(real[0]):.6f}", text)
    text = re.sub(r'"@(.*)@"', r"\1", text.replace("@HASH@", "@$hash@"))
    write_program(
        program_of(name),
        f"""echo "{name}" >> started
        echo '** (perf:1): WARNING **: a plugin has something to say' >&2
        read -r hash < hash
        cat <<END\n{text}\nEND""",
    )


def set_hash(number):
    (ROOT / "hash").write_text(f"{number}\n")


def write_preflight(body="true"):
    """Its CTest entry is guarded: under a supervisor it runs through the proxy."""
    program = (PROGRAMS / PREFLIGHT).resolve()
    write_program(program, f"echo preflight >> {ROOT.resolve()}/started\n{body}")
    proxy = Path(__file__).with_name("neat_client.py")
    (PROGRAMS / "CTestTestfile.cmake").write_text(
        f'add_test({PREFLIGHT} "{sys.executable}" "-S" "{proxy}" "--" "{program}")\n'
        "add_test(other /bin/false)\n"
    )


def write_checkout():
    identity = {
        "modalix_profile_id": "modalix_default",
        "board_class": "modalix-homogeneous",
        "sdk_version": "2.0",
        "compiler": "gcc",
        "gstreamer_version": "1.22",
        "runtime_plugin_bundle_hash": "unknown",
    }
    write_json(PROFILE / "profile.json", identity)
    for name in SCENARIOS:
        write_json(PROFILE / f"{name}.json", baseline_of(name))
        write_stand_in(name)
    set_hash(2**64 - 1)


def started():
    """What has been started since the last call, in order."""
    log = ROOT / "started"
    names = log.read_text().split() if log.exists() else []
    log.unlink(missing_ok=True)
    return names


def matrix(*arguments, **keywords):
    """Runs the checkout, and gives the results by scenario."""
    document = boxgate_json("run", *arguments, "--repo-root", "neat", **keywords)
    return {result["scenario_id"]: result for result in document["results"]}
