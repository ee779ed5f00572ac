"""Where the built programs are, and how tests start them."""
import json
import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BOXGATE_BUILD_DIR", SOURCE / "build/dev")).resolve()
BOXGATE = BUILD / "bin/boxgate"
LIBEXEC = BUILD / "libexec/boxgate"
FRAMES = SOURCE / "fixtures/frames"
SCENARIO = "ssd_mobilenet_boxdecode"
BACKEND = "boxdecode_backend_wall_v2"
STAGE = "boxdecode_stage_wall_v2"


def run(*argv, status=0, env=None, timeout=300, **keywords):
    """Runs a program to its end and checks its exit status, unless that is None."""
    done = subprocess.run([str(word) for word in argv], env={**os.environ, **(env or {})},
                          capture_output=True, text=True, errors="replace", timeout=timeout,
                          **keywords)
    assert status is None or done.returncode == status, (
        f"exit {done.returncode}, not {status}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}")
    return done


def boxgate(*arguments, **keywords):
    return run(BOXGATE, *arguments, **keywords)


def boxgate_json(*arguments, **keywords):
    return json.loads(boxgate(*arguments, "--json", **keywords).stdout)


def read_json(path):
    return json.loads(Path(path).read_text())


def write_json(path, document):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(document))
    return Path(path)


def write_baseline(folder, scenario=SCENARIO, iterations=1000, backend_ms=60000, stage_ms=60000,
                   how=None):
    """Adds a scenario to a profile. By default no real latency comes near its limits.

    `how` is the content of scenarios/<scenario>.json: the canonical work if left out.
    """
    folder = Path(folder)
    write_json(folder / "profile.json", {
        "modalix_profile_id": "test", "board_class": "host", "sdk_version": "none",
        "compiler": "any", "gstreamer_version": "none", "runtime_plugin_bundle_hash": "none"})
    write_json(folder / f"{scenario}.json", {
        "scenario_id": scenario, "model_id": "ssd", "pipeline_id": "boxdecode", "run_mode": "sync",
        "iterations": iterations,
        "metrics_thresholds": {
            "throughput_min": 0.001, "p50_max": 1e6, "p95_max": 1e6, "startup_max": 1e6,
            "rss_peak_kb_max": 1e8, "input_drop_count_max": 0, "output_drop_count_max": 0,
            "regression_tolerance_percent": 10},
        "component_latency_thresholds": {
            component: {"required": True, "min_samples": iterations, "p99_max_ms": limit}
            for component, limit in ((BACKEND, backend_ms), (STAGE, stage_ms))}})
    write_json(folder / "scenarios" / f"{scenario}.json", how or {})
    return folder
