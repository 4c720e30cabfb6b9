"""Who wrote in each session that alerted, so that Find knows them whichever comments are shown."""

from collections.abc import Container, Iterable, Mapping
from itertools import islice

from streams.detect.sessions.window import WINDOW, Session
from streams.events import SessionEvent

MOST_AUTHORS = 5000


class Authors:
    """Until a session alerts or outgrows its window, the window itself is the list."""

    def __init__(self) -> None:
        self.of: dict[str, dict[str, None]] = {}
        self.crowded: set[str] = set()  # sessions with more authors than are kept

    def before_batch(
        self, said: Mapping[str, list[SessionEvent]], sessions: Mapping[str, Session]
    ) -> None:
        for name, events in said.items():
            window = sessions[name].window if name in sessions else []
            if name not in self.of and len(window) + len(events) > WINDOW:
                self._add(name, (entry.user_id for entry in window))

    def after_batch(
        self,
        said: Mapping[str, list[SessionEvent]],
        touched: Iterable[Session],
        alerted: Container[str],
    ) -> None:
        for session in touched:
            if (name := session.session_id) in self.of or name in alerted:
                self._add(name, (entry.user_id for entry in session.window))
                self._add(name, filter(None, (getattr(e, "user_id", None) for e in said[name])))

    def forget(self, sessions: Iterable[str]) -> None:
        for name in sessions:
            self.of.pop(name, None)
            self.crowded.discard(name)

    def _add(self, name: str, users: Iterable[str]) -> None:
        known = self.of.setdefault(name, {})
        known.update(dict.fromkeys(users))
        if len(known) > MOST_AUTHORS:
            self.of[name] = dict.fromkeys(islice(known, MOST_AUTHORS))
            self.crowded.add(name)
