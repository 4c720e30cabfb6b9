"""Events in, alerts out. One pipeline serves the file scan, the agents and the training sample.

A batch of events is encoded in one call, applied in order, and scored in one call. What is scored
depends on each session's own events, so the alerts do not depend on where a batch ends.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from streams.alerts import Alert
from streams.detect.alerting.docket import Docket
from streams.detect.alerting.evidence import Quoted, add_words
from streams.detect.alerting.example import Example
from streams.detect.alerting.policy import Policy
from streams.detect.follow_up import FollowUp
from streams.detect.graph.follows import Graph
from streams.detect.people.campaigns import Assessed, Judge
from streams.detect.people.notices import Notice
from streams.detect.people.table import Arrival, Decided, People
from streams.detect.reviews import quiet
from streams.detect.reviews.records import Part, Ruling, briefs_of
from streams.detect.reviews.table import Reviews
from streams.detect.scoring import batches
from streams.detect.scoring.batches import Steps
from streams.detect.scoring.house_rules import HouseRules
from streams.detect.scoring.joining import Joiner, encode_windows
from streams.detect.scoring.scorer import Scorer
from streams.detect.sessions import episodes, fragments, updates
from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.updates import Change
from streams.detect.sessions.window import FORMAT, Session
from streams.events import Delete, Event, GraphEvent, SessionEvent
from ucd_core.model import Model

Listener = Callable[[Sequence[Snapshot]], None]


class Output(NamedTuple):
    """Of the sessions: alerts about incidents, and what to tell the people and reviews tables."""

    alerts: list[Alert]
    notices: list[Notice]
    examples: list[Example]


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
        self.on_assessed: Assessed | None = None
        # For `process` and `take`. A worker has one of each for each partition.
        self.people, self.reviews = People(), Reviews()

    @property
    def model(self) -> Model:
        return self.scorer.model

    @model.setter
    def model(self, model: Model) -> None:
        self.scorer.model = model

    @property
    def graph(self) -> Graph:
        return self.scorer.graph

    @property
    def judge(self) -> Judge:
        return Judge(self.policy, self.graph, self.model.version, self.on_assessed)

    def process(self, events: Iterable[Event], arrival: Arrival | None = None) -> list[Alert]:
        """`apply` and then `follow`, with the network run in this thread."""
        arrival = arrival or Arrival()
        alerts, notices, _ = self.scorer.run(self.apply(events))
        alerts += [each for _, each in self.scorer.run(self.follow(self.people, notices, arrival))]
        self.take(briefs_of(alerts), arrival)
        return alerts

    def take(self, parts: Iterable[Part], arrival: Arrival | None = None) -> None:
        """Take in verdicts, or what they may be about, and do what follows."""
        arrival = arrival or Arrival()
        pardons = self.rule(self.reviews.apply(parts, arrival.ceiling))
        self.people.apply(pardons, self.judge, arrival)

    def rule(self, rulings: Iterable[Ruling]) -> list[Notice]:
        """A session that has been closed has nothing to quiet, but may be part of a campaign."""
        return [quiet.apply(self.sessions.get(each.session_id), each) for each in rulings]

    def apply(self, events: Iterable[Event]) -> Steps[Output]:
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
        rules = self._rules_for(said, sessions)
        words = [each.for_author(e.user_id) for e, each in zip(entries, rules, strict=True) if e]
        yield from batches.encode(list(filter(None, entries)), words, self.model.tokenizer.rank)
        if joiner := Joiner.of(self.model):
            yield from joiner.prefetch(zip(sessions, entries, rules, strict=True))

        gap, docket = self.policy.gap, self._docket()
        then = FollowUp(docket, self.model.config, self.graph, self.policy)
        for event, entry, session, own in zip(said, entries, sessions, rules, strict=True):
            if event.ts - session.last_ts >= gap and episodes.opens(session, event, entry, gap):
                if self.on_scored:
                    docket.close(session)
                episodes.begin(session, event.ts)
            elif session.previous and entry and (strays := episodes.settle(session, entry, gap)):
                then.dated_back(session, strays)
            poster, change = session.poster, updates.apply(session, event, entry, gap)
            if session.poster and not poster and session.remarks:
                then.posted(session)
            if change and isinstance(event, Delete):
                then.deleted(session, event, change)
            elif change and entry:
                if joiner and (before := fragments.before(session.window, entry)):
                    yield from joiner.join(entry, before, own)
                if change is Change.ADDED:
                    then.added(session, entry)
                else:
                    then.edited(session, entry, event.ts, change)
        return Output((yield from self._decide(docket)), then.notices, docket.examples)

    def follow(
        self, people: People, notices: Iterable[Notice], arrival: Arrival
    ) -> Steps[list[Decided]]:
        """Apply notices to a people table, and return its campaigns' alerts."""
        decided = people.apply(notices, self.judge, arrival)
        quoted = [
            Quoted(item, item.text, self.policy.within(alert.community).rules)
            for _, alert in decided
            for item in alert.evidence
        ]
        yield from add_words(quoted, self.model.tokenizer.rank)
        return decided

    def review(self, sessions: Sequence[Session]) -> Steps[list[Alert]]:
        """Clear the alerts that rested on what an erasure has taken from these sessions."""
        yield from self._encode_again(sessions)
        docket = self._docket()
        for session in sessions:
            docket.review(session, session.last_ts, "erased")
        return (yield from self._decide(docket))

    def inspect(self, sessions: Sequence[Session]) -> list[Snapshot]:
        """Each session's window, with its score as it stands. Raises no alert."""
        self.scorer.run(self._encode_again(sessions))
        docket = self._docket()
        snapshots = list(map(docket.close, sessions))
        self.scorer.run(docket.decide())
        return snapshots

    def _open(self, event: SessionEvent) -> Session:
        session = Session(FORMAT, event.session_id, self.model.version, event.ts, event.ts)
        self.sessions[event.session_id] = session
        return session

    def _rules_for(self, events: list[SessionEvent], sessions: list[Session]) -> list[HouseRules]:
        """Those of the community that each event's session will have by then."""
        if not self.policy.communities:
            return [self.policy.rules] * len(events)
        names, rules = {each.session_id: each.community for each in sessions}, []
        for event in events:
            name = names[event.session_id] or getattr(event, "community", None)
            names[event.session_id] = name
            rules.append(self.policy.within(name).rules)
        return rules

    def _encode_again(self, sessions: Iterable[Session]) -> Steps[None]:
        """The comments that an earlier model encoded."""
        version, windows = self.model.version, []
        for session in sessions:
            if session.model != version:
                session.model = version
                windows.append((session.window, self.policy.within(session.community).rules))
        yield from encode_windows(self.model, windows)

    def _docket(self) -> Docket:
        return Docket(self.model, self.policy, thorough=self.on_scored is not None)

    def _decide(self, docket: Docket) -> Steps[list[Alert]]:
        alerts = yield from docket.decide()
        if self.on_scored:
            self.on_scored(docket.snapshots)
        return alerts
