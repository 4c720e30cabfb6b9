"""All that the report knows of each incident and campaign."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from streams.alerts import MOST_NAMED, Alert, Reason, Status
from streams.detect.alerting.evidence import worst_first
from streams.detect.alerting.policy import Policy
from streams.detect.sessions.names import as_spelled_by
from streams.detect.sessions.remarks import SLIGHT
from streams.report.comments import UNDATED, Key, Line

MOST_COMMENTS, MOST_SCORES = 200, 60

Stance = Literal["attacks", "defends", "answers"]


class Sent(NamedTuple):
    """An alert, less what its record holds anyway."""

    alert_id: str
    status: Status
    ts: float
    score: float
    reason: Reason | None


@dataclass(slots=True)
class History:
    """The times and scores of an incident or a campaign, thinned when they are many."""

    points: list[tuple[float, float]] = field(default_factory=list)
    count: int = 0
    peak: float = 0.0

    def add(self, ts: float, score: float) -> None:
        self.points.append((ts, round(score, 3)))
        self.count, self.peak = self.count + 1, max(self.peak, score)
        if len(self.points) > MOST_SCORES:
            del self.points[1:-1:2]


@dataclass(slots=True, eq=False)
class Record:
    """One incident or campaign."""

    kind: Literal["thread", "campaign"]
    threshold: float = 0.0
    sent: list[Sent] = field(default_factory=list)
    session_id: str = ""  # of its latest alert
    sessions: list[str] = field(default_factory=list)
    community: str | None = None
    meta: dict[str, str] | None = None
    categories: list[str] = field(default_factory=list)
    target: str | None = None
    aggressors: list[str] = field(default_factory=list)
    history: History = field(default_factory=History)
    lines: dict[Key, Line] = field(default_factory=dict)
    count: int = 0  # the episode's comments, or a campaign's hostile ones
    counted_at: float = UNDATED

    @property
    def level(self) -> Literal["severe", "raised", "cleared"]:
        if self.sent[-1].status == "cleared":
            return "cleared"
        return "severe" if self.history.peak >= Policy(self.threshold).severe else "raised"

    @property
    def total(self) -> int:
        """Its comments, with the deleted ones whose places are shown."""
        times = (line.uncounted_at for line in self.lines.values())
        deleted = sum(ts is not None and ts <= self.counted_at for ts in times)
        return max(self.count + deleted, len(self.lines))

    def hear(self, alert: Alert) -> None:
        self.sent.append(Sent(alert.alert_id, alert.status, alert.ts, alert.score, alert.reason))
        self.threshold, self.community = alert.threshold or self.threshold, alert.community
        self.session_id = alert.session_id
        if alert.ts >= self.counted_at:
            self.count, self.counted_at = alert.comment_count, alert.ts
        if alert.status == "cleared":
            return
        self.sessions, self.meta = alert.sessions or [alert.session_id], alert.meta
        self.target, self.aggressors = alert.target_user_id, alert.aggressors
        self.categories = worst_first([*self.categories, *alert.categories])
        for item in alert.evidence:
            key = item.session_id or alert.session_id, item.comment_id
            bare = Line(item.user_id, UNDATED, alert.ts, item.text, item.weight)
            self.lines.setdefault(key, bare).is_evidence = True

    def name(self, aggressors: Iterable[str]) -> None:
        """Add those who have joined since its latest alert."""
        named = dict.fromkeys([*self.aggressors, *aggressors])
        self.aggressors = [user for user in named if user != self.target][:MOST_NAMED]

    def respell(self) -> None:
        """Give each mention the spelling of the person whom it means."""
        known = {line.user_id for line in self.lines.values()} | {self.target or ""}
        for line in self.lines.values():
            line.mentions = tuple(as_spelled_by(known, name) for name in line.mentions)

    def stance(self, line: Line) -> Stance | None:
        hostile = line.weight >= SLIGHT
        if line.user_id == self.target:
            return "answers" if hostile else None
        if line.attacks or line.user_id in self.aggressors:
            return "attacks" if hostile else None
        return "defends" if line.defends else "answers" if line.attacks is False else None

    def foremost(self, most: int) -> dict[Key, Line]:
        """The evidence, then attacks and defences, then the talk nearest to any of those."""
        if len(self.lines) <= most:
            return self.lines
        times = sorted(line.ts for line in self.lines.values() if line.is_telling)

        def rank(key: Key) -> tuple[bool, bool, float, float]:
            line = self.lines[key]
            at = bisect(times, line.ts)
            away = (abs(ts - line.ts) for ts in times[max(at - 1, 0) : at + 1])
            nearness = 0 if line.is_telling else min(away, default=0)
            return not line.is_evidence, not line.is_telling, nearness, -line.weight

        kept = set(sorted(self.lines, key=rank)[:most])
        return {key: line for key, line in self.lines.items() if key in kept}


class Records:
    """By `incident_id`, and by the sessions that they hold comments of."""

    def __init__(self) -> None:
        self.by_id: dict[str, Record] = {}
        self.in_session: dict[str, set[Record]] = defaultdict(set)

    def settle(self, record: Record) -> None:
        """Call once a batch has added comments to a record."""
        record.lines = record.foremost(MOST_COMMENTS)
        for session_id, _ in record.lines:
            self.in_session[session_id].add(record)

    def finish(self) -> list[Record]:
        """At the end of the scan. Standing ones come first, by their highest score."""
        for record in self.by_id.values():
            record.respell()
        return sorted(
            self.by_id.values(), key=lambda each: (each.level == "cleared", -each.history.peak)
        )
