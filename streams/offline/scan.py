"""Run the pipeline over a stream of batches in one process, evicting idle sessions as it goes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from streams.alerts import Alert
from streams.clock import SYSTEM, Clock
from streams.detect.alerting.policy import Policy
from streams.detect.people.table import Arrival
from streams.detect.pipeline import Listener, Pipeline
from streams.detect.sessions.idle import IdleTracker
from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.window import Session
from streams.events import Event, GraphEvent, key_of
from streams.settings import DAY
from streams.verdicts import Verdict, precedence
from ucd_core.model import Model

GRACE_EVENTS = 200_000
"""A session stays for at least this many events, so a pipe need not be in order of time."""
AWAITS_A_VERDICT = 7 * DAY


class Scan:
    """`on_scored` hears every score, and each episode's last one marked as `final`."""

    def __init__(
        self, model: Model, policy: Policy, on_scored: Listener | None = None, clock: Clock = SYSTEM
    ) -> None:
        self.pipeline, self._clock = Pipeline(model, policy, on_scored), clock
        self.idle_tracker = IdleTracker(policy.gap, GRACE_EVENTS)
        self.touched: list[Session] = []  # by the latest batch
        self.evicted: list[str] = []  # after the latest batch
        self.forgets_people = True
        self.on_events: Callable[[Sequence[Event]], None] = lambda events: None  # before each batch
        self._events = self._swept = 0

    def feed(self, events: Sequence[Event]) -> list[Alert]:
        self.on_events(events)
        now, sessions = self._clock.now(), self.pipeline.sessions
        alerts = self.pipeline.process(events, Arrival(now, self._events + len(events)))
        names = dict.fromkeys([e.session_id for e in events if not isinstance(e, GraphEvent)])
        self.touched, self.evicted = [sessions[name] for name in names], []
        self._events += len(events)
        self.idle_tracker.touch(self.touched, self._events, now)
        if self._events - self._swept >= GRACE_EVENTS // 4:
            self._swept, self.evicted = self._events, self.idle_tracker.evict(self._events)
            self._close([sessions.pop(name) for name in self.evicted])
            if self.forgets_people:
                self._sweep_people()
            self._sweep_reviews(now)
        return alerts

    def take(self, verdicts: Iterable[Verdict]) -> None:
        self.pipeline.take(verdicts, Arrival(self._clock.now(), self._events))

    def run(
        self, batches: Iterable[Sequence[Event]], verdicts: Sequence[Verdict] = ()
    ) -> Iterator[list[Alert]]:
        """Each batch's alerts. At the end, the sessions still open get their final scores."""
        yield from map(self.feed, self._between(batches, verdicts) if verdicts else batches)
        self._close(list(self.pipeline.sessions.values()))

    def _between(
        self, batches: Iterable[Sequence[Event]], verdicts: Sequence[Verdict]
    ) -> Iterator[Sequence[Event]]:
        """Cuts the batches where a verdict falls by its time, and takes it in there. One that is
        dated before its alert falls just after the alert."""
        due, judged = sorted(verdicts, key=precedence, reverse=True), self.pipeline.reviews.judged
        early: dict[str, list[str]] = defaultdict(list)
        for events in batches:
            start = 0
            for at, event in enumerate(events):
                awaited = (judged.get(name) for name in early.get(key_of(event), ()))
                if (due and due[-1].ts < event.ts) or any(v and not v.matched for v in awaited):
                    yield events[start:at]
                    start = at
                while due and due[-1].ts < event.ts:
                    self.take([verdict := due.pop()])
                    early[verdict.session_id].append(verdict.incident_id)
            yield events[start:]
        self.take(due)

    def _sweep_people(self) -> None:
        people, now = self.pipeline.people, self.idle_tracker.stream_time.now
        people.sweep(now, self.pipeline.policy.gap, self._events - GRACE_EVENTS)
        people.loaded = {user: person for user, person in people.loaded.items() if person.rows}

    def _sweep_reviews(self, now: float) -> None:
        reviews, policy = self.pipeline.reviews, self.pipeline.policy
        reviews.sweep(now - max(policy.gap, AWAITS_A_VERDICT), now - policy.verdicts_last)
        reviews.loaded = {name: review for name, review in reviews.loaded.items() if review}

    def _close(self, sessions: list[Session]) -> None:
        if self.pipeline.on_scored:
            for start in range(0, len(sessions), 4096):
                self.pipeline.on_scored(self.pipeline.inspect(sessions[start : start + 4096]))


class Scores:
    """Each session's `final` and `peak` score: the highest over its episodes."""

    def __init__(self) -> None:
        self.final: dict[str, float] = {}
        self.peak: dict[str, float] = {}

    def __call__(self, snapshots: Sequence[Snapshot]) -> None:
        for snapshot in snapshots:
            name = snapshot.session.session_id
            self.peak[name] = max(self.peak.get(name, 0), snapshot.score)
            if snapshot.final:
                self.final[name] = max(self.final.get(name, 0), snapshot.score)
