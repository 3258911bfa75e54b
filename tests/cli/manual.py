"""The manual's pages, and the blocks of code and the commands in them."""

import re
from dataclasses import dataclass
from pathlib import Path

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = r"(?:.*\\\n)*.*"  # with its continuation lines


@dataclass(frozen=True)
class Command:
    line: str
    output: str | None = None  # as the page shows it, if it does


@dataclass(frozen=True)
class Block:
    language: str
    text: str

    def commands(self) -> list[Command]:
        if self.language == "sh":
            return [Command(line) for line in re.findall(rf"(?m)^\w{COMMAND}", self.text)]
        if self.language == "console":
            assert self.text.startswith("$ "), self.text
            return [Command(*found) for found in re.findall(rf"(?m)^\$ ({COMMAND})\n((?:(?!\$ ).*\n)*)", self.text)]
        return []


def blocks_of(page: Path) -> list[Block]:
    return [Block(*found) for found in FENCED.findall(page.read_text())]


def prose_of(page: Path) -> str:
    return FENCED.sub("", page.read_text())
