"""The drift signals of a scan, in order of time, which is not the order that they are taken in."""

import math

import numpy as np

from streams.detect.drift.monitor import LEAST_SHIFT, RECENT, Monitor
from streams.detect.drift.observer import SAMPLE, Observer
from streams.offline.scan import Scan
from ucd_core.language import SIGNALS

MOST_OBSERVED = 200_000
MOST_POINTS, LEAST_IN_A_POINT = 60, 20


class Signals:
    """When there are too many observations, every second one goes."""

    def __init__(self, scan: Scan, cool_down: float) -> None:
        self._scan, self._cool_down, self._observer = scan, cool_down, Observer()
        self._rows = np.empty((0, 1 + len(SIGNALS)))  # a time, and each signal
        self._taken, self._every = 0, 1

    def after_batch(self) -> None:
        self._observer.note(self._scan.touched)
        self._take(self._scan.idle_tracker.stream_time.now)
        self._observer.forget(self._scan.evicted)

    def summary(self) -> dict[str, object]:
        """At the end of the scan, when every session is quiet."""
        self._take(math.inf)
        rows = self._rows[np.argsort(self._rows[:, 0], kind="stable")]
        monitor = Monitor(self._cool_down)
        alarms = [monitor.update(ts, values) for ts, *values in rows.tolist()]
        points = min(len(rows) // LEAST_IN_A_POINT, MOST_POINTS)
        runs = np.array_split(rows, points) if points > 1 else []
        return {
            "samples": len(rows),
            "sampleSize": SAMPLE,
            "leastSamples": RECENT,
            "leastShift": LEAST_SHIFT,
            "alarms": [alarm._asdict() for alarm in alarms if alarm],
            "times": [float(np.median(run[:, 0])) for run in runs],
            "signals": [
                (signal, [round(float(run[:, at].mean()), 3) for run in runs])
                for at, signal in enumerate(SIGNALS, 1)
            ],
        }

    def _take(self, now: float) -> None:
        pipeline = self._scan.pipeline
        due = pipeline.scorer.run(self._observer.take(pipeline.model.version, now))
        kept = due[-self._taken % self._every :: self._every]
        self._taken += len(due)
        if rows := [(ts, *values) for ts, values in kept if np.isfinite(values).all()]:
            self._rows = np.vstack([self._rows, rows])
        if len(self._rows) > MOST_OBSERVED:
            self._rows, self._every = self._rows[::2], 2 * self._every
