"""The one place that reads the time. Whatever needs it is handed a `Clock`."""

import time


class Clock:
    """The system's clock. Tests pass one of their own."""

    def now(self) -> float:
        """Unix seconds."""
        return time.time()

    def monotonic(self) -> float:
        """Seconds from an arbitrary start, which never run backwards."""
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


SYSTEM = Clock()


class Timer:
    """Runs out `seconds` after it was made or last restarted."""

    def __init__(self, clock: Clock, seconds: float) -> None:
        self._clock, self.seconds = clock, seconds
        self.restart()

    def restart(self) -> None:
        self._began = self._clock.monotonic()

    @property
    def expired(self) -> bool:
        return self._clock.monotonic() - self._began >= self.seconds

    def due(self) -> bool:
        """Whether it has run out. If so it starts again, so it paces a periodic job."""
        if expired := self.expired:
            self.restart()
        return expired
