#!/usr/bin/env python3
"""Rewrites the commands and options of docs/man/boxgate.1.scd from boxgate's own help.

Usage: tools/manual_page.py BOXGATE [PAGE]

The page is kept in the source tree, since a cross build cannot run the program that it describes.
"""
import re
import subprocess
import sys
import textwrap
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs/man/boxgate.1.scd"
START = "; From here to the next comment, tools/manual_page.py writes this page.\n"
END = "; The rest is written by hand.\n"


@dataclass(frozen=True)
class Topic:
    title: str
    options: str  # as the help has them


@dataclass
class Command:
    name: str
    usage: str
    description: str
    example: str
    topics: list[Topic]


def read_help(program: str, *words: str) -> str:
    return subprocess.run([program, *words], check=True, capture_output=True, text=True).stdout


def read_command(program: str, name: str) -> Command:
    usage, summary, details, example, *topics = read_help(program, name, "--help-all").split("\n\n")
    return Command(
        name,
        usage.removeprefix(f"Usage: boxgate {name} "),
        f"{summary} {details}",
        example.removeprefix("Example:").strip(),
        [Topic(*topic.rstrip().split(":\n", 1)) for topic in topics],
    )


def escape(text: str) -> str:
    return re.sub(r"[\\*_]", r"\\\g<0>", text).replace("`", "*")


def paragraph(text: str, indent: str = "") -> str:
    # troff drops a line that starts with a dot, so a word such as .zip stays with the one before.
    glued = escape(" ".join(text.split())).replace(" .", "\0.")
    lines = [line.replace("\0", " ") for line in textwrap.wrap(glued, 92, break_on_hyphens=False)]
    # scdoc takes these characters, at the start of a line, for a list or a table.
    return "".join(indent + re.sub(r"^[-.|\[\]#;]", r"\\\g<0>", line) + "\n" for line in lines)


def list_options(topic: Topic) -> str:
    entries = re.findall(r"^  ((?:-., )?--[\w-]+)(\S*)(.*(?:\n   .*)*)", topic.options, re.M)
    return "".join(
        f"\n*{flag}*{escape(value)}\n" + paragraph(meaning, "\t")
        for flag, value, meaning in entries
        if "--help" not in flag
    )


def describe_command(command: Command, shared: list[Topic]) -> str:
    text = f"\n## boxgate {command.name} {command.usage}\n\n{paragraph(command.description)}"
    text += f"\n```\n{command.example}\n```\n"
    text += "".join(list_options(topic) for topic in command.topics if topic not in shared)
    titles = [f'"{topic.title}"' for topic in command.topics if topic in shared]
    if titles:
        text += "\n" + paragraph(f"It also takes the options under {', '.join(titles)}.")
    return text


def describe(program: str) -> str:
    names = re.findall(r"^  (\w+) ", read_help(program, "--help"), re.M)
    commands = [read_command(program, name) for name in names]
    uses = Counter(topic for command in commands for topic in command.topics[1:])
    titles = Counter(topic.title for topic in uses)
    shared = [topic for topic in uses if uses[topic] > 1 and titles[topic.title] == 1]
    return (
        "\n# COMMANDS\n"
        + "".join(describe_command(command, shared) for command in commands)
        + "\n# OPTIONS OF SEVERAL COMMANDS\n"
        + "".join(f"\n## {topic.title}\n{list_options(topic)}" for topic in shared)
    )


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    page = Path(sys.argv[2]) if len(sys.argv) == 3 else PAGE
    before, rest = page.read_text().split(START)
    page.write_text(before + START + describe(sys.argv[1]) + "\n" + END + rest.split(END)[1])


if __name__ == "__main__":
    main()
