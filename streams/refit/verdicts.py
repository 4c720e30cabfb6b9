"""Verdicts as a fit and the gate use them."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from streams.detect.alerting.policy import Policy, incident_id
from streams.detect.graph.follows import Graph
from streams.detect.incidents.case import case_of
from streams.detect.reviews.records import Review
from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.window import Session
from streams.events import Event, GraphEvent
from streams.offline.peaks import Peaks
from streams.offline.scan import Scan
from streams.refit.canaries import check_canaries
from streams.verdicts import Verdict
from ucd_core.arrays import Floats
from ucd_core.model import Model
from ucd_core.training.correction import Learned, learn_correction

MOST_EXAMPLES, MOST_JUDGED = 5000, 500

Examples = Sequence[tuple[Floats, bool]]


class JudgedEvents:
    """Keeps the events of the sessions that have verdicts, as a stream goes by."""

    def __init__(self, verdicts: Sequence[Verdict]) -> None:
        self._verdicts, self._sessions = verdicts, {each.session_id for each in verdicts}
        self._batches: list[list[Event]] = []

    def kept_from(self, batches: Iterable[Sequence[Event]]) -> Iterator[Sequence[Event]]:
        for events in batches:
            if self._sessions:
                said = (event for event in events if not isinstance(event, GraphEvent))
                self._batches.append([e for e in said if e.session_id in self._sessions])
            yield events

    def examples(self, model: Model, policy: Policy, graph: Graph) -> Examples:
        scan = Scan(model, policy, peaks := Peaks(judged=self._sessions))
        scan.pipeline.scorer.graph = graph
        for _ in scan.run(self._batches):
            pass
        peaks.mark(self._verdicts)
        return [
            (each.traits, each.bullying)
            for each in peaks.incidents.values()
            if each.traits is not None and each.bullying is not None
        ]


def examples_in(reviews: Sequence[Review]) -> Examples:
    return [
        (np.frombuffer(example.traits, np.float16).astype(np.float32), review.verdict.bullying)
        for review in reviews[-MOST_EXAMPLES:]
        if review.brief and review.verdict and (example := review.judged_example)
    ]


def judged_in(
    sessions: Iterable[Session], reviews: Sequence[Review]
) -> list[tuple[Snapshot, bool]]:
    """The incidents that these sessions still hold, and that have not alerted since a verdict."""
    verdicts = {r.incident_id: r.verdict for r in reviews if r.brief == r.judged_brief}
    return [
        (Snapshot.of(session, session.last_ts, case_of(session, each).view), verdict.bullying)
        for session in sessions
        for each in session.incidents
        if each.standing.band and (verdict := verdicts.get(incident_id(each.standing)))
    ][:MOST_JUDGED]


def corrected(model: Model, examples: Examples) -> tuple[Model, Learned]:
    """A correction that gets a canary wrong is weakened until it does not."""
    if not model.config.reads_cues:
        return model, Learned(None, "only the default method learns from verdicts", {})
    learned = learn_correction(examples)
    if learned.correction is None:
        return model, learned
    for share in 1, 0.8, 0.6, 0.4, 0.2:
        candidate = model.with_correction(learned.correction.scaled(share))
        if check_canaries(candidate).state == "promoted":
            return candidate, learned
    return model, Learned(None, "what the verdicts teach gets canaries wrong", learned.figures)
