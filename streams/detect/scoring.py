"""Between windows and the model: encode comments, and score snapshots of sessions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from streams.detect.graph.follows import Graph
from streams.detect.sessions.window import KEPT_TEXT, Entry, Session
from ucd_core.model import Batch, Halves, Model, retry_on_oom
from ucd_core.pooling import pooled
from ucd_core.threads import Thread, Threads
from ucd_core.users import Floats

ENCODED_CHARACTERS = {"cpu": 60_000, "cuda": 4_000_000}
SCORED_SESSIONS = {"cpu": 256, "cuda": 8192}
"""Batch sizes: on a CPU they fit the cache, and on a GPU they fill it."""

hostility_of = attrgetter("hostility")


def pooled_of(window: Sequence[Entry]) -> float:
    return pooled(list(map(hostility_of, window)))


@dataclass(slots=True)
class Snapshot:
    """A session as it stood after one of its events. `score` fills in the last three fields."""

    session: Session
    episode: float
    ts: float
    count: int
    window: list[Entry]
    owner: str | None
    posted: bool  # whether the owner is known from a post
    start: float
    social: tuple[int, int] | None
    pooled: float
    revised: bool  # by an edit or a delete
    final: bool  # taken for its score alone, after the last event of an episode
    score: float = 0.0
    point: Floats | None = None
    weights: Sequence[float] = ()  # each comment's hostility, or for the paper its attention

    @classmethod
    def of(
        cls, session: Session, ts: float, revised: bool = False, final: bool = False
    ) -> "Snapshot":
        window, likes, shares = session.window, session.likes, session.shares
        start = window[0].ts if window else ts
        if session.posted_at is not None and session.count == len(window):
            start = min(start, max(session.posted_at, session.episode))
        return cls(
            session,
            session.episode,
            ts,
            session.count,
            window[:],
            session.owner,
            session.poster is not None,
            start,
            None if likes is None and shares is None else (likes or 0, shares or 0),
            pooled_of(window),
            revised,
            final,
        )

    def thread(self, graph: Graph | None) -> Thread:
        authors = [entry.user_id for entry in self.window]
        return Thread(
            [entry.ts for entry in self.window],
            authors,
            [entry.reply_to is not None or entry.mentions != () for entry in self.window],
            [graph.follows(user, self.owner) for user in authors]
            if graph
            else [False] * len(authors),
            self.start,
            self.owner,
            self.social,
        )


def encode(model: Model, entries: Sequence[Entry]) -> None:
    """Fill in each entry's encoding. Of a very long text, only its most hostile part is kept."""
    limit, size, first = ENCODED_CHARACTERS[model.network.device.type], 0, 0
    for at, entry in enumerate(entries):
        if len(entry.text) > KEPT_TEXT:
            parts = [
                entry.text[cut : cut + KEPT_TEXT]
                for cut in range(0, len(entry.text), KEPT_TEXT - 200)
            ]
            entry.text = parts[model.encode(parts).cues[:, 0].round(2).argmax()]
        size += len(entry.text) + 8
        if size >= limit or at == len(entries) - 1:
            retry_on_oom(partial(_encode, model), entries[first : at + 1])
            size, first = 0, at + 1


def _encode(model: Model, entries: Sequence[Entry]) -> list[None]:
    vectors, cues, unfamiliar = model.encode([entry.text for entry in entries])
    rows = vectors.view(f"V{vectors[0].nbytes}").ravel().tolist()
    for entry, row, cue, strange in zip(
        entries, rows, cues.tolist(), unfamiliar.tolist(), strict=True
    ):
        entry.vector, entry.unfamiliar = row, strange
        entry.hostility, entry.defends, entry.addressed = cue
    return []


def stacked(entries: Sequence[Entry]) -> tuple[Halves, Floats]:
    """The entries' vectors and hostility."""
    vectors = np.frombuffer(b"".join([entry.vector for entry in entries]), np.float16)
    return vectors.reshape(len(entries), -1), np.array(list(map(hostility_of, entries)), np.float32)


def batch_of(model: Model, graph: Graph, snapshots: Sequence[Snapshot]) -> Batch:
    used = graph if model.facts.graph else None
    nodes = np.array([used.node(each.owner) if used else -1 for each in snapshots])
    return Batch(
        *stacked([entry for each in snapshots for entry in each.window]),
        np.array([each.pooled for each in snapshots], np.float32),
        Threads.of([each.thread(used) for each in snapshots]),
        nodes >= 0,
        graph.around(nodes[nodes >= 0].tolist()) if (nodes >= 0).any() else None,
    )


def score(model: Model, graph: Graph, snapshots: Sequence[Snapshot]) -> None:
    """An empty window keeps its score of 0."""
    filled, size = (
        [each for each in snapshots if each.window],
        SCORED_SESSIONS[model.network.device.type],
    )
    for start in range(0, len(filled), size):
        retry_on_oom(partial(_score, model, graph), filled[start : start + size])


def _score(model: Model, graph: Graph, snapshots: Sequence[Snapshot]) -> list[None]:
    batch = batch_of(model, graph, snapshots)
    scored, end = model.score(batch), 0
    weights = (batch.hostility if model.reads_hostility else scored.attention).tolist()
    for each, value, point in zip(snapshots, scored.scores.tolist(), scored.points, strict=True):
        start, end = end, end + len(each.window)
        each.score, each.point, each.weights = value, point, weights[start:end]
    return []
