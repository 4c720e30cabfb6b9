"""Gives each hostile comment to an incident. It depends on the session's own events alone."""

from bisect import insort
from collections import Counter
from typing import NamedTuple

from streams.detect.incidents import roles
from streams.detect.incidents.case import attacks_of, case_of, strength_of
from streams.detect.incidents.scene import BOUT, Scene, open_incidents
from streams.detect.sessions.remarks import (
    HOSTILE,
    MOST_INCIDENTS,
    MOST_REMARKS,
    SLIGHT,
    Incident,
    Remark,
)
from streams.detect.sessions.window import Entry, Session
from streams.settings import DAY
from ucd_core.nn.pooling import GRAVE

NEAR = 8
"""A newcomer who names nobody joins an attack that was among so many of the last comments."""
SCATTERED = 3
"""One remark each at so many people is one incident, with no target."""


class Sorted(NamedTuple):
    """Where a comment went, and what it did there."""

    incident: Incident
    remark: Remark | None = None
    joined: bool = False  # its author became an aggressor
    worse: bool = False  # it is the first grave one, or the attack has begun anew


def sort(session: Session, entry: Entry, gap: float) -> Sorted:
    """A comment too mild to be a remark counts towards the latest incident."""
    if entry.weight < SLIGHT:
        found = open_incidents(session, entry.ts, gap)
        return Sorted(found[0] if found else _new(session, entry.ts))
    scene = Scene(session, entry, gap)
    incident, attacks, aim = roles.answered(scene), False, None
    if not incident and roles.speaks_up(scene):
        incident = scene.live[0] if scene.live else _untargeted(scene)
    elif not incident:
        attacks, aim = True, roles.aim_of(scene)
        incident = _aimed_at(scene, aim) if aim else _unaimed(scene)
    remark = Remark(
        entry.id_hash, scene.author, entry.ts, entry.weight, entry.grave, incident.key, attacks, aim
    )
    force = scene.force[incident.key][scene.author]
    worse = attacks and _is_worse(remark, attacks_of(session, incident))
    _keep(session, remark)
    incident.last_ts = max(incident.last_ts, entry.ts)
    return Sorted(incident, remark, attacks and force < HOSTILE <= force + remark.weight, worse)


def _aimed_at(scene: Scene, aim: str) -> Incident:
    for incident in scene.open:
        if incident.target == aim:
            return incident
    for incident in scene.live:  # lashing out at a defender is part of the same attack
        lashes = scene.attacks_in(incident, scene.author) and aim in scene.answering[incident.key]
        if lashes and case_of(scene.session, incident).target not in (None, aim):
            return incident
    if scattered := _scattered(scene, aim):
        incident = _untargeted(scene)
        for remark in scattered:
            remark.incident = incident.key
        return incident
    found = next((each for each in scene.open if _may_mean(scene, each, aim)), None)
    incident = found or _new(scene.session, scene.entry.ts)
    incident.target = aim
    return incident


def _may_mean(scene: Scene, incident: Incident, aim: str) -> bool:
    """Whether an incident with no target yet may have been about this person all along."""
    attacks = attacks_of(scene.session, incident)
    if incident.target or any(remark.aim not in (None, aim) for remark in attacks):
        return False
    if aim == scene.session.poster:
        return True
    presumed = case_of(scene.session, incident).target if len(attacks) > 1 else None
    return presumed == aim or (presumed is None and incident in scene.live)


def _scattered(scene: Scene, aim: str) -> list[Remark]:
    """The author's lone remarks at others, if with this one they are too many to tell apart."""
    remarks, live = scene.session.remarks, {each.key: each for each in scene.live}
    sizes = Counter(remark.incident for remark in remarks if remark.attacks)
    lone = [
        remark
        for remark in remarks
        if remark.user_id == scene.author and remark.aim and remark.grave < GRAVE
        if remark.incident in live
        and (sizes[remark.incident] == 1 or not live[remark.incident].target)
    ]
    aims = {remark.aim for remark in lone}
    enough = aim not in aims and len(aims) + 1 >= SCATTERED and scene.entry.grave < GRAVE
    return lone if enough else []


def _unaimed(scene: Scene) -> Incident:
    for incident in scene.live:
        force = scene.force[incident.key]
        if any(user in force or user == incident.target for user in scene.named):
            return incident
    for incident in scene.live:
        if scene.author in scene.force[incident.key]:
            return incident
    if scene.session.poster and scene.session.poster in scene.targets:
        return scene.open[scene.targets.index(scene.session.poster)]
    near = {entry.id_hash for entry in scene.before[-NEAR:]}
    keys = {remark.incident for remark in scene.session.remarks if remark.id_hash in near}
    return next((each for each in scene.live if each.key in keys), None) or _untargeted(scene)


def _untargeted(scene: Scene) -> Incident:
    """There is one, unless the last has paused and the turns showed whom it meant."""
    for incident in scene.open:
        if not incident.target:
            case = None if incident in scene.live else case_of(scene.session, incident)
            if not (case and case.target and case.strength >= 0):
                return incident
            break
    return _new(scene.session, scene.entry.ts)


def _is_worse(remark: Remark, earlier: list[Remark]) -> bool:
    if remark.grave >= GRAVE and all(each.grave < GRAVE for each in earlier):
        return True
    start, ts = len(earlier), remark.ts
    while start and ts - earlier[start - 1].ts <= BOUT:
        start, ts = start - 1, earlier[start - 1].ts
    bout = earlier[start:]
    return start > 0 and strength_of(bout) < 0 <= strength_of([*bout, remark])


def _new(session: Session, ts: float) -> Incident:
    """When there are too many the oldest makes room, with a day's grace for a real attack."""

    def kept_until(incident: Incident) -> float:
        return incident.last_ts + DAY * (strength_of(attacks_of(session, incident)) >= 0)

    key = max((each.key for each in session.incidents), default=0) + 1
    if len(session.incidents) >= MOST_INCIDENTS:
        least = min(session.incidents, key=kept_until)
        session.incidents.remove(least)
        session.remarks = [each for each in session.remarks if each.incident != least.key]
    session.incidents.append(Incident(key, session.episode, ts))
    return session.incidents[-1]


def _keep(session: Session, remark: Remark) -> None:
    """When there are too many, the oldest goes whose author has another in that incident."""
    remarks = session.remarks
    insort(remarks, remark, key=lambda each: each.ts)
    if len(remarks) > MOST_REMARKS:
        shown = {entry.id_hash for entry in session.window}
        counts = Counter((each.incident, each.user_id) for each in remarks)
        old = [each for each in remarks if each.id_hash not in shown]
        remarks.remove(next((r for r in old if counts[r.incident, r.user_id] > 1), old[-1]))


def sort_afresh(session: Session, gap: float) -> Incident:
    """Sort a window that has no remarks yet. Returns the strongest incident."""
    for entry in session.window:
        sort(session, entry, gap)
    return max(
        session.incidents or [_new(session, session.last_ts)],
        key=lambda each: strength_of(attacks_of(session, each)),
    )
