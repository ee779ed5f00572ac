"""Reports, with the HTML one in a real browser."""
import json
import os
import re
import shutil
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import (
    BACKEND,
    BUILD,
    FRAMES,
    SCENARIO,
    STAGE,
    boxgate,
    gate,
    payload,
    prints,
    run,
    write_baseline,
    write_json,
    write_script,
)
from weeks import report, week

HOSTILE = '<img src=x onerror=alert(1)> & "q" | *b* [l](u) ]]>'
MEASURE = """<script>addEventListener("load", () => parent.postMessage(JSON.stringify({
  verdict: document.querySelector("h1").innerText, text: document.body.textContent,
  verdicts: [...document.querySelectorAll("td b")].map(cell => cell.textContent),
  foreign: document.querySelectorAll("img, link, iframe, [src]").length,
  wide: document.documentElement.scrollWidth > innerWidth,
  cells: [...document.querySelectorAll("td")].map(cell => [cell.dataset.title, cell.textContent,
    cell.offsetWidth > 0 && cell.getBoundingClientRect().right <= innerWidth]),
  code: [...document.querySelectorAll("code")].map(code => code.textContent), width: innerWidth,
  plots: [...document.querySelectorAll("svg")].map(svg => {
    const box = svg.getBoundingClientRect();
    return [".limit", ".line"].map(part => {
      const drawn = (svg.querySelector(part) ?? svg).getBoundingClientRect();
      return [(drawn.top - box.top) / box.height, (drawn.bottom - box.top) / box.height];
    });
  })}), "*"))</script>"""
# A window cannot be as narrow as a phone, but a frame can.
FRAME = """<script>addEventListener("message", event => document.title = event.data)</script>
<iframe src="page.html" width="{}" height="900"></iframe>"""


def in_browser(*folders, width=1280):
    page = boxgate("report", *folders).stdout
    assert not re.search(r"<script|https?:|url\(", page.replace('<a href="https://ci.example', ""))
    Path("frame.html").write_text(FRAME.format(width))
    Path("page.html").write_text(
        page.replace("<details>", "<details open>").replace("</body>", MEASURE + "</body>")
    )
    dom = run(
        shutil.which("chromium"),
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--user-data-dir=browser",
        "--virtual-time-budget=10000",
        *["--no-sandbox"] * (os.geteuid() == 0),
        "--dump-dom",
        Path("frame.html").resolve().as_uri(),
    ).stdout
    return json.loads(unescape(re.search(r"<title>(.*?)</title>", dom, re.S)[1]))


@pytest.fixture
def hostile_failure():
    shutil.copy(FRAMES / "pen.npz", f"{HOSTILE}\x01.npz")
    write_baseline(
        "profile",
        HOSTILE,
        iterations=50,
        backend_ms=1e-5,
        how={"fixture": f"../../{HOSTILE}\x01.npz"},
    )
    gate(status=1)
    return "boxgate-results"


def test_a_pass_is_legible_far_below_its_limit():
    gate()
    page = in_browser("boxgate-results")
    assert page["verdict"].startswith("PASS") and len(page["plots"]) == 4 and not page["wide"]
    for limit, line in page["plots"]:
        assert 0 < limit[0] < line[0] <= line[1] < 1


def test_a_failure_shows_its_diagnosis_and_names_stay_text(hostile_failure):
    boxgate("diagnose", "--from", hostile_failure, status=1)
    page = in_browser(hostile_failure)
    assert page["verdict"].startswith("FAIL") and page["foreign"] == 0
    assert page["verdicts"][0] == "FAIL"
    for words in (
        HOSTILE,
        "REGRESSION_COMPONENT_P99",
        "Where the time went",
        "Slowest frames",
        "builtin",
        "diagnostic",
    ):
        assert words in page["text"]


def test_several_folders_give_a_trend():
    for number, ms in enumerate((0.1, 0.2, 0.8)):
        write_script(prints(payload({"ms": ms}, {"ms": ms})))
        gate("--results-dir", f"week{number}", status=None)
    page = in_browser("week0", "week1", "week2")
    assert page["verdict"].startswith("FAIL") and len(page["plots"]) == 4 and not page["wide"]
    assert "14% over" in page["text"] and "not recomputed" in page["text"]


def test_a_phone_shows_the_verdict_the_p99_and_the_change():
    folders = [week(number, p50=0.04 if number < 4 else 0.06) for number in range(1, 7)]
    page = in_browser(*folders, width=390)
    assert page["width"] == 390 and not page["wide"]
    assert all(is_in_view for _, text, is_in_view in page["cells"] if text)

    latest = {title: text for title, text, _ in reversed(page["cells"])}
    shown = [latest[title] for title in ("verdict", "p50", "p99", "limit", "change")]
    assert shown == ["PASS", "60.0 µs", "120 µs", "700 µs", "+50%"]
    assert page["verdict"].startswith("PASS") and "Slower since r4" in page["verdict"]
    assert "limit of 700 µs" in page["text"]


def test_only_a_step_that_lasts_is_in_the_headline():
    folders = [week(number, p50=0.06 if 4 <= number < 7 else 0.04) for number in range(1, 10)]
    assert "Slower since r4: the backend p50" in report(*folders[:6], form="markdown")
    assert "Slower since" not in report(*folders, form="markdown")
    assert report(*folders)["series"][0]["steps"][0]["undone"] is True


@pytest.mark.parametrize(
    "runs, doubt", [((1, 1, 3), "one run so far"), ((1,) * 6 + (3, 1, 3, 1), "2 of 4 runs so far")]
)
def test_late_runs_that_are_far_above_the_rest_are_shown(runs, doubt):
    for number, run_ms in enumerate(runs, 1):
        week(number, p50=run_ms / 10, folder="one")
    text = report("one", form="markdown")
    assert f"rose by 200%, in {doubt}." in text and "No step was found" not in text


