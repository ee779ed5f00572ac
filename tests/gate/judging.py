"""Recordings for `boxgate judge`, and what its results say of them."""
import random
import struct
from pathlib import Path

from harness import boxgate, boxgate_json

LIMIT = ("--limit", "stage=0.93ms")


def judge(content, *arguments, status=0, name="spans.csv"):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    [result] = boxgate_json("judge", name, *arguments, status=status)["results"]
    return result


def detail(result):
    return result["run_meta"]["detail"]


def refusal(content, *arguments, **keywords):
    """The cause, which is also recorded as a failure."""
    result = judge(content, *arguments, status=2, **keywords)
    assert result["status"] == "FAIL"
    boxgate("verify", "boxgate-results", status=1)
    return detail(result)


def figures(result, key):
    return {row["component_id"]: row[key] for row in result["run_meta"]["component_summary"]}


def p99s(result):
    return figures(result, "p99_ms")


def counts(result):
    return figures(result, "samples")


def healthy(count, slow=0, seed=1):
    """Times around 0.5 ms, of which `slow`, evenly spread, are twice that."""
    noise = random.Random(seed)
    step = count // slow if slow else 0
    return [
        round(noise.uniform(0.45, 0.55) * (2.2 if slow and n % step == step // 2 else 1), 4)
        for n in range(count)
    ]


def csv(header, rows):
    lines = (",".join(map(str, row)) if isinstance(row, tuple) else str(row) for row in rows)
    return "\n".join([header, *lines]) + "\n"


METADATA = """/* CTF 1.8 */
typealias integer { size = 64; align = 8; signed = false; } := u64;
trace { major = 1; minor = 8; byte_order = le; };
stream { event.context := struct { u64 vpid; }; };
event { name = "sima_neat_plugin:plugin_span";
  fields := struct { u64 event_type; u64 frame_id; u64 clock_ns;
    string kernel_name; string stream_id; string plugin_instance_id; }; };
"""


def write_ctf(events, folder="session"):
    """Each event is (is_end, frame, ns, name, owners), as span_events() gives them."""
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "metadata").write_text(METADATA)
    Path(folder, "stream").write_bytes(
        b"".join(
            struct.pack("<4Q", owners.get("process", 1), is_end, frame, ns)
            + f"{name}\0{owners.get('stream', '')}\0{owners.get('instance', '')}\0".encode()
            for is_end, frame, ns, name, owners in events
        )
    )
    return folder


def span_events(name, times_ms, **owners):
    """The begin and end of each span. Frames are 10 ms apart."""
    return [
        (is_end, frame, (frame + 1) * 10**7 + is_end * round(ms * 1e6), name, owners)
        for frame, ms in enumerate(times_ms)
        for is_end in (0, 1)
    ]
