"""An insult may be split over messages. So a person's short ones in a row are read as one too."""

from collections.abc import Sequence

from streams.detect.sessions.remarks import HOSTILE
from streams.detect.sessions.window import Entry
from ucd_core.nn.pooling import ATTACK

LONGEST, MOST_PARTS, WITHIN_SECONDS = 24, 8, 90.0
LEAST_RISE = 0.2
"""A run counts only if it is hostile, and clearly more so than any of its parts, so that no insult
counts twice."""


def before(window: list[Entry], entry: Entry) -> list[Entry]:
    """The fragments that an entry of the window continues."""
    if len(entry.text) > LONGEST:
        return []
    return continued(window, len(window) - 1 if window[-1] is entry else window.index(entry))


def continued(entries: Sequence[Entry], place: int) -> list[Entry]:
    """The fragments that the entry at this place continues, in order."""
    start = place
    while start > max(place - MOST_PARTS + 1, 0) and _follows(entries[start], entries[start - 1]):
        start -= 1
    return list(entries[start:place])


def adds_up(whole: float, parts: Sequence[Entry]) -> bool:
    """Whether a run of this hostility says more than its parts did."""
    return whole >= max(HOSTILE, *(part.hostility + LEAST_RISE for part in parts))


def _follows(later: Entry, earlier: Entry) -> bool:
    return (
        later.user_id == earlier.user_id
        and 0 <= later.ts - earlier.ts <= WITHIN_SECONDS
        and _is_fragment(later)
        and _is_fragment(earlier)
    )


def _is_fragment(entry: Entry) -> bool:
    return 0 < len(entry.text) <= LONGEST and entry.hostility < ATTACK
