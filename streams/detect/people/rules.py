"""What counts as a campaign: one account that keeps returning, threats in several threads, or a
crowd well beyond what its target usually gets.

Each rule gives a ratio, and 1 is the default alert threshold. The rules look at the time of each
sighting, and not at the order in which they came.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streams.detect.graph.follows import Graph
from streams.detect.people.notices import AUDIENCE, WELL_KNOWN, Audience, Sighting
from streams.detect.people.person import Person, Row
from streams.detect.sessions.names import is_person
from streams.settings import DAY
from ucd_core.nn.pooling import SLOPE

MONTH = 30 * DAY
RETURNS, RETURN_SESSIONS = 2.2, 3
"""One account's heaviest remark in each session adds up to this, over at least so many."""
THREATS = 1.9
"""Just under the number of sessions with a grave comment."""
CROWD = {DAY: 2.2, MONTH: 7.0}
TIMES = 1.5
"""Within each span, attackers' heaviest remarks add up to so much, on top of so many times what is
expected and its standard deviation."""
PRIOR_SHARE, PRIOR_COMMENTS, MOST_SHARE = (0.005, 0.05), 200, 0.1
"""The hostile share that is expected for an unknown and for a well-known person, how much that
guess weighs against their history, and the most that any history makes usual."""
FAME = {"followers": (WELL_KNOWN / 2, 5 * WELL_KNOWN), "post": (20, 50), "all": (150, 600)}
"""From unknown to well known: by followers, by comments on their busiest post, and by all."""
FRIEND, BRIGADE, MOST_COMPARED = 0.5, 1.5, 50
"""What a remark weighs from a mutual friend, and from one of a group that follows its own members
and not the target."""

Seen = list[tuple[Row, Sighting]]


class Finding(NamedTuple):
    """How far one rule is met, and by which sightings."""

    ratio: float
    seen: Seen

    @property
    def logit(self) -> float:
        return SLOPE * math.log(self.ratio + 1e-3)

    @property
    def community(self) -> str | None:
        names = {each.community for _, each in self.seen}
        return names.pop() if len(names) == 1 else None


def findings(person: Person, graph: Graph, ts: float) -> list[Finding]:
    """Over the spans that hold `ts`. Those that end later matter for a sighting that came late."""
    sightings = person.sightings()
    found = _findings(person, sightings, graph, ts) if _spans_sessions(sightings) else ()
    return [each for each in found if _spans_sessions(each.seen)]


def _spans_sessions(seen: Seen) -> bool:
    """However low the threshold is set, one session is no campaign."""
    return any(each.session_id != seen[0][1].session_id for _, each in seen)


def _findings(person: Person, sightings: Seen, graph: Graph, ts: float) -> Iterator[Finding]:
    weights = _closeness(person.user_id, sightings, graph)
    for span, needed in CROWD.items():
        later = [each.ts for _, each in sightings if ts < each.ts < ts + span]
        for end in [ts, *([min(ts + span / 2, max(later)), max(later)] if later else [])]:
            seen = [pair for pair in sightings if end - span < pair[1].ts <= end]
            expected = _expected(person, graph, end - span, end, span)
            yield _crowd(seen, weights, needed + TIMES * expected + expected**0.5)
            if span == MONTH:
                yield from _returning(seen, weights)
                grave = [pair for pair in seen if pair[1].grave]
                yield Finding(len({each.session_id for _, each in grave}) / THREATS, grave)


def _closeness(target: str, sightings: Seen, graph: Graph) -> dict[str, float]:
    """For those whose remarks do not weigh as a stranger's."""
    users = list(dict.fromkeys(each.user_id for _, each in reversed(sightings)))
    followers = {user for user in users if graph.follows(user, target)}
    outsiders = [user for user in users if user not in followers][:MOST_COMPARED]
    friends = (user for user in followers if graph.follows(target, user))
    return dict.fromkeys(friends, FRIEND) | dict.fromkeys(graph.linked(outsiders), BRIGADE)


def _weight(sighting: Sighting, factor: float) -> float:
    return sighting.weight * (max(factor, 1) if sighting.grave else factor)


def _returning(seen: Seen, weights: dict[str, float]) -> Iterator[Finding]:
    by_user: dict[str, Seen] = defaultdict(list)
    for pair in seen:
        by_user[pair[1].user_id].append(pair)
    for user, theirs in by_user.items():
        if len(theirs) >= RETURN_SESSIONS and is_person(user):
            heaviest: dict[str, float] = defaultdict(float)
            for _, each in theirs:
                weight = _weight(each, min(weights.get(user, 1), 1))
                heaviest[each.session_id] = max(heaviest[each.session_id], weight)
            if len(heaviest) >= RETURN_SESSIONS:
                yield Finding(sum(heaviest.values()) / RETURNS, theirs)


def _crowd(seen: Seen, weights: dict[str, float], needed: float) -> Finding:
    """A pile-on in one thread is an incident, so no session may be most of a campaign."""
    seen = [pair for pair in seen if not pair[0].past]
    heaviest: dict[object, tuple[float, str]] = {}
    for _, each in seen:
        who = each.user_id if is_person(each.user_id) else (each.user_id, each.session_id)
        remark = _weight(each, weights.get(each.user_id, 1)), each.session_id
        heaviest[who] = max(heaviest.get(who, remark), remark)
    sessions: dict[str, float] = defaultdict(float)
    for weight, session in heaviest.values():
        sessions[session] += weight
    total = sum(sessions.values())
    return Finding(min(total, 2.5 * (total - max(sessions.values(), default=0))) / needed, seen)


def _expected(person: Person, graph: Graph, start: float, end: float, span: float) -> float:
    """The hostile weight that the comments between these times would usually bring."""
    rows = [row.notice for row in person.rows if not (row.removed or row.past or row.pardoned_by)]
    audience = [each for each in rows if isinstance(each, Audience)]
    comments = AUDIENCE * sum(start < each.ts <= end for each in audience)
    if span == MONTH:  # nothing older is kept, and only the cap tells lasting abuse from fame
        return comments * MOST_SHARE
    sizes = {
        "followers": graph.followers(person.user_id),
        "post": AUDIENCE * max(Counter(each.session_id for each in audience).values(), default=0),
        "all": AUDIENCE * len(audience) + person.past_audience,
    }
    prior = max(float(np.interp(size, FAME[by], PRIOR_SHARE)) for by, size in sizes.items())
    hostile = sum(each.weight for each in rows if isinstance(each, Sighting) and each.ts <= start)
    before = AUDIENCE * sum(each.ts <= start for each in audience) + person.past_audience
    usual = (prior * PRIOR_COMMENTS + hostile + person.past_weight) / (PRIOR_COMMENTS + before)
    return comments * min(usual, MOST_SHARE)
