"""The drift monitor, run beside a scan."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from streams.detect.drift.monitor import Drift, Monitor
from streams.detect.drift.observer import Observer
from streams.events import Event
from streams.offline.scan import Scan

STEP = 512
"""Events between looks at the clock, so that sessions are observed in about their true order."""


class DriftScan:
    def __init__(self, scan: Scan, cool_down: float) -> None:
        self._scan, self._watch, self.monitor = scan, Observer(), Monitor(cool_down)
        self.observed: deque[list[float]] = deque(maxlen=200_000)

    def after_batch(self, last: bool = False) -> list[Drift]:
        """The refits asked for since the previous batch. At the end every session is quiet."""
        scan, now = self._scan, self._scan.idle_tracker.clock.time
        self._watch.note(scan.touched)
        due = self._watch.take(scan.pipeline.model, math.inf if last else now)
        self._watch.forget(scan.evicted)
        self.observed.extend(values for _, values in due)
        drifts = []
        for ts, values in due:
            now = max(now, ts)  # a session that went quiet long ago does not date the alarm
            if drift := self.monitor.update(now, values):
                drifts.append(drift)
        return drifts

    def run(self, batches: Iterable[Sequence[Event]]) -> Iterator[Drift]:
        steps = (batch[at : at + STEP] for batch in batches for at in range(0, len(batch), STEP))
        for _ in self._scan.run(steps):
            yield from self.after_batch()
        yield from self.after_batch(last=True)
