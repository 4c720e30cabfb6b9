"""The events that a platform sends, and their validation."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal, get_args

import msgspec

from streams.times import LATEST, from_number, seconds_of
from streams.wire import FRAME, MAX_RECORD_BYTES, MSGPACK_MAPS, BadEvent, fields_of

MAX_TEXT = 100_000
MAX_ID = 256
MAX_MENTIONS = 1000
MAX_META_BYTES = 2048
Id = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ID)]
Text = Annotated[str, msgspec.Meta(max_length=MAX_TEXT)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Seconds = Annotated[float, msgspec.Meta(ge=-LATEST, le=LATEST * 1e9)]


class _Event(msgspec.Struct, tag_field="type", tag=str.lower, omit_defaults=True, gc=False):
    """Every event has a time, in Unix seconds."""

    ts: Seconds

    def __post_init__(self) -> None:
        if self.ts > LATEST:
            self.ts = self.ts / 1e3 if 1e12 < self.ts < 1e13 else from_number(self.ts)


class _Said(_Event):
    """A post or a comment. Its `meta` is never read, only passed on to alerts."""

    def __post_init__(self) -> None:
        _Event.__post_init__(self)
        meta = self.meta  # type: ignore[attr-defined]  # the last field of both
        if meta and len(msgspec.msgpack.encode(meta)) > MAX_META_BYTES:
            raise ValueError(f"`meta` is over the limit of {MAX_META_BYTES} bytes")


class Post(_Said):
    """Opens a session and names its owner. Its text counts as the first comment."""

    session_id: Id
    user_id: Id
    text: Text | None = None
    likes: Count | None = None
    shares: Count | None = None
    community: Id | None = None
    meta: dict[str, str] | None = None


class Comment(_Said):
    """A comment. The same `comment_id` with a later `ts` is an edit."""

    session_id: Id
    comment_id: Id
    user_id: Id
    text: Text
    reply_to: Id | None = None
    mentions: Annotated[list[Id], msgspec.Meta(max_length=MAX_MENTIONS)] | None = None
    community: Id | None = None
    meta: dict[str, str] | None = None


class Engagement(_Event):
    """A session's totals so far."""

    session_id: Id
    likes: Count | None = None
    shares: Count | None = None


class Delete(_Event):
    """Removes a comment or, with no `comment_id`, the whole session."""

    session_id: Id
    comment_id: Id | None = None
    by: Literal["author", "moderator"] | None = None  # by default, a moderator


class Follow(_Event):
    """`user_id` follows `target_id`."""

    user_id: Id
    target_id: Id


class Unfollow(_Event):
    """`user_id` no longer follows `target_id`."""

    user_id: Id
    target_id: Id


class Profile(_Event):
    """A user's own counts, which take the place of those seen in follow events."""

    user_id: Id
    followers: Count | None = None
    following: Count | None = None


SessionEvent = Post | Comment | Engagement | Delete
GraphEvent = Follow | Unfollow | Profile
Event = SessionEvent | GraphEvent

ID_FIELDS = ("session_id", "comment_id", "user_id", "target_id", "reply_to", "community")
COUNT_FIELDS = ("likes", "shares", "followers", "following")

_KINDS = {kind.__struct_config__.tag: kind for kind in get_args(Event)}
_JSON = msgspec.json.Decoder(Event)
_MSGPACK = msgspec.msgpack.Decoder(Event)
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(record: bytes | None) -> Event:
    """One event from JSON or msgpack. Most are already in canonical form, and take one call."""
    if record and len(record) <= MAX_RECORD_BYTES:
        try:
            decoder = _MSGPACK if record[0] in MSGPACK_MAPS else _JSON
            event: Event = decoder.decode(record if record[0] else record[FRAME:])
            return event
        except (ValueError, RecursionError, OverflowError):
            pass
    return from_fields(fields_of(record))


def from_fields(fields: object) -> Event:
    """One event from a map, whose ids may be integers and whose `ts` may be a date."""
    if not isinstance(fields, Mapping):
        raise BadEvent("an event must be an object")
    clean: dict[str, object] = {
        k: v for k, v in fields.items() if isinstance(k, str) and k.isascii()
    }
    if clean.get("type") is None:
        clean["type"] = "comment"
    if not isinstance(tag := clean["type"], str) or tag not in _KINDS:
        raise BadEvent("Unknown event type - at `$.type`")
    if isinstance(text := clean.get("text"), str) and not text.isascii():
        clean["text"] = _SURROGATE.sub("\ufffd", text)
    for name in ID_FIELDS:
        if name in clean:
            clean[name] = _digits(clean[name])
    for name in "reply_to", "community":
        if clean.get(name) == "":
            del clean[name]
    if isinstance(meta := clean.get("meta"), Mapping):
        clean["meta"] = {key: _as_text(value) for key, value in meta.items() if value is not None}
    if isinstance(mentions := clean.get("mentions"), list | tuple):
        clean["mentions"] = [_digits(user) for user in mentions]
    for name in COUNT_FIELDS:
        if isinstance(count := clean.get(name), float) and count.is_integer():
            clean[name] = int(count)
    if isinstance(ts := clean.get("ts"), str | datetime):
        clean["ts"] = seconds_of(ts)
    try:
        event: Event = msgspec.convert(clean, _KINDS[tag])
        msgspec.msgpack.encode(event)
    except UnicodeEncodeError:
        raise BadEvent("a string holds a lone surrogate") from None
    except msgspec.ValidationError as error:
        raise BadEvent(
            re.sub(r"^Invalid enum value .* - at", "Unknown value - at", str(error), flags=re.S)
        ) from None
    return event


def _digits(value: object) -> object:
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return str(value) if type(value) is int else value


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except RecursionError:
        raise BadEvent("`meta` is nested too deeply") from None


def key_of(event: Event) -> str:
    """The Kafka key."""
    return event.user_id if isinstance(event, GraphEvent) else event.session_id
