"""What the doctor says of other machines' software."""
import os

import pytest
from harness import boxgate_json, write_program


@pytest.mark.parametrize(
    "version, said",
    [
        ("2.13.9", "ready"),
        ("2.14.0", "ready"),
        ("2.15.0", "LTTng 2.15 does not trace a program built with LTTng-UST 2.13"),
        ("2.12.3", "LTTng 2.12 does not trace a program built with LTTng-UST 2.13"),
    ],
)
def test_only_an_lttng_that_accepts_the_program_is_ready(version, said):
    write_program("bin/lttng-sessiond", f'[ "$*" = --version ] && echo {version}')
    checks = boxgate_json("doctor", env={"PATH": os.path.abspath("bin")})["checks"]
    [lttng] = [check for check in checks if check["name"] == "lttng"]
    assert (lttng["summary"], lttng["ok"]) == (said, said == "ready")
