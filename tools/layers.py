"""Checks that every include points down the layers of docs/architecture.md, and not in a circle."""
import graphlib
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# What each folder may include, besides itself and the public headers.
MAY_USE = {
    "include": "",
    "kernels": "",
    "python": "options",
    "runtime": "kernels",
    "base": "",
    "options": "base kernels",
    "fixture": "base kernels options host",
    "check": "base kernels options fixture host",
    "host": "base kernels",
    "samples": "base",
    "trace": "base samples",
    "replay": "base runtime options fixture check host samples trace",
    "bench": "base runtime options fixture check host samples replay",
    "records": "base options samples",
    "verdict": "base samples records options",
    "evidence": "base samples verdict records options",
    "launch": "base host records",
    "gate": "base options host samples verdict evidence launch records fixture trace",
    "analysis": "base samples trace evidence records options verdict",
    "report": "samples evidence analysis records options verdict",
    "devkit/agent": "",
    "devkit": "devkit/agent base options fixture host verdict evidence launch gate records",
}
LIBC_ALONE = ("include", "kernels", "python", "devkit/agent")


def layer_of(name: str) -> str:
    """The layer of a file, named as an #include names it. A subfolder may be a layer of its own."""
    parts = name.split("/")
    return "/".join(parts[:2]) if "/".join(parts[:2]) in MAY_USE else parts[0]


def faults_of(path: Path) -> list[str]:
    layer = layer_of(path.relative_to(ROOT).as_posix().removeprefix("src/"))
    if layer == "cli":
        return []
    if layer not in MAY_USE:
        return [f"{layer} is not a layer; add it to tools/layers.py"]
    text = path.read_text()
    used = [layer_of(name) for name in re.findall(r'^#include "(\w+/.+)"', text, re.M)]
    if layer in LIBC_ALONE:
        used += re.findall(r"^#include <(glib|jansson|zip|lttng|babeltrace2)", text, re.M)
    return [
        f"{layer} may not include {other}"
        for other in used
        if other != layer and other not in MAY_USE[layer].split()
    ]


def circle_of(paths: list[Path]) -> list[str]:
    """Files that include each other in a circle. A header and its C file count as one."""
    uses: dict[str, set[str]] = {}
    for path in paths:
        name = path.relative_to(ROOT).with_suffix("").as_posix().removeprefix("src/")
        included = re.findall(r'^#include "(.+)\.h"', path.read_text(), re.M)
        uses.setdefault(name, set()).update(set(included) - {name})
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


def main() -> int:
    paths = [
        path
        for folder in ("include", "kernels", "src")
        for path in sorted((ROOT / folder).rglob("*.[ch]"))
    ]
    faults = [f"{path.relative_to(ROOT)}: {fault}" for path in paths for fault in faults_of(path)]
    if circle := circle_of(paths):
        faults.append("these include each other in a circle: " + " -> ".join(circle))
    for fault in faults:
        print(fault, file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
