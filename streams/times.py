"""The forms that a `ts` may have, and their Unix seconds."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import partial
from typing import NamedTuple

from dateutil import parser

from streams.wire import BadEvent

MAX_DATE = 100
LATEST = 1e11
"""The year 5138. A larger number is not seconds, but a finer unit."""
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


class AmbiguousDate(BadEvent):
    """Its day and its month could each be the other."""


class Dates(NamedTuple):
    """How to read a date that does not say so itself."""

    order: str | None = None  # day-first or month-first
    zone: tzinfo = UTC


_PLAIN_DATES = Dates()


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
        return from_number(float(ts), dates.zone)
    if not isinstance(ts, datetime):
        raise BadEvent(_NO_DATE)
    return min(ts.replace(tzinfo=ts.tzinfo or dates.zone).timestamp(), LATEST)


def order_of(date: str) -> tuple[str, str | None] | None:
    """For a date such as 31/01/2025: its separator, and its order if only one will fit."""
    if not (found := _YEAR_LAST.search(date[:MAX_DATE])) or int(found[1]) == int(found[3]):
        return None
    first, second = int(found[1]), int(found[3])
    return found[2], "day-first" if first > 12 else "month-first" if second > 12 else None


def from_number(ts: float, zone: tzinfo = UTC) -> float:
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
