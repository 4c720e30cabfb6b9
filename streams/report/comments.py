"""The comments that the report keeps, and what later edits and deletes do to them."""

import math
from collections.abc import Mapping
from typing import Literal

import msgspec

from streams.detect.incidents.roles import DEFENDING
from streams.detect.people.notices import Sighting
from streams.detect.sessions.remarks import SLIGHT
from streams.detect.sessions.updates import entry_of
from streams.detect.sessions.window import DELETED, KEPT_TEXT, Entry, Session
from streams.events import Delete, SessionEvent

Key = tuple[str, str]
"""A session's id and a comment's."""
UNDATED = -math.inf


class Line(msgspec.Struct, gc=False):
    """A comment as it stands now. Once it is deleted, it has no text."""

    user_id: str
    ts: float
    revised: float
    text: str
    weight: float
    length: int = 0  # of the text as it was written, where only a part of that is kept
    replies: int | None = None  # an id_hash
    replies_to: str | None = None  # that comment's author
    mentions: tuple[str, ...] = ()
    url: str | None = None
    defends: bool = False
    attacks: bool | None = None  # None where it is no remark, or the session has forgotten
    is_evidence: bool = False
    deleted_by: Literal["author", "moderator"] | None = None
    uncounted_at: float | None = None  # when a delete took it out of its session's count

    @classmethod
    def of(cls, entry: Entry, session: Session) -> "Line":
        parent = None if entry.reply_to is None else session.find(entry.reply_to)
        return cls(
            entry.user_id,
            entry.ts,
            entry.revised,
            entry.text,
            entry.weight,
            replies=entry.reply_to,
            replies_to=parent.user_id if parent else None,
            mentions=entry.mentions,
            url=_url(entry.meta),
            defends=entry.defends > DEFENDING,
            deleted_by="author" if entry.revised == DELETED else None,
        )

    @classmethod
    def sighted(cls, each: Sighting) -> "Line":
        return cls(each.user_id, each.ts, each.ts, each.text, each.weight, url=_url(each.meta))

    @property
    def is_telling(self) -> bool:
        return self.is_evidence or self.defends or self.weight >= SLIGHT

    @property
    def is_edited(self) -> bool:
        return UNDATED < self.ts < self.revised < DELETED

    def revise(self, entry: Entry) -> None:
        """Take an edit, or the text of a comment that the people table kept without it."""
        if entry.revised > self.revised or (entry.revised == self.revised and not self.text):
            self.text, self.revised = entry.text[:KEPT_TEXT], entry.revised
        if entry.revised == self.revised:
            self.length = len(entry.text) if len(entry.text) > KEPT_TEXT else 0

    def delete(self, event: Delete) -> None:
        self.text, self.length, self.revised = "", 0, DELETED
        self.deleted_by = self.deleted_by or event.by or "moderator"
        if self.uncounted_at is None and (event.by != "author" or self.weight < SLIGHT):
            self.uncounted_at = event.ts


class Revisions:
    """One batch's events in one session. They reach comments that have long left its window."""

    def __init__(self, events: list[SessionEvent]) -> None:
        self._of_comment: dict[Key, list[Entry | Delete]] = {}
        self._of_all: list[Delete] = []
        for event in events:
            change = event if isinstance(event, Delete) else entry_of(event)
            if change and change.comment_id:
                key = event.session_id, change.comment_id
                self._of_comment.setdefault(key, []).append(change)
            elif isinstance(change, Delete):
                self._of_all.append(change)

    def apply(self, lines: Mapping[Key, Line]) -> None:
        for key in lines.keys() & self._of_comment.keys():
            for change in self._of_comment[key]:
                if isinstance(change, Delete):
                    lines[key].delete(change)
                else:
                    lines[key].revise(change)
        for event in self._of_all:
            for (session_id, _), line in lines.items():
                if session_id == event.session_id and line.ts <= event.ts:
                    line.delete(event)


def _url(meta: dict[str, str] | None) -> str | None:
    return meta.get("url") if meta else None
