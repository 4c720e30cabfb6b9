"""Events in JSON, under their own names or those that `--map` gives."""

from collections.abc import Iterator
from contextlib import suppress

from streams.events import decode
from streams.formats.dates import Calendar
from streams.formats.mapping import Mapper, paths_of
from streams.formats.options import Item, Options, converted
from streams.formats.records import layout_of, records_of
from streams.formats.source import Problem, Source
from streams.wire import BadEvent, fields_of


def read(source: Source, options: Options) -> Iterator[Item]:
    paths, unused = paths_of(options), set(filter(None, options.columns.values()))

    def times_in(source: Source) -> Iterator[object]:
        for record in records_of(source):
            if record and not isinstance(record, Problem):
                with suppress(BadEvent):
                    yield at_path(_object(record[1]), paths["ts"])

    def events(record: object) -> Iterator[Item]:
        fields = _object(record)
        unused.difference_update([p for p in unused if p in fields or p.split(".")[0] in fields])
        return mapper.events({name: at_path(fields, path) for name, path in paths.items()})

    mapper = Mapper(source, options, Calendar(source, options, times_in), bool(options.columns))
    if layout_of(source) or options != Options(options.format, options.encoding):
        yield from converted(source, records_of(source), events)
        for path in sorted(unused):
            yield source.problem(1, f"--map names `{path}`, which no record has")
        return
    for number, line in enumerate(source.lines(), 1):
        try:
            yield decode(line)
        except BadEvent:
            yield from converted(source, [None if line.isspace() else (number, line)], events)


def at_path(value: object, path: str) -> object:
    """In a list, a number picks an item, and a key is looked up in each item."""
    if isinstance(value, dict) and path in value:
        return value[path]
    key, _, rest = path.partition(".")
    if isinstance(value, dict):
        return at_path(value.get(key), rest) if rest else None
    if not isinstance(value, list):
        return None
    if key.isdecimal():
        item = value[int(key)] if int(key) < len(value) else None
        return at_path(item, rest) if rest else item
    found = (at_path(item, path) for item in value if isinstance(item, dict))
    return [each for each in found if each is not None]


def _object(record: object) -> dict[object, object]:
    fields = fields_of(record) if isinstance(record, bytes) else record
    if not isinstance(fields, dict):
        raise BadEvent("an event must be an object")
    return fields
