"""The stream's clock, and the idle sessions that it evicts."""

import math
from collections.abc import Iterable
from statistics import median_low

from streams.detect.sessions.window import Header, Session

VOTERS = 31


class StreamTime:
    """Moves to the median time of every `VOTERS` distinct sessions, so wild ones cannot move it."""

    def __init__(self) -> None:
        self.now = -math.inf
        self._votes: dict[str, float] = {}

    def vote(self, session_id: str, ts: float, ceiling: float = math.inf) -> None:
        self._votes[session_id] = ts
        if len(self._votes) >= VOTERS:
            self.now = max(self.now, min(median_low(self._votes.values()), ceiling))
            self._votes = {}

    def idle(self, seconds: float, ceiling: float) -> None:
        """Let time pass in a stream that has gone quiet, even one too small to have voted."""
        if self.now == -math.inf and self._votes:
            self.now = median_low(self._votes.values())
        self.now = min(self.now + seconds, ceiling)


class IdleTracker:
    """Knows when each open session was last active, by the stream's clock and by the caller's.

    A session is evicted once it is `gap` behind the stream and has also been left alone for `grace`
    of the caller's units. The second test spares a backfill that runs beside live traffic.
    """

    def __init__(self, gap: float, grace: float) -> None:
        self.stream_time, self._gap, self._grace = StreamTime(), gap, grace
        self.active: dict[str, tuple[float, float]] = {}

    def touch(self, sessions: Iterable[Session | Header], at: float, ceiling: float) -> None:
        """Note active sessions. `ceiling` is the latest time that can be true."""
        for session in sessions:
            session_id, ts = session.session_id, session.last_ts
            self.active[session_id] = (ts if ts < ceiling else ceiling, at)
            self.stream_time.vote(session_id, ts, ceiling)

    def evict(self, at: float) -> list[str]:
        stale, alone = self.stream_time.now - self._gap, at - self._grace
        idle = [
            name for name, (ts, touched) in self.active.items() if ts < stale and touched <= alone
        ]
        for name in idle:
            del self.active[name]
        return idle
