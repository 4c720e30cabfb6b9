"""What every reader takes and gives."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import TypeVar

from streams.events import Event
from streams.formats.source import Problem, Source
from streams.wire import BadEvent

Record = TypeVar("Record")
Made = TypeVar("Made")

Item = Event | Problem | None
"""What a reader gives for each record. None stands for one that holds nothing of use."""


@dataclass(frozen=True)
class Options:
    """The flags `--format`, `--encoding`, `--map`, `--dates` and `--timezone`."""

    format: str | None = None  # by default, from the file's name
    encoding: str | None = None
    columns: dict[str, str] = field(default_factory=dict)  # a field's column or path; "" for none
    dates: str | None = None
    zone: tzinfo = UTC


def converted(
    source: Source,
    records: Iterable[tuple[int, Record] | Problem | None],
    convert: Callable[[Record], Iterable[Made]],
) -> Iterator[Made | Problem | None]:
    """What each numbered record gives, or why it gives nothing."""
    for record in records:
        if record is None or isinstance(record, Problem):
            yield record
            continue
        try:
            made = list(convert(record[1]))
        except BadEvent as error:
            yield source.problem(record[0], error)
        else:
            yield from made if made else (None,)
