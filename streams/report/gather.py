"""Collects what the report shows while a scan runs."""

from collections import defaultdict
from collections.abc import Sequence

from streams.alerts import Alert
from streams.detect.sessions.snapshot import Snapshot
from streams.events import Event, GraphEvent, SessionEvent
from streams.formats.source import Problem
from streams.offline.scan import Scan, Scores
from streams.report.authors import Authors
from streams.report.campaigns import Campaigns
from streams.report.comments import Revisions
from streams.report.drift import Signals
from streams.report.incidents import Incidents
from streams.report.records import Records
from streams.report.refusals import Refusals
from streams.report.session_map import SessionMap
from streams.report.thresholds import Thresholds


class Gatherer:
    """Listens to a scan. It keeps a bounded amount for each incident or campaign that alerts.

    It also hears each batch's events, as a session forgets a delete before a long batch ends.
    """

    def __init__(self, scan: Scan, scores: Scores, cool_down: float) -> None:
        self.pipeline, self.scores = scan.pipeline, scores
        self.records, self.authors, self.refusals = Records(), Authors(), Refusals()
        self.incidents = Incidents(self.records, self.pipeline.model.config.reads_hostility)
        self.signals, self.map = Signals(scan, cool_down), SessionMap()
        self.thresholds = Thresholds(self.pipeline.policy)
        self._campaigns = Campaigns(self.records, self.pipeline)
        self._said: dict[str, list[SessionEvent]] = defaultdict(list)  # in this batch, by session
        self._scored: list[Snapshot] = []
        self._scan = scan
        scan.on_events, self.pipeline.on_scored = self._on_events, self._on_scored

    def on_problem(self, problem: Problem) -> None:
        self.refusals.add(problem)

    def after_batch(self, alerts: list[Alert]) -> None:
        scan, alerted = self._scan, self.incidents.in_session
        threads = [alert for alert in alerts if alert.kind == "thread"]
        self.incidents.after_batch(self._scored, threads, scan.touched)
        self._campaigns.after_batch(alert for alert in alerts if alert.kind == "campaign")
        for name, events in self._said.items():
            if records := self.records.in_session.get(name):
                revisions = Revisions(events)
                for record in records:
                    revisions.apply(record.lines)
        self.authors.after_batch(self._said, scan.touched, alerted)
        self.authors.forget(name for name in scan.evicted if name not in alerted)
        self.signals.after_batch()
        self._said.clear()
        self._scored.clear()

    def _on_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if not isinstance(event, GraphEvent):
                self._said[event.session_id].append(event)
        self.authors.before_batch(self._said, self.pipeline.sessions)

    def _on_scored(self, snapshots: Sequence[Snapshot]) -> None:
        peak = self.scores.peak
        for each in snapshots:
            before = peak.get(name := each.session.session_id, 0)
            self.scores((each,))
            self.thresholds.move(each.community, before, peak[name])
            self.map.add(each)
            if name in self._said:
                self._scored.append(each)
