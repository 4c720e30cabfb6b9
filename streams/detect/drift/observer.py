"""Chooses the comments that the drift monitor observes.

Observations of one session resemble each other, and a monitor that is fed many in a row raises
false alarms. So a session is observed once, and again only when it has waited its turn.
"""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from streams.detect.drift.monitor import RECENT
from streams.detect.scoring.batches import Batch, Steps
from streams.detect.sessions.window import PINNED, WINDOW, Entry, Session

SAMPLE = 10
"""Comments in an observation."""
QUIET_SECONDS = 1800.0
"""After this long a short session is observed as it is, and a long one may be observed again."""
LOOK_BACK = WINDOW - PINNED
"""How many of a window's latest comments can be observed. The rest may be pinned attacks."""
MOST_WAITING, MOST_READY = 50_000, 5000
"""Beyond these, sessions go unobserved: heavy traffic is sampled."""


class Observation(NamedTuple):
    """When a sample was complete, and its value for each of `ucd_core.language.SIGNALS`."""

    ts: float
    signals: list[float]


class _Observed(NamedTuple):
    """How far a session has been observed."""

    episode: float
    comments: int
    ts: float
    turn: int


class Observer:
    """A session is first observed at its tenth comment, or after 30 quiet minutes.

    Every ten new comments are observed again, once 30 minutes have passed or enough other sessions
    have had a turn. So chats that never end are followed, and one viral thread cannot drown out
    the rest.
    """

    def __init__(self) -> None:
        self._waiting: dict[str, Session] = {}
        self._ready: deque[tuple[str, list[Entry]]] = deque()  # with the model that encoded them
        self._observed: dict[str, _Observed] = {}
        self._turn, self._swept = 0, -math.inf

    def note(self, sessions: list[Session]) -> None:
        """Call with the sessions that a batch touched. Those with many new comments take turns."""
        while sessions:
            sessions = [session for session in sessions if self._offer(session)]

    def _offer(self, session: Session) -> bool:
        last, unseen = self._observed.get(session.session_id), session.count
        if last and last.episode == session.episode and last.comments <= session.count:
            unseen -= last.comments
        else:
            last = None
        if unseen < SAMPLE or len(session.window) < SAMPLE:
            if not last and len(self._waiting) < MOST_WAITING:
                self._waiting[session.session_id] = session
            return False
        if (
            last
            and self._turn - last.turn < min(RECENT, len(self._observed) // 2)
            and session.last_ts - last.ts < QUIET_SECONDS
        ):
            return False
        self._release(session, unseen)
        return True

    def _release(self, session: Session, unseen: int) -> None:
        latest = session.window[-min(unseen, LOOK_BACK) :]
        self._waiting.pop(session.session_id, None)
        self._turn += 1
        self._observed[session.session_id] = _Observed(
            session.episode, session.count - len(latest[SAMPLE:]), session.last_ts, self._turn
        )
        if latest and len(self._ready) < MOST_READY:
            self._ready.append((session.model, latest[:SAMPLE]))

    def forget(self, sessions: Iterable[str]) -> None:
        """Call with sessions that have closed."""
        for name in sessions:
            self._waiting.pop(name, None)
            self._observed.pop(name, None)

    def erase(self, changed: Iterable[Session]) -> None:
        """Let go of any comment that an erasure has taken from these sessions, or might have."""
        self._ready.clear()
        for session in changed:
            self._waiting.pop(session.session_id, None)

    def take(self, model: str, now: float, most: int = MOST_READY) -> Steps[list[Observation]]:
        """The first `most` observations that are due by the stream's time `now`."""
        if now > self._swept + QUIET_SECONDS / 10:
            self._swept = now
            for session in [s for s in self._waiting.values() if now - s.last_ts >= QUIET_SECONDS]:
                self._release(session, SAMPLE)
        taken = [self._ready.popleft() for _ in range(min(most, len(self._ready)))]
        if not (due := [sample for encoded_by, sample in taken if encoded_by == model]):
            return []
        scores = yield Batch(samples=due)
        times = [sample[-1].ts + QUIET_SECONDS * (len(sample) < SAMPLE) for sample in due]
        return list(map(Observation, times, scores.signals))