def test_each_group_of_a_recording_has_its_own_curve():
    """One camera in four is slow from the fourth week on, which hardly moves the p50."""
    for number in range(1, 7):
        slow_ms = 18 if number > 3 else 11.5
        rows = ["a,10.1", "b,11.1", "c,11.3", f"<d>,{slow_ms}"]
        Path("spans.csv").write_text("\n".join(["camera,inference_ms"] + rows * 300))
        judged = ("--by", "camera", "--limit", "inference=16ms", "--results-dir", f"w{number}")
        boxgate("judge", "spans.csv", *judged, status=int(number > 3))

    page = in_browser(*(f"w{number}" for number in range(1, 7)), width=390)
    assert "the inference p99 of pipeline" in page["verdict"] and not page["wide"]
    assert ["span", "inference of camera <d>", True] in page["cells"]
    assert "camera <d>: p99 18.0 ms" in page["text"] and "camera a: p99 10.1 ms" in page["text"]


def test_a_command_in_a_verdict_is_code():
    write_baseline("profile", iterations=14, backend_ms=39, stage_ms=39)
    gate(env={"LD_PRELOAD": str(BUILD / "tests/replay/libcoarse_clock.so")}, status=1)
    write_script("echo 'PERF_HARNESS_ERROR:HARNESS_SCHEMA_INVALID: try `ulimit -r 5`' >&2; exit 1")
    boxgate("run", "script", "--profile-dir", "profile", "--results-dir", "répétition", status=1)
    page = in_browser("boxgate-results", "répétition")
    assert "`" not in page["text"].partition("addEventListener")[0]
    assert {"boxgate doctor", "ulimit -r 5"} <= set(page["code"])


def test_a_pass_on_few_frames_says_that_they_are_few():
    write_baseline("profile", iterations=300)
    said = boxgate("run", "--profile-dir", "profile").stdout
    said += report("boxgate-results", form="html")
    assert said.count("0 of 300, too few frames to be sure") == 4 and "inconclusive" not in said


def test_junit(hostile_failure):
    write_script("printf 'bell \\7 and \\377' >&2; exit 1", "other", "crashes")
    write_script("exit 77", "other", "skips", may_skip=True)
    boxgate("run", "--profile-dir", "other", "--results-dir", "second", status=1)
    boxgate("report", hostile_failure, "second", "-o", "junit.xml")
    cases = ElementTree.parse("junit.xml").findall(".//testcase")
    assert [case[0].tag for case in cases] == [
        "failure",
        "failure",
        "system-out",
        "error",
        "skipped",
    ]
    assert len({case.get("name") for case in cases}) == 5 and cases[0].get("name").startswith(
        HOSTILE
    )
    assert "REGRESSION_COMPONENT_P99" in cases[1][0].text and float(cases[1].get("time")) > 0


def test_markdown_is_appended_to_the_step_summary(hostile_failure):
    Path("summary.md").write_text("before\n")
    text = boxgate(
        "report", hostile_failure, "--format", "markdown", env={"GITHUB_STEP_SUMMARY": "summary.md"}
    ).stdout
    assert Path("summary.md").read_text() == "before\n" + text and text.startswith(
        "# boxgate: FAIL"
    )
    # Within a command's backticks, Markdown takes every character as it is.
    assert "<img" not in re.sub(r"`boxgate [^`\n]*`", "", text)
    assert r"\| \*b\* \[l\]" in text and BACKEND in text


def test_markdown_fits_a_step_summary():
    write_script("exit 1")
    for number in range(12):
        gate("--machine", f"{number}{'*' * 30_000}", status=1)
    text = boxgate("report", "boxgate-results", "--format", "markdown").stdout
    assert 800_000 < len(text) < 1 << 20 and "left out for size" in text


def test_perfetto_slices_nest_or_are_async():
    gate()
    events = json.loads(boxgate("report", "boxgate-results", "--format", "perfetto").stdout)[
        "traceEvents"
    ][1:]
    assert [event["name"] for event in events] == [STAGE, BACKEND] * 1000
    for outer, inner in zip(events[::2], events[1::2]):
        assert (
            outer["ph"] == "X"
            and outer["ts"] <= inner["ts"]
            and inner["ts"] + inner["dur"] <= outer["ts"] + outer["dur"] + 1e-6
        )
    gate("--streams", "8", "--dispatch", "queued", "--results-dir", "overlapping")
    events = json.loads(boxgate("report", "overlapping", "--format", "perfetto").stdout)[
        "traceEvents"
    ][1:]
    assert [event["ph"] for event in events] == ["b", "e"] * 2000 and len(
        {event["id"] for event in events}
    ) == 1000


def test_results_of_neats_own_runner():
    write_json(
        f"neat/{SCENARIO}.json",
        {
            "scenario_id": SCENARIO,
            "modalix_profile_id": "modalix_default",
            "status": "FAIL",
            "failure_class": "ENV_BROKEN",
            "reason_code": "ENV_MODEL_DOWNLOAD_FAIL",
            "metrics": {},
            "timestamp": "2026-12-01T05:28:27.820625+00:00",
            "run_meta": {"component_latency": payload()["component_latency"]},
        },
    )
    for name in ("html", "markdown", "junit"):
        text = boxgate("report", "neat", "--format", name).stdout
        assert "ENV_MODEL_DOWNLOAD_FAIL" in text and "not recomputed" in text
    assert "no boxgate evidence" in boxgate("verify", "neat", status=2).stderr
    assert "junit" in boxgate("report", "neat", "--format", "pdf", status=2).stderr
