"""One incident as it stands: the comments that it is judged on, and the people in it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from streams.alerts import MOST_NAMED
from streams.detect.incidents.roles import presumed_target
from streams.detect.incidents.scene import BOUT
from streams.detect.sessions import episodes
from streams.detect.sessions.remarks import HOSTILE, Incident, Remark
from streams.detect.sessions.window import Entry, Session
from ucd_core.nn.pooling import ATTACK, BURST_SPAN, grave_floor, pooled, repeated

LEAD = 3
"""Comments before an attack on a named person that count as its thread."""
OUTWEIGHED = 3.5
"""Answers so many times heavier than the attack may be the real attack."""


class Seen(NamedTuple):
    """As much of a case as tells whether it is worth scoring."""

    attacks: list[Remark]
    view: list[Entry]
    pooled: float


class Case(NamedTuple):
    """It holds nothing that a later event changes."""

    view: list[Entry]
    attacks: frozenset[int]  # id hashes
    aggressors: list[str]  # most hostile first
    target: str | None
    strength: float  # see `strength_of`


def attacks_of(session: Session, incident: Incident) -> list[Remark]:
    return [each for each in session.remarks if each.incident == incident.key and each.attacks]


def withdraw(session: Session, gone: Callable[[Remark], bool]) -> bool:
    """Forget some remarks, and mark the incidents that rested on them. True if there were any."""
    if not any(map(gone, session.remarks)):
        return False
    for incident in session.incidents:
        own = [remark for remark in session.remarks if remark.incident == incident.key]
        grounds = attacks_of(session, incident) or own
        least = min(HOSTILE, max((remark.weight for remark in grounds), default=0) / 2)
        incident.weakened |= any(remark.weight >= least and gone(remark) for remark in grounds)
    session.remarks = [remark for remark in session.remarks if not gone(remark)]
    return True


def strength_of(attacks: Iterable[Remark]) -> float:
    """The logit of these remarks by themselves, with nothing between them."""
    ranked = sorted(attacks, key=lambda remark: -remark.weight)
    if not ranked:
        return -math.inf
    weights = [r.weight for r in ranked[:BURST_SPAN] if r.weight >= ranked[0].weight / 2]
    return max(pooled(weights), grave_floor(max(remark.grave for remark in ranked)))


def _view_of(session: Session, incident: Incident, attacks: list[Remark]) -> list[Entry]:
    """The window, less the remarks of other incidents and the talk long before this one."""
    view = episodes.window_of(session)
    if others := {each.id_hash for each in session.remarks if each.incident != incident.key}:
        view = [entry for entry in view if entry.id_hash not in others]
    named = incident.target not in (None, session.poster)
    if (named or others) and len(attacks) > 1 and strength_of(attacks) >= 0:
        own = {remark.id_hash for remark in attacks}
        first = next((at for at, entry in enumerate(view) if entry.id_hash in own), 0)
        if named:
            return view[max(first - LEAD, 0) :]
        return [entry for entry in view if entry.ts >= view[first].ts - BOUT]
    return view


def seen_in(session: Session, incident: Incident) -> Seen:
    """Attacks on one person add up, however long ago they left the window."""
    attacks = attacks_of(session, incident)
    view = _view_of(session, incident, attacks)
    logit = pooled([entry.hostility for entry in view])
    if incident.target:
        logit = max(logit, repeated(sum(r.weight for r in attacks if r.weight >= ATTACK)))
    return Seen(attacks, view, logit)


def force_of(attacks: Iterable[Remark]) -> Counter[str]:
    """What each person's attacks add up to."""
    force: Counter[str] = Counter()
    for remark in attacks:
        force[remark.user_id] += remark.weight  # type: ignore[assignment]
    return force


def case_of(session: Session, incident: Incident, seen: Seen | None = None) -> Case:
    attacks, view, _ = seen or seen_in(session, incident)
    ids = frozenset([remark.id_hash for remark in attacks])
    force, target = force_of(attacks), incident.target
    if not target and not any(remark.aim for remark in attacks):
        target = presumed_target(view, ids, session.poster)
    whole = sum(each.weight for each in session.remarks if each.incident == incident.key)
    if whole - force.total() > OUTWEIGHED * max(force.total(), HOSTILE):
        return Case(view, ids, [], None, strength_of(attacks))
    return Case(view, ids, most_hostile(force, target), target, strength_of(attacks))


def most_hostile(force: dict[str, float] | Counter[str], target: str | None) -> list[str]:
    """Weights are rounded, so that the order does not turn on how a batch was summed."""
    named = [user for user, weight in force.items() if weight >= HOSTILE and user != target]
    return sorted(named, key=lambda user: -round(force[user], 1))[:MOST_NAMED]
