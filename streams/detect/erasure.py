"""Erased users: known only by a keyed hash of their id, and the time of the erasure."""

import math

import msgspec

from streams.detect.graph.follows import Graph
from streams.detect.sessions.window import DELETED, Session
from streams.events import Comment, Event, Follow, GraphEvent, Unfollow
from streams.stored import digest


class Erasures:
    """Covers what a user did up to their erasure. What they do afterwards is new data."""

    def __init__(self, key: bytes = b"", times: dict[str, float] | None = None) -> None:
        self._key, self.times = key, times or {}
        self.latest = max(self.times.values(), default=-math.inf)

    def until(self, user: str | None) -> float:
        return self.times.get(digest(self._key, user), -math.inf) if user else -math.inf

    def screen(self, event: Event, received: float) -> Event | None:
        """The event without its erased users, or None if it is theirs."""
        ts = min(event.ts, received)
        if ts > self.latest:
            return event
        if ts <= self.until(getattr(event, "user_id", None)):
            return None
        if isinstance(event, Follow | Unfollow) and ts <= self.until(event.target_id):
            return None
        if isinstance(event, Comment) and event.mentions:
            kept = [user for user in event.mentions if ts > self.until(user)]
            return msgspec.structs.replace(event, mentions=kept)
        return event

    def _covers(self, user: str | None, ts: float, now: float) -> bool:
        """A time in the future is a wild one, and does not save anything from erasure."""
        return (-math.inf if ts > now else ts) <= self.until(user) > -math.inf

    def covers_edge(self, event: GraphEvent, now: float) -> bool:
        users = event.user_id, getattr(event, "target_id", None)
        return any(self._covers(user, event.ts, now) for user in users)

    def scrub(self, session: Session, now: float) -> bool:
        """Remove erased users from a session. True if there were any."""
        changed = False
        for entry in list(session.window):
            kept = tuple(user for user in entry.mentions if not self._covers(user, entry.ts, now))
            if self._covers(entry.user_id, entry.ts, now):
                session.window.remove(entry)
                session.remember(entry.id_hash, DELETED)
                session.count = max(session.count - 1, 0)
            elif kept == entry.mentions:
                continue
            entry.mentions, changed = kept, True
        if self._covers(session.poster, session.posted_at or 0, now):
            session.poster, changed = None, True
        if self._covers(session.opener, session.opened_at, now):
            session.opener, changed = None, True
        return changed

    def scrub_graph(self, graph: Graph, now: float) -> None:
        for user in list(graph.users()):
            if (until := self.until(user)) > -math.inf:
                graph.erase(user, until, now)
