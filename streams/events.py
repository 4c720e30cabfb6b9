"""The events that a platform sends, and their validation."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgpack
import msgspec

MAX_RECORD_BYTES = 1 << 20
MAX_TEXT = 100_000
MAX_ID = 256
MAX_MENTIONS = 1000
MAX_META_BYTES = 2048
MILLISECONDS_FROM = 1e11
"""A larger number is milliseconds: as seconds it would be in the year 5138."""

_LATEST = 253_402_300_800  # the year 10000
_NUMBER = re.compile(r"-?\d+(\.\d+)?")

Id = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ID)]
Text = Annotated[str, msgspec.Meta(max_length=MAX_TEXT)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Seconds = Annotated[float, msgspec.Meta(ge=-MILLISECONDS_FROM, le=_LATEST * 1000)]


class BadEvent(ValueError):
    """A record that is not an event. The message names the cause and never quotes the record."""


class _Event(msgspec.Struct, tag_field="type", tag=str.lower, omit_defaults=True, gc=False):
    """Every event has a time, in Unix seconds."""

    ts: Seconds

    def __post_init__(self) -> None:
        if self.ts > MILLISECONDS_FROM:
            self.ts /= 1000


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

_JSON = msgspec.json.Decoder(Event)
_MSGPACK = msgspec.msgpack.Decoder(Event)
_MSGPACK_MAPS = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])
_FRAME = 5
"""A Schema Registry's frame: a zero byte, then the schema's id in four."""
_BINARY = re.compile(rb"(?!\s*\{).{0,31}[\x00-\x08\x0e-\x1f]", re.S)
_OTHER_CODEC = "the record is neither JSON nor msgpack: Avro and Protobuf are not read"


def decode(record: bytes | None) -> Event:
    """One event from JSON or msgpack. Most are already in canonical form, and take one call."""
    if record and len(record) <= MAX_RECORD_BYTES:
        try:
            decoder = _MSGPACK if record[0] in _MSGPACK_MAPS else _JSON
            event: Event = decoder.decode(record if record[0] else record[_FRAME:])
            return event
        except (ValueError, RecursionError, OverflowError):
            pass
    return from_fields(fields_of(record))


def fields_of(record: bytes | None) -> object:
    """What a record of JSON or msgpack holds."""
    if not record:
        raise BadEvent("the record is empty")
    if len(record) > MAX_RECORD_BYTES:
        raise BadEvent(f"the record is over the limit of {MAX_RECORD_BYTES} bytes")
    packed, framed = record[0] in _MSGPACK_MAPS, record[0] == 0
    if framed:
        record = record[_FRAME:]
    try:
        fields: object = (
            msgpack.unpackb(record, timestamp=1, strict_map_key=False)
            if packed
            else msgspec.json.decode(record)
        )
    except UnicodeDecodeError:
        raise BadEvent("the record is not valid UTF-8") from None
    except (RecursionError, msgpack.StackError):
        raise BadEvent("the record is nested too deeply") from None
    except (ValueError, TypeError, OverflowError) as error:
        if not packed and (framed or _BINARY.match(record)):
            raise BadEvent(_OTHER_CODEC) from None
        raise BadEvent("the record is not valid msgpack" if packed else str(error)) from None
    if framed and not isinstance(fields, dict):
        raise BadEvent(_OTHER_CODEC)
    return fields


def from_fields(fields: object) -> Event:
    """One event from a map, whose ids may be integers and whose `ts` may be a string."""
    if not isinstance(fields, Mapping):
        raise BadEvent("an event must be an object")
    clean: dict[str, object] = {
        k: v for k, v in fields.items() if isinstance(k, str) and k.isascii()
    }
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
        clean["ts"] = _seconds(ts)
    try:
        event: Event = msgspec.convert(clean, Event)
        msgspec.msgpack.encode(event)
    except UnicodeEncodeError:
        raise BadEvent("a string holds a lone surrogate") from None
    except msgspec.ValidationError as error:
        raise BadEvent(
            re.sub(r"^Invalid value .* - at", "Unknown event type - at", str(error), flags=re.S)
        ) from None
    return event


def _digits(value: object) -> object:
    return str(value) if type(value) is int else value


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _seconds(value: str | datetime) -> float:
    if isinstance(value, str):
        if _NUMBER.fullmatch(value := value.strip()):
            return float(value)
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            raise BadEvent(
                "`ts` must be Unix seconds or milliseconds, or an ISO 8601 date such as "
                "2025-01-31T09:30:00Z; in other forms the day and month are ambiguous"
            ) from None
    return min(value.replace(tzinfo=value.tzinfo or UTC).timestamp(), MILLISECONDS_FROM)


def key_of(event: Event) -> str:
    """The Kafka key."""
    return event.user_id if isinstance(event, GraphEvent) else event.session_id
