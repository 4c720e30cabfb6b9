"""Collects what the report shows while a scan runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from streams.alerts import Alert
from streams.detect.drift.monitor import Drift
from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.window import id_hash
from streams.formats.source import Problem
from streams.offline.drift import DriftScan
from streams.offline.scan import Scan, Scores
from ucd_core.arrays import Floats

THREADS = 2000
"""The most severe sessions are shown in full. The others have their evidence."""
MAPPED = 1500
HISTORY = 60


class Gatherer:
    """Listens to a scan, and keeps a bounded part of what it scores."""

    def __init__(self, scan: Scan, scores: Scores, cool_down: float) -> None:
        self.pipeline, self.scores = scan.pipeline, scores
        self.pipeline.on_scored = self._on_scored
        self.watched = DriftScan(scan, cool_down)
        self.drifts: list[Drift] = []
        self.alerts: dict[str, list[Alert]] = defaultdict(list)
        self.campaigns: dict[str | None, list[Alert]] = defaultdict(list)
        self.history: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self.worst: dict[str, Snapshot] = {}
        self.points: dict[str, Floats] = {}
        self.refused: Counter[str] = Counter()
        self._every = 1

    def on_problem(self, problem: Problem) -> None:
        self.refused[problem.reason] += 1

    def after_batch(self, alerts: list[Alert]) -> None:
        for alert in alerts:
            if alert.kind == "campaign":
                self.campaigns[alert.incident_id].append(alert)
            else:
                self.alerts[alert.session_id].append(alert)
        self.drifts += self.watched.after_batch()

    def _on_scored(self, snapshots: Sequence[Snapshot]) -> None:
        self.scores(snapshots)
        for each in snapshots:
            name = each.session.session_id
            history = self.history[name]
            history.append((each.ts, round(each.score, 3)))
            if len(history) > HISTORY:
                del history[1:-1:2]
            if each.score >= self.pipeline.policy.threshold and not self._has_moved_on(each):
                self.worst[name] = each
            if each.final and each.point is not None and id_hash(name) % self._every == 0:
                self.points[name] = each.point.copy()
        while len(self.points) > MAPPED:
            self._every *= 2
            self.points = {
                n: point for n, point in self.points.items() if id_hash(n) % self._every == 0
            }
        if len(self.worst) > 2 * THREADS:
            kept = sorted(self.worst, key=lambda name: -self.scores.peak[name])[:THREADS]
            self.worst = {name: self.worst[name] for name in kept}

    def _has_moved_on(self, snapshot: Snapshot) -> bool:
        """An incident holds its session's last score up, even after it has left the window."""
        worst = self.worst.get(snapshot.session.session_id)
        return bool(snapshot.final and worst and worst.window[0] not in snapshot.window)
