"""The rows that a scan refused, counted by reason."""

import re
from dataclasses import dataclass, field

from streams.formats.source import Problem

MOST_REASONS, MOST_PLACES, LONGEST_REASON = 20, 5, 300


@dataclass
class Refusal:
    """Rows whose reasons differ in their numbers at most. `reason` is the first one's."""

    reason: str
    count: int = 0
    varies: bool = False
    places: list[tuple[str, int]] = field(default_factory=list)


class Refusals:
    """Counts every row, and keeps the first few reasons and places."""

    def __init__(self) -> None:
        self.count = 0
        self._kinds: dict[str, Refusal] = {}

    def add(self, problem: Problem) -> None:
        self.count += 1
        reason = problem.reason[:LONGEST_REASON] + "…" * (len(problem.reason) > LONGEST_REASON)
        kind = re.sub(r"\d+", "0", reason)
        if kind in self._kinds or len(self._kinds) < MOST_REASONS:
            found = self._kinds.setdefault(kind, Refusal(reason))
            found.count, found.varies = found.count + 1, found.varies or reason != found.reason
            if len(found.places) < MOST_PLACES:
                found.places.append((problem.source, problem.line))

    def summary(self) -> dict[str, object]:
        commonest = sorted(self._kinds.values(), key=lambda each: -each.count)
        return {"count": self.count, "reasons": list(map(vars, commonest))}
