"""Sentences generated from the project's own grammars, with their model-written labels.

They teach the starter, and are rehearsed in every fit so
that it forgets nothing.
"""

import random
import re
import tomllib
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

_CHOICE = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"\{(\w+)\}")


class Example(NamedTuple):
    """A text and its cues, each from 0 to 1. NaN marks a cue that is not known."""

    text: str
    hostility: float
    defends: float = float("nan")
    addressed: float = float("nan")


@cache
def _grammars() -> list[dict[str, Any]]:
    files = sorted(resources.files(__name__).iterdir(), key=lambda file: file.name)
    grammars = [tomllib.loads(f.read_text("utf-8")) for f in files if f.name.endswith(".toml")]
    for grammar in grammars:
        grammar["slots"] = {name: text.split("|") for name, text in grammar["slots"].items()}
        for kind in grammar["kinds"]:
            kind["patterns"] = kind["patterns"].strip().splitlines()
    return grammars


def _expand(pattern: str, slots: dict[str, list[str]], rng: random.Random) -> str:
    while "(" in pattern:
        pattern = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), pattern)
    while "{" in pattern:
        pattern = _SLOT.sub(lambda slot: rng.choice(slots[slot[1]]), pattern)
    return " ".join(pattern.split())


def generate(count: int, seed: int) -> list[Example]:
    """The same `count` sentences for the same seed."""
    rng, grammars = random.Random(seed), _grammars()
    examples = []
    for grammar in rng.choices(grammars, [g["share"] for g in grammars], k=count):
        kind = rng.choices(grammar["kinds"], [k["share"] for k in grammar["kinds"]])[0]
        pattern = rng.choice(kind["patterns"])
        if rng.random() < 0.2:
            pattern = "{lead}" + rng.choice(("", ",")) + " " + pattern
        if rng.random() < 0.15:
            pattern += " {tail}"
        text = _expand(pattern, grammar["slots"], rng) + rng.choice(("", "", "", "", ".", "!", "?"))
        cues = kind["hostility"], kind.get("defends", 0), kind.get("addressed", 0)
        examples.append(Example(text, *cues))
    return examples
