"""Erased users: known only by a keyed hash of their id, and the time of the erasure."""

import math
from collections.abc import Iterable

import msgspec

from streams.detect.graph.follows import Graph
from streams.detect.sessions.window import DELETED, Session
from streams.events import Comment, Event, Follow, GraphEvent, Unfollow
from streams.stored import digest


def _dated(ts: float, now: float) -> float:
    """A stored time in the future is a wild one, and does not save anything from erasure."""
    return ts if ts <= now else -math.inf


class Erasures:
    """Covers what a user did up to their erasure. What they do afterwards is new data.

    `serial` grows with each erasure, and `stamp` tells one set of erasures from another.
    """

    def __init__(
        self, key: bytes = b"", times: dict[str, float] | None = None, serial: int = -1
    ) -> None:
        self._key, self._times, self.serial = key, times or {}, serial
        self._latest = max(self._times.values(), default=-math.inf)
        self.stamp = bytes.fromhex(digest(key, f"{serial} {self._latest}"))[:8] if times else b""

    def __bool__(self) -> bool:
        return bool(self._times)

    def until(self, user: str | None) -> float | None:
        """When the user was erased, if they were."""
        return self._times.get(digest(self._key, user)) if user else None

    def covers(self, user: str | None, ts: float) -> bool:
        """Whether what the user did at `ts` is erased."""
        return ts <= self._latest and (until := self.until(user)) is not None and ts <= until

    def screen(self, event: Event, received: float) -> Event | None:
        """The event without its erased users, or None if it is theirs."""
        ts = min(event.ts, received)
        if ts > self._latest:
            return event
        if self.covers(getattr(event, "user_id", None), ts):
            return None
        if isinstance(event, Follow | Unfollow) and self.covers(event.target_id, ts):
            return None
        if isinstance(event, Comment) and event.mentions:
            kept = [user for user in event.mentions if not self.covers(user, ts)]
            return msgspec.structs.replace(event, mentions=kept)
        return event

    def covers_edge(self, stored: GraphEvent, now: float) -> bool:
        return self.screen(stored, _dated(stored.ts, now)) is None

    def rebuild(self, graph: Graph, stored: Iterable[GraphEvent], now: float) -> None:
        """Apply stored edges to a graph, less the erased ones that compaction has yet to drop."""
        for event in stored:
            if not (self._times and self.covers_edge(event, now)):
                graph.apply(event)

    def scrub(self, session: Session, now: float) -> bool:
        """Remove erased users from a session. True if there were any."""
        changed = False
        for entry in list(session.window):
            ts = _dated(entry.ts, now)
            kept = tuple(user for user in entry.mentions if not self.covers(user, ts))
            if self.covers(entry.user_id, ts):
                session.window.remove(entry)
                session.remember(entry.id_hash, DELETED)
                session.count = max(session.count - 1, 0)
            elif kept == entry.mentions:
                continue
            entry.mentions, changed = kept, True
        if self.covers(session.poster, _dated(session.posted_at or 0, now)):
            session.poster, changed = None, True
        if self.covers(session.opener, _dated(session.opened_at, now)):
            session.opener, changed = None, True
        return changed

    def scrub_graph(self, graph: Graph, now: float) -> None:
        for user in list(graph.users()):
            if (until := self.until(user)) is not None:
                graph.erase(user, until, now)
