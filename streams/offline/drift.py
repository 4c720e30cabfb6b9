"""The drift monitor, run beside a scan."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from streams.detect.drift.monitor import Drift, Monitor
from streams.detect.drift.observer import LOOK_BACK, SAMPLE, Observer
from streams.events import Event, key_of
from streams.offline.scan import Scan

STEP = 512
"""Events between looks at the clock, so that sessions are observed in about their true order."""


def _steps(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    """A step ends early if a busy chat's comments would otherwise pass unobserved."""
    start, counts = 0, Counter[str]()
    for end, event in enumerate(events, 1):
        counts[key := key_of(event)] += 1
        if end - start == STEP or counts[key] == LOOK_BACK - SAMPLE or end == len(events):
            yield events[start:end]
            start, counts = end, Counter()


class DriftScan:
    """Feeds the monitor from a scan, by the stream's own time."""

    def __init__(self, scan: Scan, cool_down: float) -> None:
        self._scan, self._observer, self.monitor = scan, Observer(), Monitor(cool_down)

    def after_batch(self, last: bool = False) -> list[Drift]:
        """The refits asked for since the previous batch. At the end every session is quiet."""
        scan, now = self._scan, self._scan.idle_tracker.stream_time.now
        self._observer.note(scan.touched)
        version = scan.pipeline.model.version
        due = scan.pipeline.scorer.run(self._observer.take(version, math.inf if last else now))
        self._observer.forget(scan.evicted)
        drifts = []
        for ts, values in due:
            now = max(now, ts)  # a session that went quiet long ago does not date the alarm
            if drift := self.monitor.update(now, values):
                drifts.append(drift)
        return drifts

    def run(self, batches: Iterable[Sequence[Event]]) -> Iterator[Drift]:
        for _ in self._scan.run(step for batch in batches for step in _steps(batch)):
            yield from self.after_batch()
        yield from self.after_batch(last=True)
