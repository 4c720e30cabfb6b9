"""Follows each campaign in the people table, which goes on counting between its alerts."""

import math
from collections.abc import Iterable

from streams.alerts import Alert
from streams.detect.alerting.policy import incident_id
from streams.detect.incidents.case import most_hostile
from streams.detect.people.notices import Sighting
from streams.detect.people.person import Campaign, Person
from streams.detect.pipeline import Pipeline
from streams.detect.sessions.window import id_hash
from streams.report.comments import Line
from streams.report.records import Record, Records


class Campaigns:
    """Fills the records of campaigns."""

    def __init__(self, records: Records, pipeline: Pipeline) -> None:
        self._records, self._pipeline = records, pipeline
        self._going: dict[str, tuple[Campaign, Record]] = {}  # by target

    def after_batch(self, alerts: Iterable[Alert]) -> None:
        people, alerted = self._pipeline.people.loaded, set()
        for alert in alerts:
            name = alert.incident
            record = self._records.by_id.setdefault(name, Record("campaign"))
            record.history.add(alert.ts, alert.score)
            if person := people.get(alert.target_user_id or ""):
                self._quote(record, person, alert)
                if person.campaign and incident_id(person.campaign.standing) == name:
                    self._going[person.user_id] = person.campaign, record
                    alerted.add(person.user_id)
            record.hear(alert)
            self._records.settle(record)
        for target, (campaign, record) in list(self._going.items()):
            if (person := people.get(target)) is None or person.campaign is not campaign:
                del self._going[target]
            elif target in alerted or campaign.count != record.count:
                self._catch_up(record, person, campaign)

    def _quote(self, record: Record, person: Person, alert: Alert) -> None:
        """The table has the times of the evidence, and the alert has text that it dropped."""
        texts = {(item.session_id, item.comment_id): item.text for item in alert.evidence}
        for each in (row.notice for row in person.rows):
            if isinstance(each, Sighting) and (each.session_id, each.comment_id) in texts:
                line = self._keep(record, each)
                if not line.text and line.revised == line.ts:
                    line.text = texts[each.session_id, each.comment_id]

    def _catch_up(self, record: Record, person: Person, campaign: Campaign) -> None:
        for row, each in person.sightings():
            if row.counted:
                self._keep(record, each)
        record.count, record.counted_at = campaign.count, math.inf
        if campaign.standing.band:
            record.sessions = sorted(campaign.sessions, key=campaign.sessions.__getitem__)
            record.name(most_hostile(campaign.force, person.user_id))
        self._records.settle(record)

    def _keep(self, record: Record, sighting: Sighting) -> Line:
        key = sighting.session_id, sighting.comment_id
        if key not in record.lines:
            line, hashed = Line.sighted(sighting), id_hash(sighting.comment_id)
            if session := self._pipeline.sessions.get(sighting.session_id):
                line.revised = max(line.revised, session.gone.get(hashed, line.revised))
                line = Line.of(entry, session) if (entry := session.find(hashed)) else line
            line.attacks, record.lines[key] = True, line
        return record.lines[key]
