"""Sentences generated from the project's own grammars, with their model-written labels.

They teach the starter, and are rehearsed in every fit so
that it forgets nothing.
"""

import random
import re
from functools import cache
from importlib import resources
from typing import NamedTuple

import msgspec

_CHOICE = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"\{(\w+)\}")


class Example(NamedTuple):
    """A text and its cues, each from 0 to 1. NaN marks a cue that is not known."""

    text: str
    hostility: float
    defends: float = float("nan")
    addressed: float = float("nan")


class _Kind(msgspec.Struct):
    """Sentence patterns, one on each line, that share their cues."""

    share: float
    patterns: str
    hostility: float
    defends: float = 0
    addressed: float = 0


class _Grammar(msgspec.Struct):
    """One language's file. A slot's choices are separated by bars."""

    share: float
    slots: dict[str, str]
    kinds: list[_Kind]


@cache
def _grammars() -> list[_Grammar]:
    files = sorted(resources.files(__name__).iterdir(), key=lambda file: file.name)
    texts = [file.read_bytes() for file in files if file.name.endswith(".toml")]
    return [msgspec.toml.decode(text, type=_Grammar) for text in texts]


@cache
def _choices(text: str, separator: str) -> list[str]:
    return text.split(separator)


def _expand(pattern: str, slots: dict[str, str], rng: random.Random) -> str:
    while "(" in pattern:
        pattern = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), pattern)
    while "{" in pattern:
        pattern = _SLOT.sub(lambda slot: rng.choice(_choices(slots[slot[1]], "|")), pattern)
    return " ".join(pattern.split())


def generate(count: int, seed: int) -> list[Example]:
    """The same `count` sentences for the same seed."""
    rng, grammars = random.Random(seed), _grammars()
    examples = []
    for grammar in rng.choices(grammars, [g.share for g in grammars], k=count):
        kind = rng.choices(grammar.kinds, [k.share for k in grammar.kinds])[0]
        pattern = rng.choice(_choices(kind.patterns.strip(), "\n"))
        if rng.random() < 0.2:
            pattern = "{lead}" + rng.choice(("", ",")) + " " + pattern
        if rng.random() < 0.15:
            pattern += " {tail}"
        text = _expand(pattern, grammar.slots, rng) + rng.choice(("", "", "", "", ".", "!", "?"))
        examples.append(Example(text, kind.hostility, kind.defends, kind.addressed))
    return examples
