"""Every test runs in a folder of its own, with its own lock and none of the user's settings."""
import os
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SIMA_", "DEVKIT_", "LTTNG_", "GITHUB_", "CI_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BOXGATE_LOCK_FILE", str(tmp_path / "boxgate.lock"))
    # A sanitizer's usual exit status, 1, would look like an expected failure.
    for sanitizer in ("ASAN", "UBSAN"):
        monkeypatch.setenv(f"{sanitizer}_OPTIONS", "exitcode=99")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def open_folder():
    """A folder that an ordinary user can use too, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        yield Path(name)
