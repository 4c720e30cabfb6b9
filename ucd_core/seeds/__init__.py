"""Sentences generated from the project's own grammars, with their model-written labels.

They teach the starter, and are rehearsed in every fit so that it forgets nothing.
"""

import random
import re
from functools import cache
from importlib import resources
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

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


def line_hash(text: str) -> str:
    """The same for lines that differ only in case, spaces and punctuation."""
    return xxh3_64_hexdigest((re.sub(r"[\W_]", "", text.lower()) or text).encode())


@cache
def _held_out() -> frozenset[str]:
    lines = (resources.files(__name__) / "held_out.txt").read_text().splitlines()
    return frozenset(line for line in lines if not line.startswith("#"))


def is_held_out(text: str) -> bool:
    """Whether it is a line of the canaries, the demo or the tests, which nothing may learn from."""
    return line_hash(text) in _held_out()


def generate(count: int, seed: int) -> list[Example]:
    """The same `count` sentences for the same seed."""
    rng, grammars = random.Random(seed), _grammars()
    examples: list[Example] = []
    while len(examples) < count:
        grammar = rng.choices(grammars, [g.share for g in grammars])[0]
        kind = rng.choices(grammar.kinds, [k.share for k in grammar.kinds])[0]
        text = _expand(rng.choice(_choices(kind.patterns.strip(), "\n")), grammar.slots, rng)
        if is_held_out(text):
            continue
        if rng.random() < 0.2:
            text = f"{_expand('{lead}', grammar.slots, rng)}{rng.choice(('', ','))} {text}"
        if rng.random() < 0.15:
            text += f" {_expand('{tail}', grammar.slots, rng)}"
        if not is_held_out(text):
            text += rng.choice(("", "", "", "", ".", "!", "?"))
            examples.append(Example(text, kind.hostility, kind.defends, kind.addressed))
    return examples
