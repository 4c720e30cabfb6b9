"""What was going on in a session when a comment came."""

from collections import Counter, defaultdict

from streams.detect.sessions.names import as_spelled_by, named_by
from streams.detect.sessions.remarks import HOSTILE, Incident
from streams.detect.sessions.window import Entry, Session

BOUT = 12 * 3600.0
"""An attack with no remark for this long has paused."""


class Scene:
    """Incidents are listed latest first. An `open` one can go on, and a `live` one is going on."""

    def __init__(self, session: Session, entry: Entry, gap: float) -> None:
        self.session, self.entry, self.author = session, entry, entry.user_id
        window = session.window
        self.before = window[: window.index(entry)] if window[-1] is not entry else window[:-1]
        self.open = open_incidents(session, entry.ts, gap)
        self.live = [each for each in self.open if entry.ts - each.last_ts <= BOUT]
        self.force: dict[int, Counter[str]] = defaultdict(Counter)  # by incident, then attacker
        self.answering: dict[int, set[str]] = defaultdict(set)
        for remark in session.remarks:
            if remark.attacks:
                self.force[remark.incident][remark.user_id] += remark.weight  # type: ignore[assignment]
            else:
                self.answering[remark.incident].add(remark.user_id)
        self.named: list[str] = []
        if entry.reply_to is not None or entry.mentions:
            authors = {each.id_hash: each.user_id for each in window}
            known = {*authors.values(), *filter(None, (session.poster, *self.targets))}
            spelled = (as_spelled_by(known, name) for name in named_by(entry, authors))
            self.named = [user for user in spelled if user != self.author]

    @property
    def targets(self) -> list[str | None]:
        return [incident.target for incident in self.open]

    def attacks_in(self, incident: Incident, user: str) -> bool:
        return self.force[incident.key][user] >= HOSTILE

    def is_attacking(self, user: str) -> bool:
        return any(self.attacks_in(incident, user) for incident in self.live)


def open_incidents(session: Session, ts: float, gap: float) -> list[Incident]:
    recent = (each for each in reversed(session.incidents) if ts - each.last_ts < gap)
    return sorted(recent, key=lambda each: -each.last_ts)
