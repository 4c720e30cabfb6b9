"""The sessions that a worker owns: a cache of open windows over one store for each partition."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain

from streams.bus.driver.store import ChangelogStore, Changes
from streams.clock import Clock
from streams.detect import session_format
from streams.detect.erasure import Erasures
from streams.detect.session_format import key_of
from streams.detect.sessions.idle import IdleTracker
from streams.detect.sessions.window import Session
from streams.settings import Settings

COMMENT_BYTES = 512
"""Towards `cached_comments`, a session of long comments counts as one for each so many bytes."""


@dataclass
class Shard:
    """One partition's sessions."""

    store: ChangelogStore
    idle_tracker: IdleTracker
    heard: float  # by the monotonic clock
    dirty: set[str] = field(default_factory=set)


class SessionCache:
    """Loads sessions into the pipeline's own map, and removes them from it."""

    def __init__(self, sessions: dict[str, Session], settings: Settings, clock: Clock) -> None:
        self.sessions, self.shards = sessions, dict[int, Shard]()
        self._settings, self._clock = settings, clock
        self._sizes: dict[str, int] = {}  # in comments, as last stored; least recently stored first
        self._size = 0

    def __len__(self) -> int:
        """Open sessions, in memory or not."""
        return sum(len(shard.idle_tracker.active) for shard in self.shards.values())

    def open(self, stores: Mapping[int, ChangelogStore]) -> None:
        self.sessions.clear()
        self.shards, self._sizes, self._size = {}, {}, 0
        at, now = self._clock.monotonic(), self._clock.now()
        for partition, store in stores.items():
            idle_tracker = IdleTracker(self._settings.episode_gap, self._settings.evict_after)
            idle_tracker.touch((session_format.peek(value) for _, value in store.items()), at, now)
            self.shards[partition] = Shard(store, idle_tracker, at)

    def load(self, shard: Shard, names: Iterable[str]) -> None:
        active = shard.idle_tracker.active
        missing = [name for name in names if name not in self.sessions and name in active]
        for name, value in zip(missing, shard.store.get(list(map(key_of, missing))), strict=True):
            if value is not None:
                self.sessions[name] = session_format.unpack(value)
                self._weigh(name, value)

    def touch(self, shard: Shard, sessions: list[Session]) -> None:
        shard.dirty.update([session.session_id for session in sessions])
        shard.heard = self._clock.monotonic()
        shard.idle_tracker.touch(sessions, shard.heard, self._clock.now())

    def scrub(self, shard: Shard, erasures: Erasures, now: float) -> list[Session]:
        """Remove erased users from the shard's sessions. Returns those that changed."""
        active = shard.idle_tracker.active
        away = {key_of(name) for name in active if name not in self.sessions}
        stored = (session_format.unpack(value) for key, value in shard.store.items() if key in away)
        sessions = chain(filter(None, map(self.sessions.get, active)), stored if away else ())
        changed = [session for session in sessions if erasures.scrub(session, now)]
        self.sessions.update({session.session_id: session for session in changed})
        shard.dirty.update(session.session_id for session in changed)
        return changed

    def close_idle(self) -> list[str]:
        """A quiet partition's stream time runs at the wall clock's pace."""
        at, closed = self._clock.monotonic(), []
        for shard in self.shards.values():
            shard.idle_tracker.stream_time.idle(at - shard.heard, self._clock.now())
            shard.heard = at
            idle = shard.idle_tracker.evict(at)
            shard.dirty.update(idle)
            closed += idle
        for name in closed:
            self._drop(name)
        return closed

    def changes(self, shard: Shard) -> Changes:
        """The dirty sessions as they stand now, or None if closed. They then count as clean."""
        changes: dict[bytes, bytes | None] = dict.fromkeys(map(key_of, shard.dirty))
        for name in shard.dirty:
            if session := self.sessions.get(name):
                changes[key_of(name)] = value = session_format.pack(session)
                self._weigh(name, value)
        shard.dirty = set()
        return changes

    def trim(self) -> None:
        """Shrink the cache. Call only when everything that is not dirty has been stored."""
        if self._size > self._settings.cached_comments:
            dirty = set[str]().union(*(shard.dirty for shard in self.shards.values()))
            for name in list(self._sizes):
                if self._size <= self._settings.cached_comments:
                    break
                if name not in dirty:
                    self._drop(name)

    def _weigh(self, name: str, stored: bytes) -> None:
        size = max(len(self.sessions[name].window) + 2, len(stored) // COMMENT_BYTES)
        self._size += size - self._sizes.pop(name, 0)
        self._sizes[name] = size

    def _drop(self, name: str) -> None:
        self.sessions.pop(name, None)
        self._size -= self._sizes.pop(name, 0)
