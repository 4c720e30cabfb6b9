"""When a score becomes an alert, and what the alert says."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

from streams.alerts import Alert, Evidence, Status
from streams.detect.alerting.roles import Roles, assign_roles
from streams.detect.scoring import Snapshot
from streams.detect.sessions.window import Session
from streams.settings import Settings
from ucd_core.model import Model
from ucd_core.text import SPECIAL

EVIDENCE, WORDS = 5, 3


@dataclass(frozen=True)
class Policy:
    threshold: float = 0.5
    gap: float = 7 * 86400.0

    @classmethod
    def of(cls, settings: Settings) -> "Policy":
        return cls(settings.threshold, settings.episode_gap)

    @property
    def severe(self) -> float:
        """The score from which an alert is escalated: 0.9 by default."""
        return 1 - (1 - self.threshold) / 5

    def band(self, score: float) -> int:
        return (score >= self.threshold) + (score >= self.severe)

    def next_logit(self, band: int) -> float:
        """The logit that a session in this band has to reach for its next alert."""
        score = (self.threshold, self.severe, 1.0)[band]
        return math.log(score / (1 - score)) if score < 1 else math.inf

    def advance(self, session: Session, snapshot: Snapshot) -> Status | None:
        """Move the session's alert state. Only a delete or an edit can clear an alert."""
        band = self.band(snapshot.score)
        if band > session.band:
            session.band, session.level = band, session.level + 1
            return "raised" if session.level == 1 else "escalated"
        if session.band and not band and snapshot.revised:
            session.band = 0
            return "cleared"
        return None


def alert_id(snapshot: Snapshot, status: Status, level: int) -> str:
    name = f"{snapshot.session.session_id}\0{snapshot.episode:.3f}\0{status}\0{level}"
    return hashlib.sha256(name.encode()).hexdigest()[:24]


def hostile_from(snapshot: Snapshot) -> float:
    """The weight from which a comment counts as part of the attack."""
    return min(0.5, max(snapshot.weights, default=0) / 2)


def roles_of(snapshot: Snapshot) -> Roles:
    floor = hostile_from(snapshot)
    return assign_roles(snapshot.window, snapshot.weights, floor, snapshot.owner, snapshot.posted)


def explain(model: Model, decided: Sequence[tuple[Snapshot, Status, int]]) -> list[Alert]:
    """An alert for each snapshot, status and level."""
    alerts = []
    for snapshot, status, level in decided:
        aggressors, target = Roles([], None) if status == "cleared" else roles_of(snapshot)
        alerts.append(
            Alert(
                alert_id(snapshot, status, level),
                status,
                snapshot.session.session_id,
                snapshot.ts,
                snapshot.count,
                round(snapshot.score, 4),
                model.version,
                aggressors,
                target,
                _evidence(snapshot, aggressors),
            )
        )
    if evidence := [item for alert in alerts for item in alert.evidence]:
        for item, words in zip(
            evidence, model.weigh_words([e.text for e in evidence]), strict=True
        ):
            item.words = weightiest(words)
    return alerts


def weightiest(words: list[tuple[str, float]]) -> list[str]:
    """Weights are rounded, so that the order does not turn on how a batch was summed."""
    ranked = sorted(
        (pair for pair in words if pair[0] not in SPECIAL), key=lambda p: -round(p[1], 2)
    )
    return list(dict.fromkeys(word for word, weight in ranked if weight >= ranked[0][1] / 5))[
        :WORDS
    ]


def _evidence(snapshot: Snapshot, aggressors: list[str]) -> list[Evidence]:
    floor = hostile_from(snapshot) / 2
    found = [
        Evidence(entry.comment_id, entry.user_id, entry.text, round(weight, 3), [])
        for entry, weight in zip(snapshot.window, snapshot.weights, strict=True)
        if weight >= floor and entry.user_id in aggressors
    ]
    return sorted(found, key=lambda item: -round(item.weight, 2))[:EVIDENCE]
