"""Recordings for `judge`, which pass a stage limit of 0.93 ms unless they are slow."""
import struct
from pathlib import Path

from harness import BACKEND, STAGE

METADATA = """/* CTF 1.8 */
typealias integer { size = 64; align = 8; signed = false; } := u64;
trace { major = 1; minor = 8; byte_order = le; };
env { hostname = "%s"; domain = "ust"; tracer_name = "lttng-ust"; };
clock { name = "monotonic"; freq = 1000000000; offset_s = %d; absolute = true; };
typealias integer { size = 64; align = 8; signed = false; map = clock.monotonic.value; } := time;
stream {
  event.header := struct { time timestamp; };
  event.context := struct { u64 vpid; };
};
event { name = "sima_neat_plugin:plugin_span";
  fields := struct { u64 event_type; u64 frame_id; string kernel_name; }; };
"""


def stage_ns(take, slow):
    """Each take has other spans."""
    return [(2_000_000 if slow else 500_000) + 1000 * take + 17 * n for n in range(100)]


def table(take=0, slow=False, end="\n"):
    rows = [f"{n},{ns / 1000:.3f}" for n, ns in enumerate(stage_ns(take, slow))]
    return end.join(["frame,stage_us", *rows, ""])


def write_table(path, *arguments, **keywords):
    Path(path).write_bytes(table(*arguments, **keywords).encode())
    return path


def write_trace(folder, take=0, slow=False, host="board", at=1_700_000_000):
    events = [
        struct.pack("<4Q", n * 10**7 + offset, 7, is_end, n) + name.encode() + b"\0"
        for n, ns in enumerate(stage_ns(take, slow))
        for name, is_end, offset in (
            (STAGE, 0, 0),
            (BACKEND, 0, 1000),
            (BACKEND, 1, ns - 1000),
            (STAGE, 1, ns),
        )
    ]
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "metadata").write_text(METADATA % (host, at))
    Path(folder, "stream").write_bytes(b"".join(events))
    return folder
