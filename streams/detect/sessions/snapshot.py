"""A session as it stood at one moment, which is what gets scored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from streams.detect.graph.follows import Graph
from streams.detect.sessions import episodes
from streams.detect.sessions.names import named_by
from streams.detect.sessions.remarks import Incident
from streams.detect.sessions.window import Entry, Session
from ucd_core.arrays import Floats
from ucd_core.nn.pooling import grave_floor, pooled
from ucd_core.nn.threads import Thread

hostility_of, _grave_of = attrgetter("hostility"), attrgetter("grave")


def pooled_of(window: Sequence[Entry]) -> float:
    return pooled(list(map(hostility_of, window)))


def floor_of(window: Sequence[Entry]) -> float:
    return grave_floor(max(map(_grave_of, window), default=0))


@dataclass(slots=True)
class Snapshot:
    """A session as it stood after one of its events. Scoring fills in those from `score` on."""

    session: Session
    episode: float
    ts: float
    count: int
    window: list[Entry]
    owner: str | None
    poster: str | None
    start: float
    social: tuple[int, int] | None
    pooled: float
    final: bool  # taken for its score alone, after the last event of an episode
    community: str | None
    meta: dict[str, str] | None  # the post's
    incident: Incident | None = None  # whose view `window` is. Its `standing` changes later
    strength: float = -math.inf  # the logit of that incident's attacks by themselves
    score: float = 0.0
    point: Floats | None = None
    weights: Sequence[float] = ()  # each comment's hostility, or for the paper its attention
    traits: Floats | None = None  # what verdicts are learned from
    wanted: bool = False  # whether it would raise an alert, were its score high enough

    @classmethod
    def of(
        cls, session: Session, ts: float, view: list[Entry] | None = None, final: bool = False
    ) -> "Snapshot":
        """Of the present episode's window, or of an incident's `view` of it."""
        window = episodes.window_of(session) if view is None else view
        likes, shares = session.likes, session.shares
        start = window[0].ts if window else ts
        if session.posted_at is not None and session.count == len(window):
            start = min(start, max(session.posted_at, session.episode))
        return cls(
            session,
            session.episode,
            ts,
            session.count,
            window,
            session.owner,
            session.poster,
            start,
            None if likes is None and shares is None else (likes or 0, shares or 0),
            pooled_of(window),
            final,
            session.community,
            session.meta,
        )

    def thread(self, graph: Graph | None) -> Thread:
        authors = [entry.user_id for entry in self.window]
        aimed = [entry.reply_to is not None or entry.mentions != () for entry in self.window]
        addressees: list[str | None] = [None] * len(authors)
        if any(aimed):
            by_id = {entry.id_hash: entry.user_id for entry in self.window}
            addressees = [next(iter(named_by(entry, by_id)), None) for entry in self.window]
        return Thread(
            [entry.ts for entry in self.window],
            authors,
            aimed,
            addressees,
            [graph.follows(user, self.owner) for user in authors]
            if graph
            else [False] * len(authors),
            self.start,
            self.owner,
            self.social,
        )
