"""The events that a platform sends, and their validation."""

import json
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import partial
from typing import Annotated, Literal, NamedTuple, get_args

import msgpack
import msgspec
from dateutil import parser

MAX_RECORD_BYTES = 1 << 20
MAX_TEXT = 100_000
MAX_ID = 256
MAX_MENTIONS = 1000
MAX_META_BYTES = 2048
MAX_DATE = 100
LATEST = 1e11
"""The year 5138. A larger number is not seconds, but a finer unit."""

Id = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ID)]
Text = Annotated[str, msgspec.Meta(max_length=MAX_TEXT)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Seconds = Annotated[float, msgspec.Meta(ge=-LATEST, le=LATEST * 1e9)]


class BadEvent(ValueError):
    """A record that is not an event. The message names the cause and never quotes the record."""


class AmbiguousDate(BadEvent):
    """Its day and its month could each be the other."""


class Dates(NamedTuple):
    """How to read a date that does not say so itself."""

    order: str | None = None  # day-first or month-first
    zone: tzinfo = UTC


_PLAIN_DATES = Dates()


class _Event(msgspec.Struct, tag_field="type", tag=str.lower, omit_defaults=True, gc=False):
    """Every event has a time, in Unix seconds."""

    ts: Seconds

    def __post_init__(self) -> None:
        if self.ts > LATEST:
            self.ts = self.ts / 1e3 if 1e12 < self.ts < 1e13 else _from_number(self.ts)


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
_MSGPACK_MAPS = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])
_FRAME = 5
"""A Schema Registry's frame: a zero byte, then the schema's id in four."""
_BINARY = re.compile(rb"(?!\s*\{).{0,31}[\x00-\x08\x0e-\x1f]", re.S)
_OTHER_CODEC = "the record is neither JSON nor msgpack: Avro and Protobuf are not read"
_HALF_EMOJI = re.compile(
    rb"\\(?:(\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|u[dD][89a-fA-F]\w\w)"  # as JSON escapes
    rb"|\xf0\x9f[\x80-\xbf]?+(?![\x80-\xbf])|\xe2[\x98-\x9e](?![\x80-\xbf])"  # as UTF-8
)
_SURROGATE = re.compile("[\ud800-\udfff]")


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
            else _from_json(record)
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


def _from_json(record: bytes) -> object:
    try:
        return msgspec.json.decode(record)
    except ValueError:
        record = mended(record)
    if b"NaN" in record:  # as Python writes the gaps in a data frame
        with suppress(ValueError):
            return json.loads(record.decode(), parse_constant=lambda name: None)
    return msgspec.json.decode(record)


def mended(text: bytes) -> bytes:
    """JSON with U+FFFD in the place of each emoji that was cut in the middle."""
    return _HALF_EMOJI.sub(lambda found: found[0] if found[1] else "\ufffd".encode(), text)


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


_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_COMPACT = re.compile(r"(199\d|20\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)(?:([0-6]\d)(\d{3})?)?)?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([.,/ -])+(\d\d?)[.,/ -]+\d{2,4}(?![\d:])")
_IN_THE_WAY = re.compile(
    # A zone's name beside its offset: dateutil takes GMT+1 for an hour behind, as POSIX does.
    r"(?:GMT|UTC|(?<=:\d\d |[ \d][AP]M )(?![AP]M)[A-Z]{2,5}) ?(?=[+-]\d)"
    r"|(?<=[+-][01]\d{3}) \D+$|(?<=[+-]\d\d:\d\d) ?[A-Z(\[]\D+$"
    r"|(?<=/\d{4}):|[年月日]"
)
_ZONES = {
    "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4, "UT": 0,
    "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9,
    "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
"""Hours from UTC. Names with several common meanings, such as CST, IST and BST, are left out."""
_NO_DATE = "`ts` must be Unix time or a whole date, such as 2025-01-31T09:30:00Z"


def seconds_of(ts: object, dates: Dates = _PLAIN_DATES) -> float:
    """Unix seconds, from any form that `ts` may have."""
    if isinstance(ts, str):
        if _NUMBER.fullmatch(date := ts.strip()):
            return _compact(date, dates.zone) or seconds_of(float(date))
        try:
            ts = datetime.fromisoformat(date)
        except ValueError:
            ts = _from_words(date, dates)
    if (type(ts) is int or type(ts) is float) and -LATEST <= ts <= LATEST * 1e9:
        return _from_number(float(ts), dates.zone)
    if not isinstance(ts, datetime):
        raise BadEvent(_NO_DATE)
    return min(ts.replace(tzinfo=ts.tzinfo or dates.zone).timestamp(), LATEST)


def order_of(date: str) -> tuple[str, str | None] | None:
    """For a date such as 31/01/2025: its separator, and its order if only one will fit."""
    if not (found := _YEAR_LAST.search(date[:MAX_DATE])) or int(found[1]) == int(found[3]):
        return None
    first, second = int(found[1]), int(found[3])
    return found[2], "day-first" if first > 12 else "month-first" if second > 12 else None


def _from_number(ts: float, zone: tzinfo = UTC) -> float:
    if ts <= LATEST:
        return ts
    unit = 1e3 if ts <= LATEST * 1e3 else 1e6 if ts <= LATEST * 1e6 else 1e9
    return _compact(f"{ts:.0f}", zone) or ts / unit


def _compact(digits: str, zone: tzinfo) -> float | None:
    """20250131093000 and its like, which as Unix time would be in the 1970s or after 2600."""
    if found := _COMPACT.fullmatch(digits):
        year, month, day, hour, minute, second, milli = map(int, found.groups("0"))
        with suppress(ValueError):
            start = datetime(year, month, day, hour, minute, tzinfo=zone)
            return start.timestamp() + second + milli / 1000
    return None


def _from_words(date: str, dates: Dates) -> datetime:
    if len(date) > MAX_DATE:
        raise BadEvent(_NO_DATE)
    date = _IN_THE_WAY.sub(" ", unicodedata.normalize("NFKC", date).upper())
    order = None
    if shape := order_of(date):
        if not (order := dates.order or shape[1]):
            raise AmbiguousDate(
                "the day and month of `ts` are ambiguous: write 2025-01-31, or for a file pass "
                "--dates day-first or --dates month-first"
            )
        if shape[1] not in (None, order):
            raise BadEvent(f"`ts` is {shape[1]}, but --dates says {order}")
    unknown: list[str] = []

    def offset_of(name: str | None, offset: int | None) -> int | None:
        if name and offset is None and name not in _ZONES:
            unknown.append(name)
        return _ZONES[name] * 3600 if offset is None and name in _ZONES else offset

    parse = partial(parser.parse, date, dayfirst=order == "day-first", tzinfos=offset_of)
    try:
        moment: datetime = parse(default=datetime(1, 1, 1))
        moment.utcoffset()  # raises for one of a day or more
        whole = 1 not in moment.timetuple()[:3] or moment == parse(default=datetime(2, 3, 2))
    except (ValueError, ArithmeticError):
        whole = False
    if not whole:
        raise BadEvent(_NO_DATE)
    if unknown and dates.zone.tzname(moment) != unknown[0]:
        raise BadEvent(
            "the time zone of `ts` cannot be known from its letters: write its offset, or for a "
            "file pass a --timezone that has them, such as Asia/Kolkata for IST"
        )
    return moment
