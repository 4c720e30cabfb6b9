"""Whom a comment names."""

import re
from collections.abc import Sequence

from streams.detect.sessions.window import Entry

NOBODY = "[deleted]"
"""Stands for somebody who is named, but cannot be known."""
_PLACEHOLDER = re.compile(
    r"[\[<(]?(?:(?:deleted|removed|unknown|anonymous)(?:[ _-]?(?:user|account))?|null|none)[\]>)]?"
    r"|456226577798135808",  # every deleted account on Discord
    re.I,
)
_NO_ONE_PERSON = frozenset(["everyone", "here", "all", "channel", "room", "user"])


def is_person(user: str | None) -> bool:
    """False for what platforms write in the place of an id."""
    return user is not None and not _PLACEHOLDER.fullmatch(user)


def as_mentions(handles: Sequence[str]) -> tuple[str, ...]:
    return tuple(NOBODY if handle.lower() in _NO_ONE_PERSON else handle for handle in handles)


def named_by(entry: Entry, authors: dict[int, str]) -> list[str]:
    """The others whom a comment replies to or mentions. `authors` is by `id_hash`."""
    if entry.reply_to is None and not entry.mentions:
        return []
    named = authors.get(entry.reply_to or -1), *entry.mentions
    return [user for user in named if user and user != entry.user_id]


def as_spelled_by(users: set[str], name: str) -> str:
    """People type a handle in any letter case."""
    if name in users:
        return name
    return min((user for user in users if user.casefold() == name.casefold()), default=name)
