"""What the manual refers to exists: files, headings, commands and flags."""
import functools
import re
import shlex

import pytest
from harness import SOURCE, boxgate
from manual import PAGES, blocks, prose

# Each takes, after a `--`, command lines of boxgate's own.
LAUNCHERS = ("devkit", "supervisor")


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [*PAGES, SOURCE / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_resolves(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    assert [link for link in links if not resolves(page, link)] == []


def test_every_page_that_the_code_names_exists():
    folders = ("src", "kernels", "include", "tools", "docs/examples", "docs/man")
    files = [path for name in folders for path in (SOURCE / name).rglob("*") if path.is_file()]
    named = {
        (page, str(path))
        for path in files
        if path.suffix != ".pyc"
        for page in re.findall(r"docs/[\w-]+\.md", path.read_text(errors="replace"))
    }
    assert named and [pair for pair in named if not (SOURCE / pair[0]).exists()] == []


@functools.cache
def flags_of(command):
    listing = boxgate(command, "--help-all").stdout
    lines = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", listing, re.M)
    return {flag for line in lines for flag in line if flag}


def command_lines(script):
    """The words after each `boxgate`, up to the end of that command."""
    start = r"(?:^|[;&|(]|\bdo|\bthen) *(?:\S*/)?boxgate +"
    words = r"""((?:'[^'\n]*'|"[^"\n]*"|[^'"\n;&|>#)])+)"""
    return [shlex.split(it) for it in re.findall(start + words, script.replace("\\\n", " "), re.M)]


def unknown_flags(words):
    command, *rest = words
    if command in ("help", "--help", "--version"):
        return []

    unknown, known = [], flags_of(command)
    while rest:
        word = rest.pop(0)
        if word == "--" and words[0] in LAUNCHERS:
            command = rest.pop(0)
            known = flags_of(command)
        elif command == "compare" and word in ("--a", "--b"):
            side = shlex.split(rest.pop(0))
            unknown += unknown_flags(["compare", *(it for it in side if it != "--installation")])
        elif re.match(r"--?[a-z]", word) and word.partition("=")[0] not in known:
            unknown.append(f"{command} {word}")
    return unknown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_has_the_flags_that_it_is_given(page):
    scripts = [text for language, text in blocks(page) if language]
    lines = [line for text in scripts for line in command_lines(text)]
    assert [flag for line in lines for flag in unknown_flags(line)] == []


def test_these_checks_see_mistakes():
    script = """boxgate run --json --limit=1 \\\n  --nope > out  # --comment
        make && bin/boxgate devkit host --fetch -- verify results --fetch
        sh -c 'boxgate-like --other\n boxgate compare --b "--provider p.so --wrong"'"""
    assert [flag for line in command_lines(script) for flag in unknown_flags(line)] == [
        "run --limit=1",
        "run --nope",
        "verify --fetch",
        "compare --wrong",
    ]
    page = SOURCE / "docs/concepts.md"
    links = ("#six-words", "tutorial.md#1-run-the-gate", "#seven-words", "nowhere.md")
    assert [resolves(page, link) for link in links] == [True, True, False, False]
