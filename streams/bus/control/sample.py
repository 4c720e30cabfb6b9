"""The trainer's sample of live traffic, and its watch for the erasure of anyone in it.

It comes from the changelogs. They already span all partitions, survive restarts, and follow deletes
and erasures, so no second copy of anyone's text is kept.
"""

from collections.abc import Callable
from contextlib import suppress

from streams.bus.control import tables
from streams.bus.control.log import ControlLog, open_control
from streams.bus.control.trainer_process import Report
from streams.bus.kafka.failures import Unreachable
from streams.detect.erasure import Erasures

POLL_SECONDS = 0.25


class LiveSample:
    """Recent sessions, verdicts and the graph, clear of the erasures known when it was read."""

    def __init__(self, control: ControlLog) -> None:
        self._settings, self._clock = control.settings, control.clock
        self.graph, self.sessions = tables.read_graph(control), tables.recent_sessions(control)
        reviews = tables.judged_reviews(control)
        control.refresh()
        self._read_under = self.erasures = control.erasures
        if self.erasures:
            self.erasures.scrub_graph(self.graph, now := self._clock.now())
            for session in self.sessions:
                self.erasures.scrub(session, now)
        self.reviews = [r for r in reviews if not r.is_erased(self.erasures)]
        self._users = {user for session in self.sessions for user in session.users()}
        self._users.update(self.graph.users(), *(r.brief.people for r in self.reviews if r.brief))

    def watch(self, say: Callable[[Report], None]) -> None:
        """Keep `erasures` current, and say whether each new one concerns the sample. For ever."""
        say(Report(clear_through=self.erasures.serial))
        touched = False
        while True:
            with suppress(Unreachable), open_control(self._settings, self._clock) as control:
                while True:
                    if control.erasures.serial > self.erasures.serial:
                        self.erasures = erasures = control.erasures
                        touched = touched or self._concerned_by(erasures)
                        clear_through = None if touched else erasures.serial
                        say(Report(clear_through=clear_through, holds_erased=touched))
                    self._clock.sleep(POLL_SECONDS)
                    control.refresh()
            self._clock.sleep(POLL_SECONDS)

    def _concerned_by(self, erasures: Erasures) -> bool:
        return any(
            (until := erasures.until(user)) is not None and until != self._read_under.until(user)
            for user in self._users
        )
