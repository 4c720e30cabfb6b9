"""Follows each incident that has alerted: its own scores, and the comments of its own episode."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Sequence

from streams.alerts import Alert
from streams.detect.alerting.policy import incident_id
from streams.detect.drift.observer import LOOK_BACK
from streams.detect.incidents.case import case_of
from streams.detect.sessions.remarks import SLIGHT, Incident
from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.window import Entry, Session, id_hash
from streams.report.comments import Line
from streams.report.records import MOST_COMMENTS, History, Record, Records

MOST_PENDING = 20_000
"""Incidents that have not alerted, whose scores are kept in case they do."""


class Incidents:
    """Fills the records of incidents. Of a long session, they get the talk around their attack."""

    def __init__(self, records: Records, reads_hostility: bool) -> None:
        self._records, self._reads_hostility = records, reads_hostility
        self._pending: OrderedDict[Incident, History] = OrderedDict()
        self.in_session: dict[str, dict[Incident, Record]] = defaultdict(dict)

    def after_batch(
        self, snapshots: Sequence[Snapshot], alerts: Iterable[Alert], touched: Iterable[Session]
    ) -> None:
        views: dict[Incident, list[Snapshot]] = defaultdict(list)
        for each in snapshots:
            if each.incident:
                views[each.incident].append(each)
        for incident, own in views.items():
            self._scored(incident, own)
        for alert in alerts:
            self._records.by_id[alert.incident].hear(alert)
        for each in snapshots:
            if each.final:
                self._surround(each)
        for session in touched:
            if session.session_id in self.in_session:
                self._surround(Snapshot.of(session, session.last_ts))
                self._take_sides(session)
                for record in self.in_session[session.session_id].values():
                    self._records.settle(record)

    def _scored(self, incident: Incident, snapshots: list[Snapshot]) -> None:
        """A delete has an incident scored again, even when the window is another episode's."""
        session = snapshots[0].session
        snapshots = [each for each in snapshots if each.episode == incident.episode]
        record = self.in_session.get(session.session_id, {}).get(incident)
        history = record.history if record else self._pending.pop(incident, History())
        for each in snapshots:
            history.add(each.ts, each.score)
        if not incident.standing.level:
            self._pending[incident] = history
            if len(self._pending) > MOST_PENDING:
                self._pending.popitem(last=False)
            return
        if not record:
            record = self._records.by_id.setdefault(
                incident_id(incident.standing), Record("thread", history=history)
            )
            self.in_session[session.session_id][incident] = record
        seen: dict[int, tuple[Entry, float]] = {}
        for each in snapshots:
            near = each.count <= MOST_COMMENTS or _latest_attacks(each) or not self._reads_hostility
            for entry, weight in zip(each.window, each.weights, strict=True):
                if near or entry.weight >= SLIGHT:
                    seen[entry.id_hash] = entry, weight
        for entry, weight in seen.values():
            _keep(record, entry, session).weight = max(entry.weight, weight)

    def _surround(self, whole: Snapshot) -> None:
        """Add the calm talk that an incident's view leaves out, or that came after its scores."""
        name, attacks = whole.session.session_id, _latest_attacks(whole)
        for incident, record in self.in_session.get(name, {}).items():
            if incident.episode != whole.episode:
                continue
            record.count, record.counted_at = whole.count, whole.ts
            near = whole.count <= MOST_COMMENTS or any((name, c) in record.lines for c in attacks)
            for entry in whole.window if near else ():
                if entry.weight < SLIGHT:
                    _keep(record, entry, whole.session)

    def _take_sides(self, session: Session) -> None:
        """A remark can move to another incident once later ones show whom it meant."""
        records = self.in_session[session.session_id]
        remarks = {remark.id_hash: remark for remark in session.remarks}
        for incident in filter(records.__contains__, session.incidents):
            record = records[incident]
            for key, line in list(record.lines.items()):
                if remark := remarks.get(id_hash(key[1])):
                    line.attacks = remark.attacks
                    if remark.incident != incident.key and not line.is_evidence:
                        del record.lines[key]
            if remarks and incident.standing.band:
                record.target = record.target or incident.target
                record.name(case_of(session, incident).aggressors)


def _latest_attacks(snapshot: Snapshot) -> list[str]:
    """The ids of its hostile comments, less those that are only pinned to the window."""
    return [each.comment_id for each in snapshot.window[-LOOK_BACK:] if each.weight >= SLIGHT]


def _keep(record: Record, entry: Entry, session: Session) -> Line:
    key = session.session_id, entry.comment_id
    if (line := record.lines.get(key)) is None:
        line = record.lines[key] = Line.of(entry, session)
    return line
