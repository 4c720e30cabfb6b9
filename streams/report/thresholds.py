"""How many sessions reach each threshold, and which setting decides it for each community."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from streams.detect.alerting.policy import ANY_OTHER, Policy

STEPS = 100


class Thresholds:
    """Counts each community's sessions by their highest score, in hundredths."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._peaks: dict[str | None, Counter[int]] = defaultdict(Counter)

    def move(self, community: str | None, old: float, new: float) -> None:
        """A session's highest score has risen."""
        if (before := int(old * STEPS)) != (after := int(new * STEPS)):
            self._peaks[community].update({before: -1, after: 1})

    def general(self) -> dict[str, object]:
        """Of all the sessions whose threshold is set in one place with those in no community."""
        peaks = Counter[int]()
        for community in filter(self._is_general, self._peaks):
            peaks.update(self._peaks[community])
        own = [name for name in self._policy.communities if not self._is_general(name)]
        return self._scope(None, peaks) | {"table": self._table_of(None), "exceptions": len(own)}

    def of(self, communities: Iterable[str]) -> list[dict[str, object]]:
        tables = self._policy.communities
        return [
            self._scope(name, self._peaks[name])
            | {
                "table": name,
                "general": self._is_general(name),
                "inherits": name not in tables and ANY_OTHER in tables,
            }
            for name in communities
        ]

    def _scope(self, community: str | None, peaks: Counter[int]) -> dict[str, object]:
        return {
            "threshold": self._policy.within(community).threshold,
            "peaks": [(step, count) for step, count in peaks.items() if step and count],
        }

    def _is_general(self, community: str | None) -> bool:
        return self._table_of(community) == self._table_of(None)

    def _table_of(self, community: str | None) -> str | None:
        """The table of the settings that sets its threshold, if any does."""
        tables = self._policy.communities
        name = community if community and community in tables else ANY_OTHER
        return name if name in tables and tables[name].threshold else None
