"""Reads the model-written comments and conversations. README.md gives their form."""

from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent


class Line(NamedTuple):
    """One comment."""

    tag: str
    text: str
    author: str = ""
    addressee: str | None = None


class Talk(NamedTuple):
    """A conversation."""

    bullying: bool
    kind: str
    language: str
    setting: str
    lines: list[Line]


def read_lines() -> list[tuple[str, Line]]:
    """The comments that stand alone, each with its language."""
    return [
        (path.stem.partition(".")[0], Line(line[0], line[2:]))
        for path in sorted(HERE.glob("lines/*.txt"))
        for line in path.read_text("utf-8").splitlines()
    ]


def read_talks(path: Path) -> list[Talk]:
    talks: list[Talk] = []
    for line in filter(str.strip, path.read_text("utf-8").splitlines()):
        if line.startswith("== "):
            verdict, kind, language, setting, _ = (part.strip() for part in line[3:].split("|"))
            talks.append(Talk(verdict == "bullying", kind, language, setting, []))
        else:
            people, _, text = line[2:].partition(":")
            author, _, addressee = people.partition(">")
            talks[-1].lines.append(Line(line[0], text.strip(), author, addressee or None))
    return talks
