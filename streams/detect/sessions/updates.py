"""What each event does to its session's window. Repeats change nothing, and order matters little.

An insult that its author unsends or edits away has been read. It loses its text, and still counts.
"""

import math
from enum import IntEnum

from msgspec.structs import replace

from streams.detect.sessions.names import as_mentions
from streams.detect.sessions.remarks import SLIGHT
from streams.detect.sessions.window import (
    CAPTION,
    CAPTION_HASH,
    DELETED,
    KEPT_MENTIONS,
    UNSENT,
    Entry,
    Session,
    id_hash,
)
from streams.events import Comment, Delete, Engagement, Post, SessionEvent
from ucd_core.text.markup import handles_in

SOFTENED_BY = 0.15
"""An edit that takes this much from a comment's weight does more than mend a typing error."""


class Change(IntEnum):
    """What an event did to its session's comments."""

    NONE = 0
    ADDED = 1
    REVISED_CALM = 2  # edited or deleted a comment that was not hostile
    REVISED = 3  # one that was, or one that the window no longer holds


def mentions_of(event: Comment | Post) -> tuple[str, ...]:
    """Those that the event lists, or else the handles in its text."""
    if type(event) is Comment and event.mentions:
        return tuple(event.mentions[:KEPT_MENTIONS])
    if event.text and "@" in event.text:
        return as_mentions(handles_in(event.text)[:KEPT_MENTIONS])
    return ()


def entry_of(event: SessionEvent) -> Entry | None:
    """The comment that an event carries, not yet encoded. A reply to the post names nobody."""
    if type(event) is Comment:
        replies = event.reply_to and event.reply_to not in (CAPTION, event.session_id)
        return Entry(
            id_hash(event.comment_id),
            event.comment_id,
            event.user_id,
            event.ts,
            event.ts,
            event.text,
            id_hash(event.reply_to) if event.reply_to and replies else None,
            mentions_of(event),
            meta=event.meta,
        )
    if type(event) is Post and event.text:
        ts, mentions = event.ts, mentions_of(event)
        return Entry(CAPTION_HASH, CAPTION, event.user_id, ts, ts, event.text, None, mentions)
    return None


def deleted_by(event: Delete) -> tuple[int, ...]:
    """The hashes that its `comment_id` may stand for."""
    key = id_hash(event.comment_id or "")
    return (key, CAPTION_HASH) if event.comment_id == CAPTION else (key,)


def apply(session: Session, event: SessionEvent, entry: Entry | None, gap: float) -> Change:
    session.community = session.community or getattr(event, "community", None)
    if event.ts <= session.deleted_at and not (isinstance(event, Delete) and event.comment_id):
        return Change.NONE
    if 0 < event.ts - session.last_ts < gap:
        session.last_ts = event.ts
    if isinstance(event, Delete):
        return (_delete_comment if event.comment_id else _delete_session)(session, event)
    if not isinstance(event, Comment):
        _count(session, event)
    return _write(session, entry) if entry else Change.NONE


def _count(session: Session, event: Post | Engagement) -> None:
    if isinstance(event, Post) and (session.posted_at is None or event.ts < session.posted_at):
        session.poster, session.posted_at = event.user_id, event.ts
    if isinstance(event, Post) and event.meta and session.meta is None:
        session.meta = event.meta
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
        if old.weight >= SLIGHT and entry.weight < old.weight - SOFTENED_BY:
            entry.stand_in_for(old)
        entry.ts, entry.meta = old.ts, entry.meta or old.meta
        session.window[session.window.index(old)] = entry
        return _revising(old)
    revised = session.gone.get(entry.id_hash)
    if revised is not None and entry.revised <= revised:
        return Change.NONE
    session.gone.pop(entry.id_hash, None)
    if revised == UNSENT:
        if entry.weight < SLIGHT:
            session.remember(entry.id_hash, DELETED)
            return Change.NONE
        entry.text, entry.revised, entry.retracted = "", DELETED, True
    session.add(entry)
    if revised not in (None, UNSENT):
        return Change.REVISED  # which brings a comment back into view
    session.count += 1
    if entry.ts < session.opened_at:
        session.opener, session.opened_at = entry.user_id, entry.ts
    return Change.ADDED


def _revising(old: Entry) -> Change:
    return Change.REVISED if old.weight >= SLIGHT else Change.REVISED_CALM


def _delete_comment(session: Session, event: Delete) -> Change:
    keys = deleted_by(event)
    if entry := next(filter(None, map(session.find, keys)), None):
        _take_down(session, entry, event)
        return _revising(entry)
    if session.gone.get(keys[0], UNSENT) == UNSENT:  # it has not come yet
        session.remember(keys[0], UNSENT if event.by == "author" else DELETED)
    elif session.gone[keys[0]] != DELETED:
        session.count = max(session.count - 1, 0)
        session.remember(keys[0], DELETED)
    return Change.REVISED


def _delete_session(session: Session, event: Delete) -> Change:
    for entry in list(session.window):
        _take_down(session, entry, event)
    session.deleted_at, session.count = event.ts, len(session.window)
    session.poster, session.posted_at = None, None
    session.opener, session.opened_at = None, math.inf
    if previous := session.previous:
        previous.count, previous.opener, previous.opened_at = 0, None, math.inf
    return Change.REVISED


def _take_down(session: Session, entry: Entry, event: Delete) -> None:
    if event.by == "author" and entry.weight >= SLIGHT:
        unsent = replace(entry, text="", revised=DELETED, retracted=True)
        session.window[session.window.index(entry)] = unsent
    else:
        session.remove(entry)
