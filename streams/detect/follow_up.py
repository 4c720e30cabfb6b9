"""What follows from each change to a session: incidents to judge, and notices to send."""

from dataclasses import dataclass, field

from streams.detect.alerting.docket import Docket
from streams.detect.alerting.evidence import is_wanted
from streams.detect.alerting.policy import Policy
from streams.detect.graph.follows import Graph
from streams.detect.incidents.case import withdraw
from streams.detect.incidents.sorting import Sorted, sort
from streams.detect.people import notices
from streams.detect.people.notices import Notice, Retraction
from streams.detect.reviews import quiet
from streams.detect.sessions.remarks import Remark
from streams.detect.sessions.updates import SOFTENED_BY, Change, deleted_by
from streams.detect.sessions.window import Entry, Session
from streams.events import Delete
from ucd_core.config import Config
from ucd_core.nn.pooling import GRAVE

NOTABLE = 0.1
"""A new comment below this weight cannot be what tips an incident over, and is not scored."""
PAPER_STRIDE = 5
"""A model with no hostility task scores a session at every fifth comment."""
MOST_SORTED_AGAIN = 32
"""A comment that comes late can change who struck first, for up to so many remarks after it."""

_Pair = tuple[Entry, Remark | None]
"""A comment to sort, with what it was taken for before."""


@dataclass
class FollowUp:
    """For one batch of events. Each method is called once its event has been applied."""

    docket: Docket
    config: Config
    graph: Graph
    policy: Policy
    notices: list[Notice] = field(default_factory=list)

    def added(self, session: Session, entry: Entry) -> None:
        self._weigh(session, entry, entry.ts)
        if session.poster or entry.mentions:
            self.notices += notices.of_audience(session, entry, self.graph)

    def edited(self, session: Session, entry: Entry, ts: float, change: Change) -> None:
        old = _remark_of(session, entry.id_hash)
        self._retract(
            old, change, Retraction(None, session.session_id, entry.comment_id, ts, False)
        )
        if not (entry.retracted or (old and entry.weight < old.weight - SOFTENED_BY)):
            self._weigh(session, entry, ts, old)

    def deleted(self, session: Session, event: Delete, change: Change) -> None:
        keys, removed = deleted_by(event), event.by != "author"
        old = _remark_of(session, *keys) if event.comment_id else None
        retraction = Retraction(None, session.session_id, event.comment_id, event.ts, removed)
        self._retract(old, change, retraction)
        if removed:
            withdraw(session, lambda remark: remark is old or not event.comment_id)
            for incident in () if event.comment_id else session.incidents:
                incident.weakened = True
            self.docket.review(session, event.ts, "deleted")

    def posted(self, session: Session) -> None:
        """The post came after some of its comments, which now have an owner to aim at."""
        pairs = self._remarks_from(session, 0)
        self._notify(session, pairs, self._sort_again(session, pairs))

    def dated_back(self, session: Session, strays: int) -> None:
        """They join the attack that they were part of. A grave one has had its own alert."""
        pairs = self._remarks_from(session, len(session.window) - strays)
        pairs = [pair for pair in pairs if pair[0].grave < GRAVE]
        self._notify(session, pairs, self._sort_again(session, pairs))

    def _weigh(self, session: Session, entry: Entry, ts: float, old: Remark | None = None) -> None:
        later: list[_Pair] = []
        if session.window[-1] is not entry:
            later = self._remarks_from(session, session.window.index(entry) + 1)
        due = self._is_due(session, entry)
        if not (due or later):
            return
        found = self._sort_again(session, pairs := [(entry, old), *later] if due else later)
        if due and not (session.previous and entry.ts <= session.previous.last_ts):
            worse = found[0].worse and not (old and old.grave >= entry.grave - SOFTENED_BY)
            self._consider(session, entry, ts, found[0]._replace(worse=worse))
        self._notify(session, pairs, found)

    def _consider(self, session: Session, entry: Entry, ts: float, found: Sorted) -> None:
        if session.quiets:
            session.quiets = [q for q in session.quiets if ts - q.ts < self.policy.verdicts_last]
            if quiets := quiet.over(session, found.incident):
                needed = self.policy.within(session.community).logit
                if not quiet.is_broken(quiets, session, found.incident, entry, needed):
                    return
                session.quiets = [each for each in session.quiets if each not in quiets]
                found = found._replace(worse=True)
        self.docket.consider(session, ts, found)

    def _is_due(self, session: Session, entry: Entry) -> bool:
        if self.config.reads_hostility:
            return entry.weight >= NOTABLE
        return session.count % PAPER_STRIDE == 0

    def _remarks_from(self, session: Session, place: int) -> list[_Pair]:
        remarks = {remark.id_hash: remark for remark in session.remarks}
        entries = [entry for entry in session.window[place:] if entry.id_hash in remarks]
        return (
            [(e, remarks[e.id_hash]) for e in entries] if len(entries) <= MOST_SORTED_AGAIN else []
        )

    def _sort_again(self, session: Session, pairs: list[_Pair]) -> list[Sorted]:
        if taken := {old.id_hash for _, old in pairs if old}:
            session.remarks = [each for each in session.remarks if each.id_hash not in taken]
        return [sort(session, entry, self.policy.gap) for entry, _ in pairs]

    def _notify(self, session: Session, pairs: list[_Pair], found: list[Sorted]) -> None:
        """What its community does not care about, or a moderator has excused, is no sighting."""
        rules = self.policy.within(session.community).rules
        for (entry, old), (_, new, *_) in zip(pairs, found, strict=True):
            if new and (not is_wanted(entry, rules) or any(q.excuses(new) for q in session.quiets)):
                new = None
            if old or new:
                self.notices += notices.of_remark(session, entry, old, new)

    def _retract(self, old: Remark | None, change: Change, retraction: Retraction) -> None:
        """A comment that the session no longer knows may have been sighted by anybody."""
        retraction.target = notices.sighted_by(old)
        if retraction.target or (not old and change is Change.REVISED):
            self.notices.append(retraction)


def _remark_of(session: Session, *keys: int) -> Remark | None:
    return next((remark for remark in session.remarks if remark.id_hash in keys), None)
