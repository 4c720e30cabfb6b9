"""What counts as bullying, given each comment's cues: a rate, a burst, sheer repetition, or one
grave comment. Each gives a logit, and 0 is the default alert threshold.
"""

import math
from collections.abc import Sequence

RATE = 0.115
"""The share of hostile comments that alerts. It is above 0.5 / 5, so one remark never does."""
ATTACK = 0.7
"""The hostility from which a comment counts as an attack."""
BURST, BURST_SPAN = 3.4, 8
"""Attacks that add up to this much within so many comments alert, however long the thread."""
REPEATED = 5.2
"""Attacks that add up to this much alert, however much filler lies between them."""
SLOPE = 2.5
GRAVE = 0.83
"""From here, one comment's `grave` cue alerts by itself. It never escalates by itself."""


def pooled(hostility: Sequence[float]) -> float:
    top = max(hostility, default=0.0)
    level = (sum(hostility) - top / 2) / (len(hostility) + 4) / RATE
    if top >= ATTACK and len(hostility) > 2 * BURST_SPAN:
        attacks = [(at, value) for at, value in enumerate(hostility) if value >= ATTACK]
        total = run = burst = 0.0
        first = 0
        for at, value in attacks:
            total += value
            run += value
            while attacks[first][0] <= at - BURST_SPAN:
                run -= attacks[first][1]
                first += 1
            burst = max(burst, run)
        level = max(level, (burst / BURST) ** 2, (total / REPEATED) ** 2)
    return SLOPE * math.log(level + 1e-3)


def repeated(total: float) -> float:
    """The logit of attacks that add up to so much, and nothing else."""
    return SLOPE * math.log((total / REPEATED) ** 2 + 1e-3)


def grave_floor(grave: float) -> float:
    """The least logit of a session with such a comment, whatever else is said in it."""
    return SLOPE * (grave - GRAVE) if grave >= GRAVE else -math.inf
