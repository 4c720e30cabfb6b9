"""A clock that moves only when it is told to."""

from streams.clock import Clock
from tests.support.traffic import START


class FakeClock(Clock):
    time = START

    def now(self):
        return self.time

    monotonic = now

    def sleep(self, seconds):
        self.time += seconds
