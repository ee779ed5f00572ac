"""The pages of the manual, and the code blocks in them."""
import re
from pathlib import Path

from harness import SOURCE

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


def blocks(page: Path) -> list[tuple[str, str]]:
    """Each block's language and text."""
    return BLOCK.findall(page.read_text())


def prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text())
