"""The share of reviewed alerts that were bullying."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

Z = 1.96
MOST_COMMUNITIES = 40
"""Those with fewer verdicts count in the totals alone, so that a tally fits in a record."""


class Judged(NamedTuple):
    """One verdict. An alert counts under its worst category."""

    bullying: bool
    matched: bool  # to an alert
    community: str | None = None
    category: str | None = None


class Tally(msgspec.Struct, frozen=True):
    """How many verdicts there are of each sort."""

    counts: list[tuple[Judged, int]] = []

    @classmethod
    def of(cls, verdicts: Iterable[Judged]) -> "Tally":
        sorts, sizes, counts = Counter(verdicts), Counter[str | None](), Counter[Judged]()
        for each, count in sorts.items():
            sizes[each.community] += count
        shown = dict(sizes.most_common(MOST_COMMUNITIES))
        for each, count in sorts.items():
            counts[each if each.community in shown else each._replace(community=None)] += count
        return cls(list(counts.items()))


class Precision(msgspec.Struct):
    """With Wilson's 95% interval. A `community` or `category` of None stands for all."""

    community: str | None
    category: str | None
    verdicts: int
    precision: float
    low: float
    high: float


def interval(hits: int, count: int) -> tuple[float, float, float]:
    """The share, and the two ends of its interval."""
    middle, half = hits + Z**2 / 2, Z * (hits * (count - hits) / count + Z**2 / 4) ** 0.5
    low, high = (round(abs(middle + side) / (count + Z**2), 3) for side in (-half, half))
    return round(hits / count, 3), low, high


def precision_of(tallies: Iterable[Tally]) -> list[Precision]:
    """The whole, each category, and then each community with its own categories."""
    counts, hits = Counter[tuple[str | None, str | None]](), Counter[object]()
    for each, count in (pair for tally in tallies for pair in tally.counts if pair[0].matched):
        for row in {(c, k) for c in (None, each.community) for k in (None, each.category)}:
            counts[row] += count
            hits[row] += count * each.bullying
    rows = sorted(counts, key=lambda row: (row[0] or "", row[1] or ""))
    return [Precision(*row, counts[row], *interval(hits[row], counts[row])) for row in rows]
