"""Every incident of a scan at its highest score, whether or not it alerted, with its verdict."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from streams.detect.alerting.policy import incident_id, score_of
from streams.detect.sessions.remarks import Incident
from streams.detect.sessions.snapshot import Snapshot
from streams.verdicts import Verdict, standing
from ucd_core.arrays import Floats


@dataclass(slots=True)
class Peak:
    """One incident. It would alert at each of the thresholds in `alerts_at`."""

    session_id: str
    community: str | None
    score: float = 0.0
    alerts_at: frozenset[float] = frozenset()
    traits: Floats | None = None
    bullying: bool | None = None


class Peaks:
    """Listens to a scan. It keeps traits only for the sessions in `judged`."""

    def __init__(self, thresholds: Iterable[float] = (), judged: Container[str] = ()) -> None:
        self.thresholds = sorted(thresholds) or [math.inf]
        self.incidents: dict[Incident, Peak] = {}
        self._judged = judged
        self._highest: dict[tuple[str, float], float] = defaultdict(float)  # in each episode

    def __call__(self, snapshots: Sequence[Snapshot]) -> None:
        for each in snapshots:
            name = each.session.session_id
            if each.incident and (each.score >= self.thresholds[0] or name in self._judged):
                peak = self.incidents.setdefault(each.incident, Peak(name, each.community))
                if each.score > peak.score and name in self._judged:
                    peak.traits = None if each.traits is None else each.traits.copy()
                peak.score, peak.community = max(peak.score, each.score), each.community
                if each.wanted:
                    peak.alerts_at |= self._raising(each, (name, each.incident.episode))

    def _raising(self, snapshot: Snapshot, episode: tuple[str, float]) -> set[float]:
        """Where its episode has alerted already, an incident has to stand by itself."""
        score, alone, before = snapshot.score, score_of(snapshot.strength), self._highest[episode]
        self._highest[episode] = max(before, score)
        return {at for at in self.thresholds if at <= score and (at > before or at <= alone)}

    def mark(self, verdicts: Iterable[Verdict]) -> None:
        """Another model or threshold may have given an incident another id, or none. So a session's
        only verdict, if its id is unknown, is taken to be about that session's highest incident."""
        by_id = {incident_id(each.standing): peak for each, peak in self.incidents.items()}
        ranked = sorted(self.incidents.values(), key=lambda peak: peak.score)
        highest, latest = {peak.session_id: peak for peak in ranked}, standing(verdicts)
        counts = Counter(verdict.session_id for verdict in latest)
        for each in latest:
            guess = highest.get(each.session_id) if counts[each.session_id] == 1 else None
            if peak := by_id.get(each.incident_id, guess):
                peak.bullying = each.bullying
