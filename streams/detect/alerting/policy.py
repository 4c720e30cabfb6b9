"""When a score becomes an alert."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from streams.alerts import Status
from streams.detect.scoring.house_rules import HouseRules
from streams.detect.sessions.remarks import Standing
from streams.settings import DAY, Community, Settings

MOST_ALERTS = 10
"""About one incident or campaign. The last is kept for its clearing."""
SEVERE = 2
"""The highest band."""
ANY_OTHER = "*"
"""The name of the rules for a session whose community has none, or that has no community."""


@dataclass(frozen=True)
class Policy:
    """The score that raises an alert, and the seconds of silence that end an episode."""

    threshold: float = 0.5
    gap: float = 7 * DAY
    communities: Mapping[str, Community] = field(default_factory=dict)
    verdicts_last: float = 90 * DAY
    rules: HouseRules = HouseRules(Community())  # noqa: RUF009  # it never changes

    @classmethod
    def of(cls, settings: Settings) -> "Policy":
        return cls(
            settings.threshold,
            settings.episode_gap,
            settings.communities,
            settings.verdict_retention,
        )

    def within(self, community: str | None) -> "Policy":
        """With that community's threshold and rules."""
        name = community if community and community in self.communities else ANY_OTHER
        if name not in self._within:
            own = self.communities.get(name, Community())
            threshold, rules = own.threshold or self.threshold, HouseRules(own)
            self._within[name] = replace(self, threshold=threshold, communities={}, rules=rules)
        return self._within[name]

    @cached_property
    def _within(self) -> dict[str, "Policy"]:
        return {}

    @property
    def severe(self) -> float:
        """The score from which an alert is escalated: 0.9 by default."""
        return 1 - (1 - self.threshold) / 5

    def band(self, score: float) -> int:
        return (score >= self.threshold) + (score >= self.severe)

    @cached_property
    def logit(self) -> float:
        """Of the threshold."""
        return math.log(self.threshold / (1 - self.threshold))

    def advance(
        self, standing: Standing, score: float, named: int, joined: bool, worse: bool
    ) -> Status | None:
        """Move the alert state up. `named` is the number of aggressors, one of whom has just
        `joined`; `worse` is any other clear turn for the worse."""
        band, doubled = self.band(score), joined and named >= 2 * max(standing.named, 1)
        due = band > standing.band or (standing.band and (worse or doubled))
        if not due or standing.sent >= MOST_ALERTS - 1:
            return None
        standing.band, standing.score = max(band, standing.band), max(score, standing.score)
        standing.level, standing.sent, standing.named = standing.level + 1, standing.sent + 1, named
        return status_of(standing)


def score_of(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def status_of(standing: Standing) -> Status:
    """Of its latest alert."""
    return "cleared" if not standing.band else "raised" if standing.level == 1 else "escalated"


def clear(standing: Standing, score: float) -> Status:
    standing.band, standing.score, standing.categories = 0, score, []
    standing.sent += 1
    return "cleared"


def alert_id(standing: Standing, status: Status) -> str:
    return _hashed(standing.name, status, standing.level)


def incident_id(standing: Standing) -> str:
    """That of its first alert."""
    return _hashed(standing.name, "raised", 1)


def _hashed(name: str, status: Status, level: int) -> str:
    return hashlib.sha256(f"{name}\0{status}\0{level}".encode()).hexdigest()[:24]
