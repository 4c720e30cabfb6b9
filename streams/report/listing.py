"""What the page needs at once, to list and to search: a row for each record, and the people."""

from collections.abc import Sequence
from heapq import nlargest

from streams.alerts import MOST_NAMED
from streams.detect.people.notices import Sighting
from streams.detect.sessions.names import is_person
from streams.report.authors import MOST_AUTHORS
from streams.report.comments import Line
from streams.report.gather import Gatherer
from streams.report.records import Record
from streams.report.threads import LONGEST_IN_BRIEF, Shown, show

MOST_STRAYS = 10_000


class Numbers(dict[str, int]):
    """Gives each name its place in a list, as it is first looked up."""

    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]


class Listing:
    """`strays` are the latest hostile comments that have a target, and are in no record."""

    def __init__(self, gathered: Gatherer, records: Sequence[Record]) -> None:
        self._gathered = gathered
        self._people, self._communities = Numbers(), Numbers()
        self._rows = list(map(self._row, records))
        strays = self._strays(records)
        latest = nlargest(MOST_STRAYS, strays, key=lambda pair: pair[1].ts)
        self.strays = [self._stray(*pair) for pair in reversed(latest)]
        self._stray_count = len(strays)

    def summary(self) -> dict[str, object]:
        gathered, alerted = self._gathered, self._gathered.incidents.in_session
        unshown = [(name, found) for name in alerted if (found := self._unshown(name))]
        return {
            "rows": self._rows,
            "people": list(self._people),
            "communities": gathered.thresholds.of(self._communities),
            "unshown": unshown,
            "crowded": len(gathered.authors.crowded & alerted.keys()),
            "mostNamed": MOST_NAMED,
            "mostAuthors": MOST_AUTHORS,
            "strays": {"count": self._stray_count, "kept": len(self.strays)},
        }

    def _row(self, record: Record) -> tuple[object, ...]:
        """In the order that script/data.js reads."""
        number, lines = self._people.__getitem__, record.lines.values()
        defenders = {e.user_id for e in lines if record.stance(e) == "defends"}
        others = _people_in(record) - defenders - {record.target, *record.aggressors}
        return (
            [each.alert_id for each in record.sent],
            record.kind,
            record.level,
            round(record.history.peak, 4),
            record.sent[0].ts,
            record.total,
            record.sessions,
            None if record.sessions == [record.session_id] else record.session_id,
            None if record.community is None else self._communities[record.community],
            record.categories,
            None if record.target is None else number(record.target),
            list(map(number, record.aggressors)),
            list(map(number, sorted(defenders))),
            list(map(number, sorted(others))),
        )

    def _unshown(self, session_id: str) -> list[int]:
        """Those who wrote in a session, and are in none of its incidents' comments."""
        records = self._gathered.incidents.in_session[session_id].values()
        shown = {line.user_id for record in records for line in record.lines.values()}
        authors = self._gathered.authors.of.get(session_id, ())
        return [self._people[user] for user in authors if user not in shown]

    def _strays(self, records: Sequence[Record]) -> list[tuple[str, Sighting]]:
        held = {key for each in records for key, line in each.lines.items() if line.is_telling}
        return [
            (person.user_id, each)
            for person in self._gathered.pipeline.people.loaded.values()
            for _, each in person.sightings()
            if (each.session_id, each.comment_id) not in held
        ]

    def _stray(self, target: str, sighting: Sighting) -> Shown:
        for user in target, sighting.user_id:
            self._people.setdefault(user, len(self._people))
        shown = show(Line.sighted(sighting), {}, LONGEST_IN_BRIEF)
        shown.session, shown.stance, shown.aim = sighting.session_id, "attacks", target
        return shown


def _people_in(record: Record) -> set[str]:
    """Its comments' authors, and those whom they reply to or mention."""
    authors = {line.user_id for line in record.lines.values()}
    named = {user for e in record.lines.values() for user in (e.replies_to, *e.mentions) if user}
    return authors | set(filter(is_person, named))
