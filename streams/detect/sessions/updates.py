"""What each event does to its session. Repeats change nothing, and order matters little."""

import math
from enum import IntEnum

from streams.detect.sessions.window import CAPTION, DELETED, KEPT_MENTIONS, Entry, Session, id_hash
from streams.events import Comment, Delete, Engagement, Post, SessionEvent

_CAPTION_HASH = 0


class Change(IntEnum):
    """What an event did to its session's window."""

    NONE = 0  # nothing that calls for a new score
    ADDED = 1  # a comment
    REVISED = 2  # an edit or a delete, which may clear an alert


def entry_of(event: SessionEvent) -> Entry | None:
    """The comment that an event carries, not yet encoded."""
    if type(event) is Comment:
        return Entry(
            id_hash(event.comment_id),
            event.comment_id,
            event.user_id,
            event.ts,
            event.ts,
            event.text,
            id_hash(event.reply_to) if event.reply_to else None,
            tuple(event.mentions[:KEPT_MENTIONS]) if event.mentions else (),
        )
    if type(event) is Post and event.text:
        return Entry(
            _CAPTION_HASH, CAPTION, event.user_id, event.ts, event.ts, event.text, None, ()
        )
    return None


def opens_episode(session: Session, event: SessionEvent, entry: Entry | None, gap: float) -> bool:
    """After a gap, anything but an edit or a delete of what the old episode holds."""
    if event.ts - session.last_ts < gap or type(event) is Delete:
        return False
    return entry is None or (
        session.find(entry.id_hash) is None and entry.id_hash not in session.gone
    )


def apply(session: Session, event: SessionEvent, entry: Entry | None, gap: float) -> Change:
    if event.ts <= session.deleted_at:
        return Change.NONE
    if 0 < event.ts - session.last_ts < gap:
        session.last_ts = event.ts
    if isinstance(event, Delete):
        return _delete(session, event)
    if not isinstance(event, Comment):
        _count(session, event)
    return _write(session, entry) if entry else Change.NONE


def _count(session: Session, event: Post | Engagement) -> None:
    if isinstance(event, Post) and (session.posted_at is None or event.ts < session.posted_at):
        session.poster, session.posted_at = event.user_id, event.ts
    if event.likes is not None and (event.ts, event.likes) > (session.likes_at, session.likes or 0):
        session.likes, session.likes_at = event.likes, event.ts
    if event.shares is not None and (event.ts, event.shares) > (
        session.shares_at,
        session.shares or 0,
    ):
        session.shares, session.shares_at = event.shares, event.ts


def _write(session: Session, entry: Entry) -> Change:
    if old := session.find(entry.id_hash):
        if entry.revised <= old.revised:
            return Change.NONE
        entry.ts = old.ts
        session.window[session.window.index(old)] = entry
        return Change.REVISED
    revised = session.gone.get(entry.id_hash)
    if revised is None:
        session.count += 1
        if entry.ts < session.opened_at:
            session.opener, session.opened_at = entry.user_id, entry.ts
    elif entry.revised <= revised:
        return Change.NONE
    else:
        del session.gone[entry.id_hash]  # an edit brings a comment back into view
    session.add(entry)
    return Change.ADDED


def _delete(session: Session, event: Delete) -> Change:
    if event.comment_id is None:
        session.deleted_at = event.ts
        removed = list(session.window)
        session.count, session.poster, session.opener = 0, None, None
        session.posted_at, session.opened_at = None, math.inf
    else:
        key = id_hash(event.comment_id)
        entry = session.find(key) or (
            session.find(_CAPTION_HASH) if event.comment_id == CAPTION else None
        )
        removed = [entry] if entry else []
        if entry or session.gone.get(key, DELETED) != DELETED:
            session.count = max(session.count - 1, 0)
        session.remember(key, DELETED)
    for entry in removed:
        session.window.remove(entry)
        session.remember(entry.id_hash, DELETED)
    return Change.REVISED if removed else Change.NONE
