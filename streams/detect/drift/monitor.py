"""The drift monitor: river's ADWIN on each signal of the observations."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from river.drift import ADWIN

from ucd_core.language import SIGNALS

MEMORY = 3000
"""Observations that the monitor compares, and that it stores to survive a restart."""
RECENT = 160
LEAST_SHIFT = 0.25
"""How far the recent mean must lie from the rest, in standard deviations of a fitted comment.

On a large stream ADWIN finds any real change, even a daily rhythm. Only a large one is drift.
"""
CHECK_EVERY = 8
ALARM_STANDS = 2 * (RECENT - CHECK_EVERY)
"""Observations for which an ADWIN alarm stands while the shift builds up."""


class Drift(NamedTuple):
    """An alarm: the signal that moved, and by how many standard deviations."""

    ts: float
    signal: str
    shift: float


class Monitor:
    """Raises an alarm for a change that is both real and large, at most once in a cool-down."""

    def __init__(
        self,
        cool_down: float,
        history: Iterable[Sequence[float]] = (),
        last_alarm: float | None = None,
        held: tuple[str, float] | None = None,
    ) -> None:
        """Detectors have no stable stored form, so a monitor is restored by replaying `history`."""
        self._cool_down, self.last_alarm, self.held = cool_down, last_alarm, held
        self.reset()
        for values in history:
            self._watch(values)

    def reset(self) -> None:
        self.history: deque[Sequence[float]] = deque(maxlen=MEMORY)
        self._detectors = [ADWIN(delta=1e-3, clock=CHECK_EVERY) for _ in SIGNALS]
        self._standing = [0] * len(SIGNALS)

    def shifts(self) -> dict[str, float]:
        """For each signal, the recent mean less the mean before it."""
        if len(self.history) < RECENT:
            return dict.fromkeys(SIGNALS, 0.0)
        values = np.array(self.history)
        recent = min(RECENT, len(values) // 2)
        shift = values[-recent:].mean(0) - values[:-recent].mean(0)
        return dict(zip(SIGNALS, shift.round(3).tolist(), strict=True))

    def _watch(self, values: Sequence[float]) -> None:
        self.history.append(values)
        for at, (detector, value) in enumerate(zip(self._detectors, values, strict=True)):
            detector.update(value)
            self._standing[at] = ALARM_STANDS if detector.drift_detected else self._standing[at] - 1

    def update(self, ts: float, values: Sequence[float]) -> Drift | None:
        """A change during the cool-down is held, and reported when the cool-down ends."""
        if not np.isfinite(values).all():
            return None  # one NaN would blind ADWIN for good
        self._watch(values)
        if any(left > 0 and left % CHECK_EVERY == 0 for left in self._standing):
            for (signal, shift), left in zip(self.shifts().items(), self._standing, strict=True):
                if left > 0 and abs(shift) >= LEAST_SHIFT:
                    self.reset()
                    self.held = signal, shift
                    break
        if self.held and (self.last_alarm is None or ts - self.last_alarm >= self._cool_down):
            drift, self.held, self.last_alarm = Drift(ts, *self.held), None, ts
            return drift
        return None
