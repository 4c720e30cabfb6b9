"""Who is doing it to whom."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from streams.detect.sessions.snapshot import named_by
from streams.detect.sessions.window import Entry

CLEAR_MAJORITY = 0.6
THIRD_PERSON = {False: 0.15, True: 0.5}
"""By whether the reader read it: an attack with a lower `addressed` cue is about somebody else."""


class Roles(NamedTuple):
    """The people whom an alert names."""

    aggressors: list[str]  # most hostile first
    target: str | None


def assign_roles(
    window: Sequence[Entry], weights: Sequence[float], floor: float, owner: str | None, posted: bool
) -> Roles:
    """Whoever strikes first is an aggressor. Striking back, or for somebody else, is not.

    A comment is hostile if its weight reaches `floor`. `posted` says that the owner is known from a
    post, and is not only the first to speak.
    """
    hostile = [at for at, weight in enumerate(weights) if weight >= floor]
    authors = {entry.id_hash: entry.user_id for entry in window}
    presumed = _presumed_target(window, hostile, owner, posted)
    force: Counter[str] = Counter()
    votes: Counter[str | None] = Counter()
    attacked: set[str | None] = set()
    defenders: set[str] = set()
    for at, entry in enumerate(window):
        author = entry.user_id
        if entry.defends > 0.5 and force and author not in force:
            defenders.add(author)
        if weights[at] < floor or author in defenders:
            continue
        named = named_by(entry, authors)
        if author not in force:
            strikes_back = (
                entry.addressed > 0.5 and bool(named) and all(user in force for user in named)
            )
            if author in attacked or strikes_back:
                defenders.add(author)
                continue
        force[author] += weights[at]  # type: ignore[assignment]
        victims = [user for user in named if user not in force and user not in defenders - attacked]
        if entry.addressed > THIRD_PERSON[entry.read] or entry.mentions:
            aim = victims[0] if victims else None if entry.reply_to and not named else presumed
        else:
            aim = None  # about a third person, who may not be here at all
        attacked.add(aim)
        votes[aim] += 1
    target, count = max(
        votes.items(), key=lambda vote: (vote[0] is not None, vote[1]), default=(None, 0)
    )
    rivals = sum(n for user, n in votes.items() if user is not None)
    clear = count >= CLEAR_MAJORITY * rivals and 3 * count >= votes.total() and target not in force
    return Roles([user for user, _ in force.most_common()], target if clear else None)


def _presumed_target(
    window: Sequence[Entry], hostile: list[int], owner: str | None, posted: bool
) -> str | None:
    """Whom an attack means when it names nobody."""
    if not hostile:
        return None
    first = window[hostile[0]].user_id
    attackers = {window[at].user_id for at in hostile}
    answered: Counter[str] = Counter()
    for at in hostile:
        if (
            at
            and at - 1 not in hostile
            and window[at - 1].user_id not in (window[at].user_id, first)
        ):
            answered[window[at - 1].user_id] += 1
    if posted and owner != first:
        turns = answered.most_common(1)
        persistent = turns and turns[0][1] >= 3 and turns[0][1] >= CLEAR_MAJORITY * len(hostile)
        return turns[0][0] if persistent else owner
    for user, turns_taken in answered.most_common(1):
        if turns_taken >= 2 and turns_taken >= CLEAR_MAJORITY * answered.total():
            return user
    before = {entry.user_id for entry in window[: hostile[0]]} - {first}
    others = before or {entry.user_id for entry in window} - attackers
    return others.pop() if len(others) == 1 and (before or len(attackers) == 1) else None
