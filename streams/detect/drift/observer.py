"""Takes each session's one observation for the drift monitor."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from streams.detect.scoring import stacked
from streams.detect.sessions.window import Entry, Session
from ucd_core.language import language_signals
from ucd_core.model import Model
from ucd_core.text import offsets

READY_AT, QUIET_SECONDS = 10, 1800.0
MOST_WAITING, MOST_READY = 50_000, 5000
"""Beyond these, sessions go unobserved: heavy traffic is sampled."""

Observation = tuple[float, list[float]]


class Observer:
    """A session is observed at its tenth comment or after 30 quiet minutes, whichever is first."""

    def __init__(self) -> None:
        self._waiting: dict[str, Session] = {}
        self._ready: list[Session] = []
        self._observed: set[str] = set()
        self._swept = -math.inf

    def note(self, sessions: Iterable[Session]) -> None:
        """Call with the sessions that a batch touched."""
        for session in sessions:
            if session.session_id not in self._observed:
                if len(session.window) >= READY_AT:
                    self._release(session)
                elif len(self._waiting) < MOST_WAITING:
                    self._waiting[session.session_id] = session

    def _release(self, session: Session) -> None:
        self._waiting.pop(session.session_id, None)
        self._observed.add(session.session_id)
        if len(self._ready) < MOST_READY:
            self._ready.append(session)

    def forget(self, sessions: Iterable[str]) -> None:
        for name in sessions:
            self._waiting.pop(name, None)
            self._observed.discard(name)

    def take(self, model: Model, now: float, most: int = MOST_READY) -> list[Observation]:
        """The first `most` observations that are due by the stream's time `now`."""
        if now > self._swept + QUIET_SECONDS / 10:
            self._swept = now
            for session in [s for s in self._waiting.values() if now - s.last_ts >= QUIET_SECONDS]:
                self._release(session)
        taken, self._ready = self._ready[:most], self._ready[most:]
        due = [s.window[:READY_AT] for s in taken if s.window and s.model == model.version]
        times = [first[-1].ts + QUIET_SECONDS * (len(first) < READY_AT) for first in due]
        return list(zip(times, _observe(model, due), strict=True)) if due else []


def _observe(model: Model, sessions: Sequence[list[Entry]]) -> list[list[float]]:
    entries = [entry for session in sessions for entry in session]
    unfamiliar = np.array([entry.unfamiliar for entry in entries], np.float32)
    signals = language_signals(model, *stacked(entries), unfamiliar)
    scaled = ((signals - model.facts.language_mean) / model.facts.language_spread).clip(-4, 4)
    lengths = np.array([len(session) for session in sessions])
    means: list[list[float]] = (
        (np.add.reduceat(scaled, offsets(lengths)) / lengths[:, None]).round(3).tolist()
    )
    return means
