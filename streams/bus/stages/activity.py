"""What a worker's stages have been doing, for its heartbeat."""

from collections import deque
from dataclasses import dataclass

from streams.clock import Clock
from streams.detect.drift.observer import Observer
from streams.detect.reviews import precision


@dataclass
class Tally:
    """Records read from `comments`, and alerts raised."""

    comments: int = 0
    raised: int = 0


class Activity:
    """The stages add to it, and the worker reads it."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._minutes: deque[tuple[float, Tally]] = deque(maxlen=60)
        self._unreported = 0
        self.observer, self.open_sessions, self.stream_time = Observer(), 0, 0.0
        self.tallies: dict[int, precision.Tally] = {}  # of verdicts, by partition

    def count(self, comments: int = 0, raised: int = 0) -> None:
        minute = self._clock.monotonic() // 60
        if not self._minutes or self._minutes[-1][0] != minute:
            self._minutes.append((minute, Tally()))
        _, tally = self._minutes[-1]
        tally.comments += comments
        tally.raised += raised
        self._unreported += comments

    def last_hour(self) -> Tally:
        since = self._clock.monotonic() // 60 - 60
        recent = [tally for minute, tally in self._minutes if minute > since]
        return Tally(sum(each.comments for each in recent), sum(each.raised for each in recent))

    def take_comments(self) -> int:
        """How many were read since the last call."""
        comments, self._unreported = self._unreported, 0
        return comments
