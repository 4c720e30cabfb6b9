"""The people table: it applies notices to each target's account, and lets old rows go."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from streams.alerts import Alert
from streams.detect.erasure import Erasures
from streams.detect.people.campaigns import Judge
from streams.detect.people.notices import Notice, Pardon, Retraction, Sighting
from streams.detect.people.person import FORMAT, Person, Row
from streams.detect.people.rules import MONTH, Seen
from streams.detect.sessions.window import id_hash

Decided = tuple[str, Alert]
"""An alert, with the target that it is keyed by."""


class Arrival(NamedTuple):
    """When notices came."""

    ceiling: float = math.inf  # the latest time that can be true
    heard: float = 0  # by any clock of the caller's that does not run backwards


class _Oldest(NamedTuple):
    """Of one person's rows, so that a sweep need not load those with nothing due."""

    text: float
    dated: float
    heard: float


class People:
    """`loaded` holds each person who has been touched. A caller that stores them may empty it, and
    then hands them back through `stored`."""

    def __init__(self, stored: Callable[[str], Person | None] = lambda _: None) -> None:
        self.loaded: dict[str, Person] = {}
        self._stored = stored
        self._oldest: dict[str, _Oldest] = {}
        self._targets: dict[int, set[str]] = {}  # of the sightings in a session, by its `id_hash`

    def __len__(self) -> int:
        return len(self._oldest)

    def learn_of(self, people: Iterable[Person]) -> None:
        """Call at the start, with all who are stored."""
        for person in people:
            self._index(person, set())

    def apply(self, notices: Iterable[Notice], judge: Judge, arrival: Arrival) -> list[Decided]:
        decided, before = [], dict[str, set[str]]()
        for notice in notices:
            known = self._targets.get(id_hash(notice.session_id), ())
            for target in [notice.target] if notice.target else sorted(known):
                person = self._load(target)
                if target not in before:
                    before[target] = _sessions_of(person)
                if isinstance(notice, Sighting):  # a retraction in this batch has to find it
                    before[target].add(notice.session_id)
                    self._targets.setdefault(id_hash(notice.session_id), set()).add(target)
                if alert := self._apply(person, notice, judge, arrival):
                    decided.append((target, alert))
        for target, sessions in before.items():
            self._index(self.loaded[target], sessions)
        return decided

    def sweep(self, now: float, gap: float, heard_by: float) -> None:
        """Drop text that is `gap` behind the stream's time `now`. Drop a row that is a month behind
        it too, if it came no later than `heard_by`: a lagging partition may still need it."""
        texts, rows = now - gap, now - max(gap, MONTH)
        for target, oldest in list(self._oldest.items()):
            if oldest.text < texts or (oldest.dated < rows and oldest.heard <= heard_by):
                person = self._load(target)
                before = _sessions_of(person)
                person.rows = [r for r in person.rows if r.dated >= rows or r.heard > heard_by]
                for row, sighting in person.sightings():
                    sighting.text = "" if row.dated < texts else sighting.text
                self._index(person, before)

    def erase(self, erasures: Erasures, judge: Judge) -> list[Decided]:
        decided = []
        for target in list(self._oldest):
            person = self.loaded.get(target) or self._stored(target) or Person(FORMAT, target)
            before, size = _sessions_of(person), _size_of(person)
            ts = max((row.dated for row in person.rows), default=0)
            ended = judge.after_erasure_of(person, ts) if person.is_erased(erasures) else None
            cleared = judge.after_loss(person, person.forget(erasures), ts, "erased")
            decided += [(target, alert) for alert in (ended, cleared) if alert]
            if size != _size_of(person):
                self.loaded[target] = person
                self._index(person, before)
        return decided

    def _load(self, target: str) -> Person:
        if (person := self.loaded.get(target)) is None:
            stored = self._stored(target) if target in self._oldest else None
            person = self.loaded[target] = stored or Person(FORMAT, target)
        return person

    def _apply(
        self, person: Person, notice: Notice, judge: Judge, arrival: Arrival
    ) -> Alert | None:
        if isinstance(notice, Pardon):
            judge.after_pardon(person, _pardon(person, notice), notice)
            return None
        if isinstance(notice, Retraction):
            lost = [pair for pair in person.sightings(True) if _takes_back(notice, pair[1])]
            for row, sighting in lost:
                sighting.text, row.removed = "", notice.removed
            return judge.after_loss(person, lost, notice.ts, "deleted") if notice.removed else None
        if person.knows(notice):
            return None
        kept = msgspec.structs.replace(notice, target="")
        person.add(Row(kept, min(notice.ts, arrival.ceiling), arrival.heard))
        return judge.after_sighting(person, kept) if isinstance(kept, Sighting) else None

    def _index(self, person: Person, before: set[str]) -> None:
        """`before` is where the person had sightings when they were last indexed."""
        target, sessions = person.user_id, _sessions_of(person)
        for key in map(id_hash, sessions - before):
            self._targets.setdefault(key, set()).add(target)
        for key in map(id_hash, before - sessions):
            self._targets[key].discard(target)
            if not self._targets[key]:
                del self._targets[key]
        if person.rows:
            self._oldest[target] = _Oldest(
                min((row.dated for row, each in person.sightings() if each.text), default=math.inf),
                min(row.dated for row in person.rows),
                min(row.heard for row in person.rows),
            )
        else:
            self._oldest.pop(target, None)
            self.loaded[target] = Person(FORMAT, target)


def _sessions_of(person: Person) -> set[str]:
    return {row.notice.session_id for row in person.rows if isinstance(row.notice, Sighting)}


def _size_of(person: Person) -> tuple[int, int]:
    return len(person.rows), len(person.campaign.force) if person.campaign else -1


def _pardon(person: Person, pardon: Pardon) -> Seen:
    """Returns the sightings that it takes out. Their text is not needed any more."""
    found = []
    for row, each in person.sightings(True):
        theirs = each.session_id == pardon.session_id and each.user_id in pardon.people
        if not pardon.granted and row.pardoned_by == pardon.incident_id:
            row.pardoned_by = None
        elif pardon.granted and theirs and not row.pardoned_by and pardon.grave >= each.grave:
            row.pardoned_by, each.text = pardon.incident_id, ""
            found.append((row, each))
    return found


def _takes_back(retraction: Retraction, sighting: Sighting) -> bool:
    if retraction.session_id != sighting.session_id:
        return False
    if retraction.comment_id is None:
        return sighting.ts <= retraction.ts
    return retraction.comment_id == sighting.comment_id
