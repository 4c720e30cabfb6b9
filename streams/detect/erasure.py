"""Erased users: known only by a keyed hash of their id, and the time of the erasure."""

import math

import msgspec

from streams.detect.graph.follows import Graph
from streams.detect.incidents.case import withdraw
from streams.detect.sessions.names import NOBODY
from streams.detect.sessions.updates import mentions_of
from streams.detect.sessions.window import Session
from streams.events import Comment, Event, Follow, GraphEvent, Post, Profile, Unfollow
from streams.stored import digest

MOST_REMEMBERED = 500_000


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
        self._others: set[str] = set()  # ids that were hashed, and are of nobody erased
        self._latest = max(self._times.values(), default=-math.inf)
        self.stamp = bytes.fromhex(digest(key, f"{serial} {self._latest}"))[:8] if times else b""

    def __bool__(self) -> bool:
        return bool(self._times)

    def until(self, user: str | None) -> float | None:
        """When the user was erased, if they were."""
        if not user or user in self._others:
            return None
        if (until := self._times.get(digest(self._key, user))) is None:
            if len(self._others) >= MOST_REMEMBERED:
                self._others = set()
            self._others.add(user)
        return until

    def among(self, users: set[str]) -> set[str]:
        """Those who have ever been erased."""
        return {user for user in users - self._others if self.until(user) is not None}

    def covers(self, user: str | None, ts: float) -> bool:
        """Whether what the user did at `ts` is erased."""
        return ts <= self._latest and (until := self.until(user)) is not None and ts <= until

    def _covers_stored(self, user: str | None, ts: float, now: float) -> bool:
        return self.covers(user, _dated(ts, now))

    def screen(self, event: Event, received: float) -> Event | None:
        """The event without its erased users, or None if it is theirs."""
        ts = min(event.ts, received)
        if ts > self._latest:
            return event
        if self.covers(getattr(event, "user_id", None), ts):
            return None
        if isinstance(event, Follow | Unfollow) and self.covers(event.target_id, ts):
            return None
        if isinstance(event, Comment | Post):
            named = tuple(getattr(event, "mentions", None) or mentions_of(event))
            if (kept := self._without(named, ts)) != named:
                if isinstance(event, Comment):
                    return msgspec.structs.replace(event, mentions=list(kept))
                return msgspec.structs.replace(event, text=self._unnamed(event, named, kept))
        return event

    def _without(self, named: tuple[str, ...], ts: float) -> tuple[str, ...]:
        """A comment to an erased user is still addressed to somebody, and not to the owner."""
        return tuple(NOBODY if self.covers(user, ts) else user for user in named)

    def _unnamed(self, post: Post, named: tuple[str, ...], kept: tuple[str, ...]) -> str:
        """A post lists no mentions, so the handles themselves have to go."""
        text = post.text or ""
        for user in set(named) - set(kept):
            text = text.replace(f"@{user}", "@user").replace(f"@!{user}", "@user")
        return text

    def covers_edge(self, stored: GraphEvent, now: float) -> bool:
        target = None if isinstance(stored, Profile) else stored.target_id
        if stored.user_id in self._others and target in self._others:
            return False
        return any(self._covers_stored(user, stored.ts, now) for user in (stored.user_id, target))

    def spared(self, stored: list[GraphEvent], now: float) -> list[GraphEvent]:
        """Stored edges, less the erased ones that compaction has yet to drop."""
        if self._times:
            users = {event.user_id for event in stored}
            if self.among(users | {e.target_id for e in stored if not isinstance(e, Profile)}):
                return [event for event in stored if not self.covers_edge(event, now)]
        return stored

    def scrub(self, session: Session, now: float) -> bool:
        """Remove erased users from a session. True if there were any."""
        if not self.among(session.users()):
            return False
        covered = self._covers_stored
        changed = withdraw(session, lambda remark: covered(remark.user_id, remark.ts, now))
        for entry in list(session.window):
            if covered(entry.user_id, entry.ts, now):
                session.remove(entry)
                changed = True
            elif entry.mentions:
                kept = self._without(entry.mentions, _dated(entry.ts, now))
                entry.mentions, changed = kept, changed or kept != entry.mentions
        for remark in session.remarks:
            if covered(remark.aim, remark.ts, now):
                remark.aim, changed = None, True
        for incident in session.incidents:
            aimed = any(r.aim == incident.target for r in session.remarks)
            if not aimed and self.until(incident.target) is not None:
                incident.target, changed = None, True
        quiets = [q for q in session.quiets if not any(covered(u, q.ts, now) for u in q.people)]
        session.quiets, changed = quiets, changed or len(quiets) < len(session.quiets)
        if covered(session.poster, session.posted_at or 0, now):
            session.poster, session.meta, changed = None, None, True
        for episode in session, session.previous:
            if episode and covered(episode.opener, episode.opened_at, now):
                episode.opener, changed = None, True
        return changed

    def scrub_graph(self, graph: Graph, now: float) -> None:
        for user in list(graph.users()):
            if (until := self.until(user)) is not None:
                graph.erase(user, until, now)
