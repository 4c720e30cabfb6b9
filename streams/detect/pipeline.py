"""Events in, alerts out. One pipeline serves the file scan, the agents and the training sample.

A batch of events is encoded in one call, applied in order, and scored in one call. What is scored
depends on each session's own events, so the alerts do not depend on where a batch ends.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import copy

from streams.alerts import Alert, Status
from streams.detect.alerting.evidence import explain
from streams.detect.alerting.policy import Policy
from streams.detect.graph.follows import Graph
from streams.detect.scoring import batches
from streams.detect.scoring.batches import Steps
from streams.detect.scoring.joining import Joiner
from streams.detect.scoring.scorer import Scorer
from streams.detect.sessions import fragments, updates
from streams.detect.sessions.snapshot import Snapshot, floor_of, pooled_of
from streams.detect.sessions.updates import Change
from streams.detect.sessions.window import FORMAT, Entry, Session
from streams.events import Event, GraphEvent, SessionEvent
from ucd_core.model import Model

NOTABLE = 0.1
"""A new comment below this hostility cannot be what tips a session over, and is not scored."""
PAPER_STRIDE = 5
"""A model with no hostility task scores a session at every fifth comment."""

Listener = Callable[[Sequence[Snapshot]], None]


class Pipeline:
    """`sessions` holds the open sessions; the caller loads and removes them as it sees fit.

    `on_scored` hears every snapshot that is scored. With it, no snapshot is skipped for being out
    of reach of an alert, and each episode is scored as it ends. The alerts stay the same.
    """

    def __init__(
        self, model: Model, policy: Policy | None = None, on_scored: Listener | None = None
    ) -> None:
        self.policy, self.on_scored = policy or Policy(), on_scored
        self.scorer = Scorer(model, Graph())
        self.sessions: dict[str, Session] = {}
        self._needed = [self.policy.next_logit(band) for band in range(3)]

    @property
    def model(self) -> Model:
        return self.scorer.model

    @model.setter
    def model(self, model: Model) -> None:
        self.scorer.model = model

    @property
    def graph(self) -> Graph:
        return self.scorer.graph

    def process(self, events: Iterable[Event]) -> list[Alert]:
        """`apply`, with the network run in this thread."""
        return self.scorer.run(self.apply(events))

    def apply(self, events: Iterable[Event]) -> Steps[list[Alert]]:
        """Follows apply at once, ahead of the comments in the same batch."""
        said: list[SessionEvent] = []
        for event in events:
            if isinstance(event, GraphEvent):
                self.graph.apply(event)
            else:
                said.append(event)
        entries = list(map(updates.entry_of, said))
        sessions = [self.sessions.get(event.session_id) or self._open(event) for event in said]
        yield from self._encode_again(sessions)
        yield from batches.encode(list(filter(None, entries)))
        if joiner := self._joiner():
            yield from joiner.prefetch(zip(sessions, entries, strict=True))

        gap = self.policy.gap
        snapshots: list[Snapshot] = []
        thorough = self.on_scored or not self.model.config.reads_hostility
        unsettled: set[str] = set()  # sessions whose alert state may fall within this batch
        for event, entry, session in zip(said, entries, sessions, strict=True):
            if event.ts - session.last_ts >= gap and updates.opens_episode(
                session, event, entry, gap
            ):
                self._next_episode(session, event.ts, snapshots)
            change = updates.apply(session, event, entry, gap)
            if joiner and change and entry and (before := fragments.before(session.window, entry)):
                yield from joiner.join(entry, before)
            if change is Change.REVISED:
                unsettled.add(session.session_id)
                snapshots.append(Snapshot.of(session, event.ts, revised=True))
            elif change and entry and self._due(session, entry):
                needed = self._needed[0 if session.session_id in unsettled else session.band]
                if thorough or self._highest(session.window) >= needed:
                    snapshots.append(Snapshot.of(session, event.ts))
        return (yield from self._decide(snapshots))

    def review(self, sessions: Sequence[Session]) -> Steps[list[Alert]]:
        """Score sessions that lost comments outside the flow of events, and clear their alerts."""
        yield from self._encode_again(sessions)
        revised = [Snapshot.of(each, each.last_ts, revised=True) for each in sessions]
        return (yield from self._decide(revised))

    def inspect(self, sessions: Sequence[Session]) -> list[Snapshot]:
        """Each session's score as it stands. Raises no alert."""
        self.scorer.run(self._encode_again(sessions))
        snapshots = [Snapshot.of(each, each.last_ts, final=True) for each in sessions]
        self.scorer.run(batches.score(snapshots))
        return snapshots

    def _open(self, event: SessionEvent) -> Session:
        session = Session(FORMAT, event.session_id, self.model.version, event.ts, event.ts)
        self.sessions[event.session_id] = session
        return session

    def _encode_again(self, sessions: Iterable[Session]) -> Steps[None]:
        """The comments that an earlier model encoded."""
        version, windows = self.model.version, []
        for session in sessions:
            if session.model != version:
                session.model = version
                windows.append(session.window)
        yield from batches.encode([entry for window in windows for entry in window])
        if windows and (joiner := self._joiner()):
            yield from joiner.join_all(windows)

    def _joiner(self) -> Joiner | None:
        return Joiner(self.model.tokenizer.rank) if self.model.config.reads_cues else None

    def _highest(self, window: list[Entry]) -> float:
        """The highest logit that the network could give it."""
        return max(pooled_of(window) + self.model.most_rise, floor_of(window))

    def _due(self, session: Session, entry: Entry) -> bool:
        if self.model.config.reads_hostility:
            return entry.hostility >= NOTABLE
        return session.count % PAPER_STRIDE == 0

    def _next_episode(self, session: Session, ts: float, snapshots: list[Snapshot]) -> None:
        """Snapshots of the old episode that still wait for their score keep its alert state."""
        ended = copy(session)
        for snapshot in snapshots:
            if snapshot.session is session:
                snapshot.session = ended
        if self.on_scored:
            snapshots.append(Snapshot.of(ended, session.last_ts, final=True))
        session.start_episode(ts)
        session.last_ts = ts

    def _decide(self, snapshots: list[Snapshot]) -> Steps[list[Alert]]:
        yield from batches.score(snapshots)
        decided: list[tuple[Snapshot, Status, int]] = []
        for snapshot in snapshots:
            if not snapshot.final and (status := self.policy.advance(snapshot.session, snapshot)):
                decided.append((snapshot, status, snapshot.session.level))
        if self.on_scored:
            self.on_scored(snapshots)
        return (yield from explain(self.model, decided))
