"""The records inside a JSON document, one at a time."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import ijson

from streams.formats.source import Problem, Source
from streams.formats.tokens import tokens_of
from streams.wire import MAX_RECORD_BYTES

Place = tuple[object, ...]
"""The keys that lead to a value, with ITEM for each list on the way."""
ITEM = None

_DEEPER = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class Layout(NamedTuple):
    """Where the records are, and the *heads*: the objects that hold them. Only `keys` are read."""

    records: Collection[Place]
    keys: Collection[object] | None = None
    heads: Collection[Place] = ()
    head_keys: Collection[object] = ()


class Record(NamedTuple):
    """`head` has what was read of it so far."""

    number: int
    fields: dict[object, object]
    head: dict[object, object]


class End(NamedTuple):
    """A head has no more records."""

    head: dict[object, object]


def walk(source: Source, layout: Layout) -> Iterator[Record | End | Problem | None]:
    """None comes with `source.drained`, where a pipe may have nothing more for now."""
    source.unit = "record"
    ways = {place[:end] for place in layout.records for end in range(len(place) + 1)}
    path: list[object] = []
    head: dict[object, object] = {}
    record: dict[object, object] | None = None
    builder, found = None, False
    number = kept = depth = 0  # `depth` is within a value that is built or passed over whole
    for tokens, size in tokens_of(source):
        source.drained = False
        for kind, value in tokens:
            step = _DEEPER.get(kind, 0)
            if depth:
                pass
            elif kind == "map_key":
                path[-1] = value
                continue
            elif step < 0:
                path.pop()
                if record is not None:
                    over = f"the record is over the limit of {MAX_RECORD_BYTES} bytes"
                    fits = kept <= MAX_RECORD_BYTES
                    yield Record(number, record, head) if fits else source.problem(number, over)
                    record, kept = None, 0
                elif kind == "end_map" and tuple(path) in layout.heads:
                    yield End(head)
                continue
            elif record is not None:
                wanted = layout.keys is None or path[-1] in layout.keys
                builder = ijson.ObjectBuilder() if wanted and kept <= MAX_RECORD_BYTES else None
            elif (place := tuple(path)) in ways and step:
                path.append(ITEM)
                if kind == "start_array":
                    found = found or (*place, ITEM) in layout.records
                elif place in layout.records:
                    number, record, kept, found = number + 1, {}, 0, True
                elif place in layout.heads:
                    head, kept = {}, 0
                continue
            elif place in layout.records:
                yield source.problem(number := number + 1, "a record must be an object")
            elif place and place[:-1] in layout.heads and place[-1] in layout.head_keys:
                builder = ijson.ObjectBuilder()
            depth += step
            if builder:
                builder.event(kind, value)
                if not depth:
                    (head if record is None else record)[path[-1]] = builder.value
                    builder = None
        if builder or (record is not None and not depth):
            kept += size
            builder = builder if kept <= MAX_RECORD_BYTES else None
        source.drained = True
        yield None
    if layout.heads and not found:
        key = next(iter(layout.records))[-2]
        yield Problem(source.name, 1, f"the file has no list of `{key}`")
