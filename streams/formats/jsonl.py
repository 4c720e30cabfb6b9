"""JSON Lines: one event on each line."""

from collections.abc import Iterator

from streams.events import BadEvent, decode
from streams.formats.source import Item, Options, Source


def read(source: Source, options: Options) -> Iterator[Item]:
    for number, line in enumerate(source.lines(), 1):
        try:
            yield decode(line)
        except BadEvent as error:
            hint = ": pass --encoding" if "UTF-8" in str(error) else ""
            yield None if line.isspace() else source.problem(number, f"{error}{hint}")
