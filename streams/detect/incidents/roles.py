"""Whether a hostile comment attacks somebody, and whom.

Whoever strikes first is an aggressor. Striking back, for oneself or for somebody else, is not, and
nor is quoting. To name a victim as an aggressor is the worst mistake, so doubt counts as an answer.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from streams.detect.incidents.quotes import quotes
from streams.detect.incidents.scene import BOUT, Scene
from streams.detect.sessions.names import is_person
from streams.detect.sessions.remarks import HOSTILE, SLIGHT, Incident
from streams.detect.sessions.window import Entry
from ucd_core.cues import Cue
from ucd_core.text.persons import THIRD_PERSON

CLEAR_MAJORITY = 0.6
DEFENDING = 0.35
FAINTLY_ADDRESSED = 0.15
"""Stands in for the `aimed` cue, in a model of format 1."""


def is_addressed(entry: Entry) -> bool:
    """It speaks to its reader, or is a bare attack on a person that names no third one."""
    if entry.addressed > 0.5:
        return True
    aimed = entry.cue(Cue.AIMED)
    bare = aimed > 0.5 if aimed else entry.addressed > FAINTLY_ADDRESSED
    return bare and not THIRD_PERSON.search(entry.text)


def answered(scene: Scene) -> Incident | None:
    """The attack that the comment strikes back at."""
    for incident in scene.open:
        force, live = scene.force[incident.key], incident in scene.live
        if force.total() < HOSTILE or scene.attacks_in(incident, scene.author):
            continue
        at_them = [user for user in scene.named if user in force]
        if scene.author == incident.target:
            if live or at_them or not scene.named:
                return incident
        elif live and not scene.is_attacking(scene.author) and _takes_a_side(scene, incident):
            return incident
    return None


def _takes_a_side(scene: Scene, incident: Incident) -> bool:
    """A mention says whom a comment speaks to more surely than a reply does."""
    spoken_to = scene.named[-len(scene.entry.mentions) :][:1]
    if not all(user in scene.force[incident.key] for user in spoken_to):
        return False
    if scene.author in scene.answering[incident.key] or (scene.named and is_addressed(scene.entry)):
        return True
    remarks = scene.session.remarks
    unaimed = {r.id_hash for r in remarks if r.incident == incident.key and r.attacks and not r.aim}
    return scene.author in _spoke_before(scene.before, unaimed)


def speaks_up(scene: Scene) -> bool:
    """Whether its author defends somebody, quotes abuse, or has asked for it to stop."""
    entry = scene.entry
    if scene.is_attacking(scene.author):
        return False
    if entry.defends > DEFENDING or quotes(entry, scene.before):
        return True
    under_way = False
    for each in scene.before:
        if entry.ts - each.ts > BOUT:
            continue
        if each.user_id != scene.author:
            under_way = under_way or each.weight >= SLIGHT
        elif (under_way and each.defends > DEFENDING) or (
            each.weight < HOSTILE and each.cue(Cue.OBJECTS) > 0.5
        ):
            return True
    return False


def aim_of(scene: Scene) -> str | None:
    """Whom an attack names, or else its author's last target, or else the author of the post."""
    entry, session = scene.entry, scene.session
    if scene.named:
        others = [user for user in scene.named if not scene.is_attacking(user)]
        aim = others[0] if others and (entry.mentions or is_addressed(entry)) else None
    elif not is_addressed(entry):
        aim = None  # about a third person, who may not be here at all
    else:
        own = (r for r in reversed(session.remarks) if r.user_id == scene.author and r.attacks)
        last = next((r.aim for r in own if entry.ts - r.ts <= BOUT and r.aim), None)
        lost = entry.reply_to is not None and session.find(entry.reply_to) is None
        aim = None if lost else last or session.poster
    return aim if is_person(aim) and aim != scene.author else None


def presumed_target(
    view: Sequence[Entry], attacks: Collection[int], poster: str | None
) -> str | None:
    """Whom attacks that name nobody seem to mean, from the order of turns."""
    places = [at for at, entry in enumerate(view) if entry.id_hash in attacks]
    attackers = {view[at].user_id for at in places}
    addressed = sum(is_addressed(view[at]) and view[at].reply_to is None for at in places)
    if not places or 3 * addressed < len(places) or (poster and poster not in attackers):
        return None
    turns = _spoke_before(view, attacks)
    before = {entry.user_id for entry in view[: places[0]]} - {view[places[0]].user_id}
    others = before or {entry.user_id for entry in view} - attackers
    user, taken = max(turns.items(), key=lambda pair: pair[1], default=(None, 0))
    if taken < max(2, CLEAR_MAJORITY * turns.total()):
        user = others.pop() if len(others) == 1 and (before or len(attackers) == 1) else None
    return user if is_person(user) and user not in attackers else None


def _spoke_before(window: Sequence[Entry], attacks: Collection[int]) -> Counter[str]:
    """How often each person had the turn just before one of the attacks."""
    return Counter(
        earlier.user_id
        for earlier, entry in pairwise(window)
        if entry.id_hash in attacks
        and earlier.id_hash not in attacks
        and earlier.user_id != entry.user_id
    )
