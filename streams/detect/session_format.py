"""A session's stored form, and the migration of earlier ones."""

import math

import msgspec

from streams.detect.incidents.case import case_of
from streams.detect.incidents.sorting import sort_afresh
from streams.detect.sessions.remarks import Standing
from streams.detect.sessions.window import FORMAT, Header, Session
from streams.stored import check_format

_SESSION, _HEADER = msgspec.msgpack.Decoder(Session), msgspec.msgpack.Decoder(Header)
pack = msgspec.msgpack.Encoder().encode


def key_of(session_id: str) -> bytes:
    """In the table. The prefix keeps every id apart from the keys that Faust and the store use."""
    return b"s" + session_id.encode()


def unpack(data: bytes) -> Session:
    if check_format(data, FORMAT, "session") == 1:
        return _from_format_1(data)
    return _SESSION.decode(data)


def peek(data: bytes) -> Header:
    check_format(data, FORMAT, "session")
    return _HEADER.decode(data)


def _from_format_1(data: bytes) -> Session:
    """It had one alert state for the whole session. That goes to the strongest incident."""
    _, *fields, band, level, offsets = msgspec.msgpack.decode(data)
    session = msgspec.convert([FORMAT, *fields, offsets], Session)
    if session.window or level:
        incident = sort_afresh(session, math.inf)
        if level:
            named = len(case_of(session, incident).aggressors)
            incident.standing = Standing(
                session.name_next(session.episode), band, level, level, named
            )
    return session
