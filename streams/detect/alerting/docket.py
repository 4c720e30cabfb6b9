"""The incidents that a batch of events calls into question. They are scored in one call, and then
decided in order, so the alerts do not depend on where the batch ends."""

from typing import NamedTuple

import msgspec

from streams.alerts import Alert, Evidence, Reason, Status
from streams.detect.alerting import evidence
from streams.detect.alerting.evidence import Quoted
from streams.detect.alerting.example import Example
from streams.detect.alerting.policy import SEVERE, Policy, alert_id, clear, incident_id, score_of
from streams.detect.incidents.case import Case, Seen, case_of, seen_in
from streams.detect.incidents.sorting import Sorted, sort_afresh
from streams.detect.scoring import batches
from streams.detect.scoring.batches import Steps
from streams.detect.sessions import episodes
from streams.detect.sessions.remarks import Incident, Standing
from streams.detect.sessions.snapshot import Snapshot, floor_of
from streams.detect.sessions.window import FORMAT, Session
from ucd_core.cues import Cue
from ucd_core.model import Model

HIGHER_BY = 0.01
"""A standing incident gives a new example when its score passes the last one's by this much."""


class _Item(NamedTuple):
    """One incident, at one moment."""

    snapshot: Snapshot
    incident: Incident
    case: Case
    policy: Policy  # its community's
    joined: bool = False
    worse: bool = False
    reason: Reason | None = None  # why it may have to be cleared
    closing: Snapshot | None = None  # the episode whose last score it has a part in


