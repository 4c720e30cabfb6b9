"""A long silence starts a new episode. But the comment that ends it may only be dated wrongly, so
the old episode is kept until the new one has a few comments, and comes back if the talk does."""

import math

from msgspec.structs import replace

from streams.detect.sessions.remarks import Incident
from streams.detect.sessions.window import Entry, Episode, Session
from streams.events import Delete, SessionEvent

CONFIRMED_BY = 3
"""Comments."""


def opens(session: Session, event: SessionEvent, entry: Entry | None, gap: float) -> bool:
    """After a gap, anything but an edit or a delete of what the old episode holds."""
    if event.ts - session.last_ts < gap or type(event) is Delete:
        return False
    return entry is None or not session.knows(entry.id_hash)


def begin(session: Session, ts: float) -> None:
    _drop_previous(session)
    session.previous = Episode(
        session.episode, session.last_ts, session.count, session.opener, session.opened_at
    )
    session.episode = session.last_ts = ts
    session.count, session.opener, session.opened_at = 0, None, math.inf


def settle(session: Session, entry: Entry, gap: float) -> int:
    """Call before a comment is applied to a session that still has its previous episode. Returns
    how many comments at the window's end turn out to have been dated wrongly."""
    if (previous := session.previous) and not session.knows(entry.id_hash):
        if abs(entry.ts - previous.last_ts) < min(gap, session.episode - entry.ts):
            strays = len(window_of(session))
            _go_back(session, previous, gap)
            return strays
        if session.count + 1 >= CONFIRMED_BY:
            _drop_previous(session)
    return 0


def window_of(session: Session) -> list[Entry]:
    """The present episode's part of the window, as a new list."""
    if previous := session.previous:
        return [entry for entry in session.window if entry.ts > previous.last_ts]
    return session.window[:]


def incidents_of(session: Session) -> list[Incident]:
    """Those of the present episode."""
    if previous := session.previous:
        return [each for each in session.incidents if each.last_ts > previous.last_ts]
    return session.incidents


def _go_back(session: Session, previous: Episode, gap: float) -> None:
    """The comments from the future take the last true time, and their incidents end."""
    session.window = [replace(e, ts=min(e.ts, previous.last_ts)) for e in session.window]
    for remark in session.remarks:
        remark.ts = min(remark.ts, previous.last_ts)
    for incident in incidents_of(session):
        incident.last_ts = previous.last_ts - 2 * gap
    session.episode, session.last_ts = previous.episode, previous.last_ts
    session.opener, session.opened_at = previous.opener, previous.opened_at
    session.count, session.previous = session.count + previous.count, None


def _drop_previous(session: Session) -> None:
    if previous := session.previous:
        for entry in session.window:
            if entry.ts <= previous.last_ts:
                session.remember(entry.id_hash, entry.revised)
        session.window, session.incidents = window_of(session), incidents_of(session)
        kept = {incident.key for incident in session.incidents}
        session.remarks = [remark for remark in session.remarks if remark.incident in kept]
        session.previous = None
