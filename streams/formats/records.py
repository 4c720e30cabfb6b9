"""Records in JSON: one on each line, or a list of them, or objects that take several lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

import msgspec

from streams.formats.documents import ITEM, End, Layout, Record, walk
from streams.formats.source import Problem, Source
from streams.wire import MAX_RECORD_BYTES, BadEvent, fields_of

T = TypeVar("T")

_WRAPPED = re.compile(rb'\s*\{\s*"(comments|data|events|items|messages|results|rows)"\s*:\s*\[')
_NOT_LINES = re.compile(rb'\s*+(?:\[\s*+(?:\{|\]?\s*+$)|\{[ \t]*+[\r\n]\s*+")')


def layout_of(source: Source) -> Layout | None:
    """None for JSON Lines."""
    if wrapped := _WRAPPED.match(source.start):
        return Layout([(wrapped[1].decode(), ITEM)])
    return Layout([(), (ITEM,)]) if _NOT_LINES.match(source.start) else None


def records_of(source: Source) -> Iterator[tuple[int, object] | Problem | None]:
    """Each with its number. A line is given as bytes, since its reader knows what to expect."""
    if layout := layout_of(source):
        for part in walk(source, layout):
            if not isinstance(part, End):
                yield (part.number, part.fields) if isinstance(part, Record) else part
    else:
        for number, line in enumerate(source.lines(), 1):
            yield None if line.isspace() else (number, line)


def shaped(record: object, kind: type[T]) -> T:
    """A foreign record as a struct, which has the fields that are read."""
    if isinstance(record, bytes):
        if len(record) <= MAX_RECORD_BYTES:
            with suppress(ValueError, RecursionError):
                return msgspec.json.decode(record, type=kind, strict=False)
        record = fields_of(record)
    try:
        return msgspec.convert(record, kind, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise BadEvent(str(error)) from None
