"""Where the built programs are, and how tests start them."""
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("BOXGATE_BUILD_DIR", SOURCE / "build/dev")).resolve()
BOXGATE = BUILD / "bin/boxgate"
LIBEXEC = BUILD / "libexec/boxgate"
FRAMES = SOURCE / "fixtures/frames"
PROVIDERS = BUILD / "tests/replay/providers"
SCENARIO = "ssd_mobilenet_boxdecode"
BACKEND = "boxdecode_backend_wall_v2"
STAGE = "boxdecode_stage_wall_v2"


def run(*argv, status=0, env=None, timeout=300, **keywords):
    """Runs a program to its end and checks its exit status, unless that is None."""
    done = subprocess.run(
        [str(word) for word in argv],
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        **keywords,
    )
    assert (
        status is None or done.returncode == status
    ), f"exit {done.returncode}, not {status}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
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


def write_baseline(
    folder, scenario=SCENARIO, iterations=1000, backend_ms=60000, stage_ms=60000, how=None
):
    """Adds a scenario to a profile. By default no real latency comes near its limits.

    `how` is the content of scenarios/<scenario>.json: the canonical work if left out.
    """
    folder = Path(folder)
    write_json(
        folder / "profile.json",
        {
            "modalix_profile_id": "test",
            "board_class": "host",
            "sdk_version": "none",
            "compiler": "any",
            "gstreamer_version": "none",
            "runtime_plugin_bundle_hash": "none",
        },
    )
    write_json(
        folder / f"{scenario}.json",
        {
            "scenario_id": scenario,
            "model_id": "ssd",
            "pipeline_id": "boxdecode",
            "run_mode": "sync",
            "iterations": iterations,
            "metrics_thresholds": {
                "throughput_min": 0.001,
                "p50_max": 1e6,
                "p95_max": 1e6,
                "startup_max": 1e6,
                "rss_peak_kb_max": 1e8,
                "input_drop_count_max": 0,
                "output_drop_count_max": 0,
                "regression_tolerance_percent": 10,
            },
            "component_latency_thresholds": {
                component: {"required": True, "min_samples": iterations, "p99_max_ms": limit}
                for component, limit in ((BACKEND, backend_ms), (STAGE, stage_ms))
            },
        },
    )
    write_json(folder / "scenarios" / f"{scenario}.json", how or {})
    return folder


def start(*arguments, **keywords):
    return subprocess.Popen(
        [str(word) for word in (BOXGATE, *arguments)],
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        **keywords,
    )


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def processes(pattern):
    return run("pgrep", "-f", "-r", "R,S,D,T", "--", pattern, status=None).stdout.split()


def gate(*arguments, profile="profile", **keywords):
    """Runs a profile of one scenario, and returns its result."""
    if not Path(profile).exists():
        write_baseline(profile)
    [result] = boxgate_json("run", "--profile-dir", profile, *arguments, **keywords)["results"]
    return result


def attempt_of(result):
    return Path(result["run_meta"]["artifacts"]["directory"])


def row(component, ms=0.1, **changes):
    return {
        "backend": "CPU",
        "phase": "Run",
        "kernel_name": component,
        "stage_name": "boxdecode",
        "plugin_instance_id": "0",
        "samples": 1000,
        "reliable": True,
        "percentiles_available": True,
        "avg_ms": ms,
        "p50_ms": ms,
        "p95_ms": ms,
        "p99_ms": ms,
        "max_ms": ms,
        **changes,
    }


def payload(backend=None, stage=None, **changes):
    """A scenario's output that passes, unless changed."""
    return {
        "throughput": 100,
        "p50": 1,
        "p95": 2,
        "startup": 3,
        "rss_peak_kb": 4,
        "input_drop_count": 0,
        "output_drop_count": 0,
        "component_latency": {
            BACKEND: [row(BACKEND, **(backend or {}))],
            STAGE: [row(STAGE, **{"ms": 0.2, **(stage or {})})],
        },
        **changes,
    }


def prints(document):
    return f"cat <<'END'\n{json.dumps(document)}\nEND\n"


def write_program(path, body):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{body}\n")
    Path(path).chmod(0o755)


def write_script(body, folder="profile", scenario="script", **how):
    """Adds a shell script as a scenario, with the shipped component limits."""
    write_program(Path(folder, "scenarios", f"{scenario}.sh"), body)
    return write_baseline(
        folder,
        scenario,
        backend_ms=0.7,
        stage_ms=0.93,
        how={"command": [f"./{scenario}.sh"], **how},
    )


def edit_json(path, change):
    document = read_json(path)
    change(document)
    write_json(path, document)


def copy_installation(prefix):
    """The built programs in a folder of their own, to be altered. Returns its boxgate."""
    for part in ("bin", "libexec", "share"):
        shutil.copytree(BUILD / part, Path(prefix, part))
    return Path(prefix, "bin/boxgate").resolve()


def as_ordinary_user(home):
    """Keywords for run() that drop root, if the tests have it."""
    keywords = {"cwd": home, "env": {"HOME": str(home), "BOXGATE_LOCK_FILE": f"{home}/lock"}}
    if os.geteuid() == 0:
        keywords.update(user=65534, group=65534, extra_groups=[])
    return keywords


def fake_sysfs(files):
    """The variable that points boxgate at a tree of these files."""
    for path, text in files.items():
        Path("sys", path).parent.mkdir(parents=True, exist_ok=True)
        Path("sys", path).write_text(text + "\n")
    return {"BOXGATE_SYSFS": os.path.abspath("sys")}
