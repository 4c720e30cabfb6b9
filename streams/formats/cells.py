"""Splits lines into rows of cells, and keeps a stray quote from swallowing the rows after it."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from streams.formats.source import Problem, Source
from streams.times import Dates, seconds_of
from streams.wire import MAX_RECORD_BYTES, BadEvent

Line = tuple[int, str | None]
"""Its number and its text; None for one over the limit."""

_DECADE = 10 * 365 * 86400


def lines_of(source: Source) -> Iterator[Line]:
    for number, line in enumerate(source.lines(), 1):
        try:
            yield number, line.decode() if len(line) <= MAX_RECORD_BYTES else None
        except UnicodeDecodeError:
            raise source.not_utf8(number) from None


def split_line(line: str, delimiter: str, padded: bool) -> list[str]:
    """One line by itself. A quote that does not enclose a whole cell is text."""
    between, space = re.escape(delimiter), " *+" * padded
    cell = rf'{space}(?:"((?:[^"]|"")*+)" *+|([^{between}]*+)){between}'
    found = re.findall(cell, line.rstrip("\r\n") + delimiter)
    return [quoted.replace('""', '"') or plain for quoted, plain in found]


def split_rows(
    source: Source, lines: Iterator[Line], delimiter: str, padded: bool, time_at: int | None
) -> Iterator[tuple[int, list[str]] | Problem]:
    """`padded` is whether spaces follow each delimiter, and `time_at` the column of times."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    taken: list[Line] = []  # for the present row
    again: list[Line] = []

    def feed() -> Iterator[str]:
        size = 0
        while line := again.pop() if again else next(lines, None):
            size = size * bool(taken) + len(line[1] or "")
            taken.append(line)
            if line[1] is None or size > MAX_RECORD_BYTES:
                raise csv.Error
            yield line[1]

    def alone(line: Line) -> list[str]:
        return split_line(line[1] or "", delimiter, padded)

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=padded
            ):
                if (
                    len(taken) > 1
                    and time_at is not None
                    and _swallows(cells, taken, alone, time_at)
                ):
                    yield source.problem(
                        taken[0][0],
                        f'a quote (") opens a cell that ends only on line {taken[-1][0]}, around '
                        "what look like rows: remove the stray quote, and they will be read",
                    )
                else:
                    yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error:  # the quote that began it was never closed as a cell's is
            if len(taken) > 1:
                again.append(taken.pop())
            for line in taken:
                if line[1] is None:
                    yield source.problem(line[0], f"over the limit of {MAX_RECORD_BYTES} bytes")
                else:
                    yield line[0], alone(line)
            taken.clear()


def _swallows(
    cells: list[str], lines: list[Line], split: Callable[[Line], list[str]], time_at: int
) -> bool:
    """Whether most of a row's further lines, and its last, would be rows by themselves.

    They are not read as such, since a comment could then put words in other people's mouths.
    """

    def is_row(line: Line) -> bool:
        own = split(line)
        times = own[time_at : time_at + 1] + own[time_at - len(cells) :][:1]  # from either end
        return len(own) >= min(len(cells), 4) and any(_near(ts, cells[time_at]) for ts in times)

    further = [line for line in lines[1:] if (line[1] or "").strip()]
    return (
        time_at < len(cells) and is_row(lines[-1]) and 2 * sum(map(is_row, further)) > len(further)
    )


def _near(one: str, other: str) -> bool:
    for order in "day-first", "month-first":
        with suppress(BadEvent):
            return abs(seconds_of(one, Dates(order)) - seconds_of(other, Dates(order))) < _DECADE
    return re.sub(r"\d+", "0", one) == re.sub(r"\d+", "0", other) and bool(re.search(r"\d", one))
