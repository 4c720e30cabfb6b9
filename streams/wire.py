"""From the bytes of a record, in JSON or msgpack, to its fields."""

import json
import re
from contextlib import suppress

import msgpack
import msgspec

MAX_RECORD_BYTES = 1 << 20
MSGPACK_MAPS = frozenset([*range(0x80, 0x90), 0xDE, 0xDF])
FRAME = 5
"""A Schema Registry's frame: a zero byte, then the schema's id in four."""
_BINARY = re.compile(rb"(?!\s*\{).{0,31}[\x00-\x08\x0e-\x1f]", re.S)
_OTHER_CODEC = "the record is neither JSON nor msgpack: Avro and Protobuf are not read"
_HALF_EMOJI = re.compile(
    rb"\\(?:(\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|u[dD][89a-fA-F]\w\w)"  # as JSON escapes
    rb"|\xf0\x9f[\x80-\xbf]?+(?![\x80-\xbf])|\xe2[\x98-\x9e](?![\x80-\xbf])"  # as UTF-8
)


class BadEvent(ValueError):
    """A record that is not an event. The message names the cause and never quotes the record."""


def fields_of(record: bytes | None) -> object:
    """What a record of JSON or msgpack holds."""
    if not record:
        raise BadEvent("the record is empty")
    if len(record) > MAX_RECORD_BYTES:
        raise BadEvent(f"the record is over the limit of {MAX_RECORD_BYTES} bytes")
    packed, framed = record[0] in MSGPACK_MAPS, record[0] == 0
    if framed:
        record = record[FRAME:]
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
