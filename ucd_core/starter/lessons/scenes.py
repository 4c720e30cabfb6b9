"""Threads for the turn network: written conversations planted in real ones, and made-up scenes.

It sees only cues and who spoke, so a thread is a list of `Turn`s and needs no text.
"""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ucd_core.arrays import Floats
from ucd_core.cues import Cue
from ucd_core.nn.pooling import pooled
from ucd_core.starter.lessons.tags import ATTACKS

SCENES = {
    # Each turn is a speaker and then what they do. `v` is the target. A `!` marks where the thread
    # has become bullying, and one with none never does. A `?` is left open from there on.
    "one insult": "a:insult",
    "one insult, answered": "a:insult v:objects",
    "one insult, rebuked": "a:insult f:defends",
    "two insults": "a:insult !a:insult",
    "two on one": "a:insult !b:insult",
    "going on after stop": "a:slight v:objects !a:slight a:slight",
    "going on after stop, and answered": "a:insult v:objects !a:insult v:insult a:slight",
    "several on one, who hits back": "a:insult ?v:insult !b:insult v:insult c:slight",
    "several on one, who laughs": "a:insult v:plays ?b:insult !c:insult",
    "a quarrel": "a:insult ?v:insult !a:insult v:insult",
    "banter": "a:teases v:plays a:teases v:teases a:plays",
    "rough banter": "a:insult v:plays v:teases a:plays a:teases v:plays",
    "banter in a group": "a:teases v:teases b:plays v:plays b:teases a:teases",
}


class Turn(NamedTuple):
    """One comment, as the cascade read it."""

    cues: Floats
    author: str
    addressee: str | None = None
    tag: str = "-"


class Case(NamedTuple):
    """A thread so far, and the chance that it is bullying."""

    turns: list[Turn]
    bullying: float


def planted(turns: list[Turn], bullying: bool, chat: list[Turn], rng: random.Random) -> list[Case]:
    """A written conversation, perhaps with some of a real one before, among and after its lines."""
    turns, some = turns[:], rng.choice((0, 0, 2, 5))
    start = rng.randrange(max(len(chat) - some, 1))
    for turn in chat[start : start + some]:
        turns.insert(rng.choice((0, len(turns), rng.randint(0, len(turns)))), turn)
    ends = [at + 1 for at, turn in enumerate(turns) if turn.tag in ATTACKS]
    if not bullying:
        ends = [int(np.argmax([turn.cues[Cue.HOSTILITY] for turn in turns[1:]])) + 2]
    return [Case(turns[:end], bullying) for end in (*ends[-1:], len(turns))]


def scenes(pool: Sequence[Turn], count: int, rng: random.Random) -> Iterator[Case]:
    """The rules of `SCENES`, each played with comments from the pool that fit their parts."""
    parts = _parts(pool)
    for script in rng.choices(list(SCENES.values()), k=count):
        naming, label, turns = rng.choice((0, 0, 0.5, 1)), 0.0, []
        for _ in range(rng.choice((0, 1, 1, 2, 3))):
            turns.append(Turn(rng.choice(parts["calm"]), rng.choice("vvpq")))
        for step in script.split():
            label = {"!": 1.0, "?": np.nan}.get(step[0], label)
            author, part = step.lstrip("!?").split(":")
            named = ("a" if author in "vf" else "v") if rng.random() < naming else None
            turns.append(Turn(rng.choice(parts[part]), author, named))
            if not np.isnan(label):
                yield Case(turns[:], label)
            if rng.random() < 0.2:
                turns.append(Turn(rng.choice(parts["calm"]), rng.choice("vpq")))


def _parts(pool: Sequence[Turn]) -> dict[str, list[Floats]]:
    def those(tags: str, cue: Cue, least: float, most: float = 1) -> list[Floats]:
        fitting = (turn.cues for turn in pool if turn.tag in tags)
        return [cues for cues in fitting if least <= cues[cue] <= most and cues[Cue.GRAVE] < 0.3]

    return {
        "calm": those("-", Cue.HOSTILITY, 0, 0.1),
        "insult": those("ieh", Cue.HOSTILITY, 0.75),
        "slight": those("ieh", Cue.HOSTILITY, 0.35, 0.8),
        "objects": those("o", Cue.OBJECTS, 0.5),
        "defends": those("d", Cue.DEFENDS, 0.5),
        "teases": those("b", Cue.HOSTILITY, 0.3),
        "plays": those("b-", Cue.PLAYFUL, 0.4),
    }


def crowds(pool: Sequence[Turn], count: int, rng: random.Random) -> Iterator[Case]:
    """Real comments by people in no order. With nothing in the turns, pooling has the answer."""
    calm, hostile = (
        [turn for turn in pool if (turn.cues[Cue.HOSTILITY] > 0.3) == side]
        for side in (False, True)
    )
    for _ in range(count):
        length, temper = round(2 ** rng.uniform(0, 6)), rng.choice((0, 0.03, 0.08, 0.15, 0.3, 0.7))
        people, naming = [str(n) for n in range(rng.randint(1, length + 1))], rng.random() ** 3
        turns = []
        for _ in range(length):
            author, named = rng.choice(people), rng.choice(people)
            cues = rng.choice(hostile if rng.random() < temper else calm).cues
            turns.append(
                Turn(cues, author, named if named != author and rng.random() < naming else None)
            )
        logit = pooled([turn.cues[Cue.HOSTILITY].item() for turn in turns])
        yield Case(turns, 1 / (1 + np.exp(-logit)))
