"""When a score becomes an alert."""

import math
from dataclasses import dataclass

from streams.alerts import Status
from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.window import Session
from streams.settings import DAY, Settings


@dataclass(frozen=True)
class Policy:
    """The score that raises an alert, and the seconds of silence that end an episode."""

    threshold: float = 0.5
    gap: float = 7 * DAY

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
