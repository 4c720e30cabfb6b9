"""The sessions that a worker owns: a cache of open windows over one store for each partition."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from streams.bus.driver.store import ChangelogStore
from streams.detect.erasure import Erasures
from streams.detect.sessions import window as stored
from streams.detect.sessions.idle import IdleTracker
from streams.detect.sessions.window import Session

_PREFIX = b"s"  # keeps every session id apart from the keys that Faust and the store use


def key_of(session_id: str) -> bytes:
    return _PREFIX + session_id.encode()


@dataclass
class Shard:
    store: ChangelogStore
    idle_tracker: IdleTracker
    dirty: set[str] = field(default_factory=set)
    heard: float = field(default_factory=time.monotonic)


class SessionCache:
    """`cache` is the pipeline's own map of sessions."""

    def __init__(
        self, cache: dict[str, Session], gap: float, grace: float, most_comments: int
    ) -> None:
        self.cache, self.shards = cache, dict[int, Shard]()
        self._gap, self._grace, self._most_comments = gap, grace, most_comments

    def __len__(self) -> int:
        return sum(len(shard.idle_tracker.active) for shard in list(self.shards.values()))

    def open(self, partition: int, store: ChangelogStore) -> None:
        shard = self.shards[partition] = Shard(store, IdleTracker(self._gap, self._grace))
        headers = (stored.peek(value) for _, value in store.items())
        shard.idle_tracker.touch(headers, time.monotonic(), time.time())

    def drop(self) -> None:
        self.cache.clear()
        self.shards.clear()

    def load(self, shard: Shard, names: Iterable[str]) -> None:
        missing = [
            name for name in names if name not in self.cache and name in shard.idle_tracker.active
        ]
        for name, value in zip(missing, shard.store.get(list(map(key_of, missing))), strict=True):
            if value is not None:
                self.cache[name] = stored.unpack(value)

    def touch(self, shard: Shard, sessions: list[Session]) -> None:
        shard.dirty.update([session.session_id for session in sessions])
        shard.heard = time.monotonic()
        shard.idle_tracker.touch(sessions, shard.heard, time.time())

    def scrub(self, shard: Shard, erasures: Erasures, now: float) -> list[Session]:
        """Remove erased users from the shard's stored sessions. Returns those that changed."""
        changed = []
        for _, value in shard.store.items():
            session = stored.unpack(value)
            session = self.cache.get(session.session_id, session)
            if session.session_id in shard.idle_tracker.active and erasures.scrub(session, now):
                self.cache[session.session_id] = session
                shard.dirty.add(session.session_id)
                changed.append(session)
        return changed

    def evict(self) -> list[str]:
        """Close idle sessions. A quiet partition's clock runs at the wall clock's pace."""
        now, closed = time.monotonic(), []
        for shard in self.shards.values():
            shard.idle_tracker.clock.idle(now - shard.heard, time.time())
            shard.heard = now
            idle = shard.idle_tracker.evict(now)
            shard.dirty.update(idle)
            closed += idle
        for name in closed:
            self.cache.pop(name, None)
        return closed

    def changes(self, shard: Shard) -> dict[bytes, bytes | None]:
        """The dirty sessions as they stand now, or None if closed. They then count as clean."""
        dirty, shard.dirty, cache = shard.dirty, set(), self.cache
        return {key_of(name): stored.pack(cache[name]) if name in cache else None for name in dirty}

    def trim(self) -> None:
        """Shrink the cache, oldest first. Call only when everything not dirty has been stored."""
        excess = (
            sum([len(session.window) + 2 for session in self.cache.values()]) - self._most_comments
        )
        if excess > 0:
            dirty = set[str]().union(*(shard.dirty for shard in self.shards.values()))
            for name in list(self.cache):
                if excess <= 0:
                    break
                if name not in dirty:
                    excess -= len(self.cache.pop(name).window) + 2
