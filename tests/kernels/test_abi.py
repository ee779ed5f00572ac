"""The shared library's symbols, and programs that were built for the first interface."""
import re
from pathlib import Path

from harness import BUILD, FRAMES, SOURCE, boxgate, run


def test_every_public_function_is_exported_with_a_version():
    headers = "".join(path.read_text() for path in (SOURCE / "include/boxgate").glob("*.h"))
    declared = re.findall(r"^BG_API [^;(]*?(bg_\w+)\(", headers, re.M)
    symbols = run("nm", "-D", "--defined-only", BUILD / "lib/libboxgate.so.1").stdout
    assert sorted(re.findall(r" T (\w+)@@BOXGATE_", symbols)) == sorted(declared)
    assert "bg_decode" in declared


def test_a_provider_of_interface_1_is_told_to_rebuild():
    Path("old.c").write_text(
        "const struct { unsigned version; void *rest[4]; } boxgate_provider = {1};"
    )
    run("cc", "-shared", "-fPIC", "old.c", "-o", "old.so")
    message = boxgate("decode", FRAMES, "--provider", "old.so", status=2).stderr
    assert "interface version 1" in message and "rebuild it" in message
