"""When a person's sightings raise, escalate or clear a campaign, and what its alerts say."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from streams.alerts import MOST_NAMED, Alert, Evidence, Reason, Status
from streams.detect.alerting.evidence import EVIDENCE, worst_first
from streams.detect.alerting.policy import Policy, alert_id, clear, incident_id, score_of
from streams.detect.graph.follows import Graph
from streams.detect.incidents.case import most_hostile
from streams.detect.people.notices import Pardon, Sighting
from streams.detect.people.person import Campaign, Person
from streams.detect.people.rules import MONTH, Finding, Seen, findings
from streams.detect.sessions.names import is_person
from streams.detect.sessions.remarks import Standing

Assessed = Callable[[str, str | None, float], None]
"""Hears a target, and the community and score of each finding about them."""


@dataclass
class Judge:
    """Decides on one person at a time. `model` is the version to put in alerts."""

    policy: Policy
    graph: Graph
    model: str
    on_assessed: Assessed | None = None

    def after_sighting(self, person: Person, sighting: Sighting) -> Alert | None:
        logit, seen = self._assess(person, sighting.ts)
        if not seen:
            return None
        campaign, first = person.campaign, min(each.ts for _, each in seen)
        if campaign is None or first - campaign.last_ts > MONTH:
            name = f"\0campaign\0{person.user_id}\0{first:.3f}"
            campaign = person.campaign = Campaign(Standing(name), first)
            campaign.community = sighting.community
            for row in person.rows:
                row.counted = False
        grave = any(each.grave for row, each in person.sightings() if row.counted)
        _count(campaign, seen)
        named = len(most_hostile(campaign.force, person.user_id))
        worse = not grave and any(each.grave for _, each in seen)
        if campaign.harmless:
            excused = {each.user_id for row, each in person.sightings(True) if row.pardoned_by}
            if not worse and all(each.user_id in excused for _, each in seen):
                return None
            campaign.harmless, worse = False, True
        policy = self.policy.within(campaign.community)
        status = policy.advance(campaign.standing, score_of(logit), named, True, worse)
        return self._alert(person, campaign, status, sighting.ts) if status else None

    def after_loss(self, person: Person, lost: Seen, ts: float, reason: Reason) -> Alert | None:
        """`lost` no longer counts among the person's sightings."""
        campaign = person.campaign
        if not campaign or (logit := self._without(person, campaign, lost)) is None:
            return None
        status = clear(campaign.standing, score_of(logit))
        return self._alert(person, campaign, status, ts, reason)

    def after_pardon(self, person: Person, lost: Seen, pardon: Pardon) -> None:
        """A verdict clears no alert."""
        if campaign := person.campaign:
            self._without(person, campaign, lost)
            if pardon.incident_id == incident_id(campaign.standing):
                campaign.harmless = pardon.granted

    def _without(self, person: Person, campaign: Campaign, lost: Seen) -> float | None:
        """Take sightings out. If that leaves a standing alert too little, returns what is left."""
        if not (lost := [pair for pair in lost if pair[0].counted]):
            return None
        for row, _ in lost:
            row.counted = False
        left = [each for row, each in person.sightings() if row.counted]
        last = max(campaign.sessions, key=campaign.sessions.__getitem__, default=None)
        campaign.count -= len(lost)
        for user in {each.user_id for _, each in lost} - {each.user_id for each in left}:
            campaign.force.pop(user, None)
        for name in {each.session_id for _, each in lost} - {each.session_id for each in left}:
            if len(campaign.sessions) > 1 and (left or name != last):
                campaign.sessions.pop(name, None)
        if not campaign.standing.band:
            return None
        logit = -math.inf
        for each in reversed(left):
            found, seen = self._assess(person, each.ts)
            if seen:
                return None
            logit = max(logit, found)
        return logit

    def after_erasure_of(self, person: Person, ts: float) -> Alert | None:
        """The target's own account is about to go. The alert does not name them."""
        if not (campaign := person.campaign) or not campaign.standing.band:
            return None
        alert = self._alert(person, campaign, clear(campaign.standing, 0), ts, "erased")
        alert.target_user_id = None
        return alert

    def _assess(self, person: Person, ts: float) -> tuple[float, Seen]:
        """The strongest rule's logit, and the sightings of every rule that is met."""
        found = findings(person, self.graph, ts)
        if self.on_assessed:
            for each in found:
                self.on_assessed(person.user_id, each.community, score_of(each.logit))
        seen = {id(pair[0]): pair for each in filter(self._is_met, found) for pair in each.seen}
        return max((each.logit for each in found), default=-math.inf), list(seen.values())

    def _is_met(self, finding: Finding) -> bool:
        return finding.logit >= self.policy.within(finding.community).logit

    def _alert(
        self,
        person: Person,
        campaign: Campaign,
        status: Status,
        ts: float,
        reason: Reason | None = None,
    ) -> Alert:
        standing = campaign.standing
        sessions = sorted(campaign.sessions, key=campaign.sessions.__getitem__)
        alert = Alert(
            alert_id(standing, status),
            status,
            sessions[-1],
            ts,
            campaign.count,
            round(standing.score, 4),
            self.model,
            [],
            person.user_id,
            [],
            kind="campaign",
            incident_id=incident_id(standing),
            threshold=self.policy.within(campaign.community).threshold,
            reason=reason,
            sessions=sessions,
            community=campaign.community,
        )
        if status != "cleared":
            counted = [each for row, each in person.sightings() if row.counted]
            alert.aggressors = most_hostile(campaign.force, person.user_id)
            alert.evidence, alert.meta = self._evidence(counted, ts)
            found = (category for each in counted for category in each.categories)
            alert.categories = standing.categories = worst_first([*standing.categories, *found])
        return alert

    def _evidence(
        self, counted: list[Sighting], ts: float
    ) -> tuple[list[Evidence], dict[str, str] | None]:
        """With the first one's `meta`."""

        def text(each: Sighting) -> str:
            return each.text if ts - each.ts < self.policy.gap else ""

        ranked = sorted(
            counted, key=lambda s: (not s.grave, not text(s), -round(s.weight, 2), -s.ts)
        )
        return [
            Evidence(each.comment_id, each.user_id, text(each), each.weight, [], each.session_id)
            for each in ranked[:EVIDENCE]
        ], ranked[0].meta


def _count(campaign: Campaign, seen: Seen) -> None:
    for row, each in seen:
        if row.counted:
            continue
        row.counted, campaign.count = True, campaign.count + 1
        campaign.last_ts = max(campaign.last_ts, min(each.ts, row.dated + MONTH))
        if each.community != campaign.community:
            campaign.community = None
        if is_person(each.user_id):
            _add(campaign.force, each.user_id, campaign.force.get(each.user_id, 0) + each.weight)
        latest = max(campaign.sessions.get(each.session_id, each.ts), each.ts)
        _add(campaign.sessions, each.session_id, latest)


def _add(kept: dict[str, float], name: str, value: float) -> None:
    """The least value makes room."""
    kept[name] = value
    if len(kept) > MOST_NAMED:
        del kept[min(kept, key=kept.__getitem__)]
