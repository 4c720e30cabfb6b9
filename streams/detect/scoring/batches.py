"""What the pipeline asks of the network, and what comes back.

Code that needs the network is a generator of `Steps`: it yields a `Batch`, and is sent its
`Scores`. So the same code runs in a scan, where `Scorer.run` answers at once, and in a worker,
where the scorer agent answers off the event loop.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from streams.detect.scoring.house_rules import ALWAYS_WEIGHT, Fired, WordRules, always_in
from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.window import KEPT_TEXT, Entry
from ucd_core.arrays import Floats
from ucd_core.cues import HOSTILE_CUES
from ucd_core.text.spelling import Rank

WORDS = 3
"""Named for each piece of evidence."""

Result = TypeVar("Result")


class Batch(NamedTuple):
    """Work for the network. Any part may be empty."""

    texts: Sequence[str] = ()  # to encode
    snapshots: Sequence[Snapshot] = ()  # to score; none has an empty window
    evidence: Sequence[str] = ()  # to find the weightiest words of
    samples: Sequence[Sequence[Entry]] = ()  # to measure the language of


class Encoding(msgspec.Struct, gc=False):
    """One comment as the network read it. Of a very long `text`, the most hostile part."""

    text: str
    vector: bytes
    unfamiliar: float
    hostility: float
    defends: float
    addressed: float
    grave: float
    cues: bytes
    read: bool
    fired: tuple[Fired, ...] = ()

    def raise_to(self, weight: float) -> None:
        cues = np.frombuffer(self.cues, np.float16).copy()
        cues[HOSTILE_CUES] = np.maximum(cues[HOSTILE_CUES], weight)
        self.cues, self.hostility = cues.tobytes(), max(self.hostility, weight)

    def give_cues(self, entry: Entry) -> None:
        entry.hostility, entry.defends = self.hostility, self.defends
        entry.addressed, entry.grave = self.addressed, self.grave
        entry.cues, entry.read, entry.parts, entry.fired = self.cues, self.read, 1, self.fired


class SessionScore(msgspec.Struct, gc=False):
    """One snapshot's score, its representation, and the weight of each of its comments."""

    score: float
    point: Floats
    weights: list[float]
    traits: Floats


class Scores(NamedTuple):
    """The answer to a `Batch`, part for part."""

    encodings: list[Encoding]
    sessions: list[SessionScore]
    words: list[list[str]]
    signals: list[list[float]]


Steps = Generator[Batch, Scores, Result]


def read(
    texts: Sequence[str], rules: Sequence[WordRules | None], rank: Rank
) -> Steps[list[Encoding]]:
    """Each text, under its own community's `rules`."""
    ruled = {at: each.apply(texts[at], rank) for at, each in enumerate(rules) if each}
    asked = list(texts)
    for at, each in ruled.items():
        asked[at] = each.text
    encodings = (yield Batch(texts=asked)).encodings if asked else []
    for at, (_, fired) in ruled.items():
        encoding, encodings[at].fired = encodings[at], fired
        if len(asked[at]) <= KEPT_TEXT:
            encoding.text = texts[at][:KEPT_TEXT]
        if always_in(fired):
            encoding.raise_to(ALWAYS_WEIGHT)
    return encodings


def encode(entries: Sequence[Entry], rules: Sequence[WordRules | None], rank: Rank) -> Steps[None]:
    """Fill in each entry's encoding. One that was retracted keeps its cues, if they still fit."""
    encodings = yield from read([entry.text for entry in entries], rules, rank)
    for entry, found in zip(entries, encodings, strict=True):
        entry.text, entry.vector, entry.unfamiliar = found.text, found.vector, found.unfamiliar
        if not (entry.retracted and len(entry.cues) == len(found.cues)):
            found.give_cues(entry)


def score(snapshots: Sequence[Snapshot]) -> Steps[None]:
    """Fill in each snapshot's score. An empty window keeps its score of 0."""
    if filled := [each for each in snapshots if each.window]:
        scores = yield Batch(snapshots=filled)
        for each, scored in zip(filled, scores.sessions, strict=True):
            each.score, each.point, each.weights = scored.score, scored.point, scored.weights
            each.traits = scored.traits


def weightiest_words(texts: Sequence[str]) -> Steps[dict[str, list[str]]]:
    """The words that weighed most in each text."""
    if distinct := list(dict.fromkeys(texts)):
        scores = yield Batch(evidence=distinct)
        return dict(zip(distinct, scores.words, strict=True))
    return {}