class Docket:
    """With `thorough`, nothing is skipped for being out of reach of an alert."""

    def __init__(self, model: Model, policy: Policy, thorough: bool) -> None:
        self._model, self._policy = model, policy
        self._weighs = model.config.reads_hostility
        self._thorough = thorough or not self._weighs
        self._items: list[_Item] = []
        self._may_rise: set[Incident] = set()  # within this batch
        self._may_fall: set[Incident] = set()
        self._closings: list[Snapshot] = []
        self.examples: list[Example] = []
        self.snapshots: list[Snapshot] = []  # those of comments and deletes, then the closing ones

    def consider(self, session: Session, ts: float, found: Sorted) -> None:
        """After a comment that may raise or escalate its incident."""
        incident, _, joined, worse = found
        needed = self._thorough or ((joined or worse) and self._may_stand(incident))
        if not needed and incident.standing.band == SEVERE and incident not in self._may_fall:
            return
        seen = seen_in(session, incident)
        if needed or self._can_reach(seen, self._policy.within(session.community).logit):
            self._may_rise.add(incident)
            item = self._item(session, ts, incident, seen)
            self._items.append(item._replace(joined=joined, worse=worse))

    def _can_reach(self, seen: Seen, logit: float) -> bool:
        most_rise, short = self._model.most_rise, logit - seen.pooled
        if most_rise(0) >= short or floor_of(seen.view) >= logit:
            return True
        objections = (entry.cue(Cue.OBJECTS) for entry in seen.view)
        return most_rise(1) >= short and most_rise(max(objections, default=0)) >= short

    def review(self, session: Session, ts: float, reason: Reason) -> None:
        """After a moderator's delete or an erasure. The paper's method keeps no remarks, so there
        any comment may have been evidence."""
        for incident in session.incidents:
            weakened = incident.weakened or not self._weighs
            incident.weakened = False
            if weakened and self._may_stand(incident):
                self._may_fall.add(incident)
                self._items.append(self._item(session, ts, incident)._replace(reason=reason))

    def close(self, session: Session) -> Snapshot:
        """Once decided, its score is the highest standing incident's, or else the window's own.
        Under the paper's method it is always the window's own."""
        self._closings.append(whole := Snapshot.of(session, session.last_ts, final=True))
        incidents = episodes.incidents_of(session) if self._weighs else []
        for incident in filter(self._may_stand, incidents):
            self._items.append(self._item(session, whole.ts, incident)._replace(closing=whole))
        return whole

    def decide(self) -> Steps[list[Alert]]:
        yield from batches.score([*(item.snapshot for item in self._items), *self._closings])
        alerts, replaced = [], set()
        quoted: list[Quoted] = []
        for item in self._items:
            standing, whole = item.incident.standing, item.closing
            if whole is None:
                self.snapshots.append(item.snapshot)
                if status := self._fall(item) if item.reason else self._rise(item):
                    alerts.append(self._alert(item, status, quoted))
            elif standing.band:
                so_far = whole.score if id(whole) in replaced else 0
                whole.score = max(so_far, item.snapshot.score, standing.score)
                replaced.add(id(whole))
        self.snapshots += self._closings
        yield from evidence.add_words(quoted, self._model.tokenizer.rank)
        return alerts

    def _may_stand(self, incident: Incident) -> bool:
        return bool(incident.standing.band) or incident in self._may_rise

    def _item(
        self, session: Session, ts: float, incident: Incident, seen: Seen | None = None
    ) -> _Item:
        seen = seen or seen_in(session, incident)
        case, snapshot = case_of(session, incident, seen), Snapshot.of(session, ts, seen.view)
        snapshot.pooled = seen.pooled
        snapshot.incident, snapshot.strength = incident, case.strength
        return _Item(snapshot, incident, case, self._policy.within(session.community))

    def _rise(self, item: _Item) -> Status | None:
        """Incidents share a thread's milder comments, so a second one must stand by itself."""
        session, incident, standing = item.snapshot.session, item.incident, item.incident.standing
        first = standing.level or not session.raised.get(incident.episode)
        item.snapshot.wanted = evidence.shows_what_is_wanted(
            item.case, item.snapshot.weights, item.policy.rules
        )
        if not (first or item.case.strength >= item.policy.logit or not self._weighs):
            return None
        if not (standing.band or item.snapshot.wanted):
            return None
        named, was_severe = len(item.case.aggressors), standing.band == SEVERE
        status = item.policy.advance(standing, item.snapshot.score, named, item.joined, item.worse)
        if status == "raised":
            standing.name = session.name_next(incident.episode)
        if standing.band and not was_severe:
            self._take_example(item.snapshot, standing)
        return status

    def _take_example(self, snapshot: Snapshot, standing: Standing) -> None:
        score, traits = snapshot.score, snapshot.traits
        if score >= standing.peak + HIGHER_BY and traits is not None and traits.size:
            packed, standing.peak = traits.astype("float16").tobytes(), score
            self.examples.append(Example(incident_id(standing), score, packed))

    def _fall(self, item: _Item) -> Status | None:
        """Kind comments may have thinned the window since, so the remarks that are left decide."""
        standing, score = item.incident.standing, item.snapshot.score
        left = score_of(item.case.strength) if self._weighs else score
        if not standing.band:
            return None
        if item.policy.band(left):
            standing.score = min(standing.score, max(score, item.policy.threshold))
            return None
        return clear(standing, min(score, left))

    def _alert(self, item: _Item, status: Status, quoted: list[Quoted]) -> Alert:
        snapshot, standing = item.snapshot, item.incident.standing
        name = snapshot.session.session_id
        alert = Alert(
            alert_id(standing, status),
            status,
            name,
            snapshot.ts,
            snapshot.count,
            round(standing.score, 4),
            self._model.version,
            [],
            None,
            [],
            incident_id=incident_id(standing),
            threshold=item.policy.threshold,
            reason=item.reason,
            community=snapshot.community,
            meta=snapshot.meta,
        )
        if status != "cleared":
            case = item.case if self._weighs else case_by_attention(snapshot)
            alert.aggressors, alert.target_user_id = case.aggressors, case.target
            categories, rules = list(standing.categories), item.policy.rules
            found = evidence.evidence_in(case, snapshot.weights, rules)
            alert.meta = evidence.laid_over(snapshot.meta, found[0][0].meta if found else None)
            for entry, weight in found:
                text = evidence.shown(entry)
                alert.evidence.append(
                    Evidence(entry.comment_id, entry.user_id, text, round(weight, 3), [], name)
                )
                read = evidence.as_read(case.view, entry, self._model.tokenizer.rank)
                quoted.append(Quoted(alert.evidence[-1], read, rules))
                categories += evidence.categories_of(entry)
            alert.categories = standing.categories = evidence.worst_first(categories)
        return alert


def case_by_attention(snapshot: Snapshot) -> Case:
    """For the paper's method, which rates no hostility: the share of attention stands in for it."""
    top = max(snapshot.weights, default=0) or 1
    window = [
        msgspec.structs.replace(entry, hostility=weight / top)
        for entry, weight in zip(snapshot.window, snapshot.weights, strict=True)
    ]
    session = Session(FORMAT, "", "", snapshot.ts, snapshot.ts, window, poster=snapshot.poster)
    return case_of(session, sort_afresh(session, float("inf")))._replace(view=snapshot.window)
