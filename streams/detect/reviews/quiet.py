"""After `harmless`, the same people raise nothing in that session unless it gets clearly worse."""

from collections.abc import Iterator

from streams.detect.alerting.evidence import categories_of
from streams.detect.alerting.policy import incident_id
from streams.detect.incidents.case import attacks_of, force_of, most_hostile, strength_of
from streams.detect.people.notices import Pardon
from streams.detect.reviews.records import Ruling
from streams.detect.sessions.remarks import HOSTILE, Incident, Quiet
from streams.detect.sessions.window import Entry, Session
from ucd_core.cues import CATEGORIES, Cue
from ucd_core.nn.pooling import ATTACK, GRAVE

MOST_BYTES = 16_000
"""Of the ids in a session's quiets. The oldest make room."""
_SERIOUS = {each.name.lower(): each for each in CATEGORIES if each <= Cue.IDENTITY}


def apply(session: Session | None, ruling: Ruling) -> Pardon:
    """Returns what to tell the people table. A campaign's verdict leaves its threads alone."""
    brief, people, grave = ruling.brief, ruling.brief.people, True
    if session and not brief.of_campaign:
        people = list(dict.fromkeys([*people, *_joined_since(session, brief.incident_id)]))
        theirs = (r for r in session.remarks if r.user_id in people and r.ts <= brief.ts)
        grave = any(remark.grave >= GRAVE for remark in theirs)
        session.quiets = [each for each in session.quiets if each.incident_id != brief.incident_id]
        if ruling.harmless:
            quiet = Quiet(brief.incident_id, brief.ts, people[:], brief.categories, grave)
            session.quiets = _trimmed([*session.quiets, quiet])
    place = brief.target, ruling.session_id, brief.incident_id, brief.ts
    return Pardon(*place, people, grave, ruling.harmless)


def _joined_since(session: Session, name: str) -> Iterator[str]:
    """A moderator judges the thread as it stands, with those who came after its last alert."""
    for incident in session.incidents:
        if incident_id(incident.standing) == name:
            yield from filter(None, [incident.target])
            own = (remark for remark in session.remarks if remark.incident == incident.key)
            yield from (remark.user_id for remark in own if remark.weight >= HOSTILE)


def _trimmed(quiets: list[Quiet]) -> list[Quiet]:
    while sum(len(f"{q.incident_id}{q.people}".encode()) for q in quiets) > MOST_BYTES:
        if len(quiets) > 1:
            del quiets[0]
        else:
            del quiets[0].people[-1]
    return quiets


def over(session: Session, incident: Incident) -> list[Quiet]:
    """The quiets that hold this incident back."""
    attacks, name = attacks_of(session, incident), incident_id(incident.standing)
    return [
        quiet
        for quiet in session.quiets
        if quiet.incident_id == name
        or (incident.target in (None, *quiet.people) and any(map(quiet.excuses, attacks)))
    ]


def is_broken(
    quiets: list[Quiet], session: Session, incident: Incident, entry: Entry, needed: float
) -> bool:
    """By a comment of a more serious kind than any that was judged, or by others' attacks: enough
    to reach the `needed` logit by themselves, or from as many people again."""
    judged = {category for quiet in quiets for category in quiet.categories}
    new = [_SERIOUS[name] for name in categories_of(entry) if name in _SERIOUS.keys() - judged]
    if entry.grave >= GRAVE and (new or not any(quiet.grave for quiet in quiets)):
        return True
    if any(min(entry.weight, entry.cue(category)) >= ATTACK for category in new):
        return True
    attacks = attacks_of(session, incident)
    others = [each for each in attacks if not any(quiet.excuses(each) for quiet in quiets)]
    named = most_hostile(force_of(attacks), incident.target)
    newcomers = [user for user in named if not any(user in quiet.people for quiet in quiets)]
    return strength_of(others) >= needed or 2 * len(newcomers) >= max(len(named), 1)
