"""Rows of a CSV or TSV file as spreadsheets save it: any delimiter, a title above the header."""

import csv
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import zip_longest

from streams.events import MAX_RECORD_BYTES
from streams.formats.source import Problem, Source
from ucd_core.errors import UcdError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50


def column_name(cell: str) -> str:
    return "_".join(cell.replace("-", " ").casefold().split())


def _text(source: Source) -> Iterator[str]:
    for number, line in enumerate(source.lines(), 1):
        try:
            yield line.decode()
        except UnicodeDecodeError:
            raise UcdError(
                f"{source.name}: line {number} is not UTF-8: save the file as UTF-8, or name its "
                "encoding, as in --encoding cp1252"
            ) from None


def _header(
    source: Source, lines: Iterator[str], needed: Collection[str], renamed: Mapping[str, str]
) -> tuple[int, str, list[str]]:
    """The first line that has every needed column: its number, its delimiter and its names."""
    nearest = set(needed)
    for number, line in zip(range(1, HEADER_WITHIN), lines, strict=False):
        for delimiter in DELIMITERS:
            cells = map(
                column_name,
                next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []),
            )
            names = [renamed.get(name, "" if name in renamed.values() else name) for name in cells]
            if not (missing := set(needed) - set(names)):
                for name, count in Counter(names).items():
                    if count > 1 and name in needed:
                        raise UcdError(
                            f"{source.name}: line {number}: two columns are called {name}"
                        )
                return number, delimiter, names
            nearest = min(nearest, missing, key=len)
    raise UcdError(
        f"{source.name}: found no header with the column {', '.join(sorted(nearest))}: "
        f"rename it, or for events pass --map {min(nearest)}=YOUR_COLUMN"
    )


def read_rows(
    source: Source, needed: Collection[str], columns: Mapping[str, str] | None = None
) -> Iterator[tuple[int, dict[str, str]] | Problem | None]:
    """Each row's first line number and its cells by column; None for an empty row."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    renamed = {column_name(column): name for name, column in (columns or {}).items()}
    lines = _text(source)
    above, delimiter, names = _header(source, lines, {*needed, *renamed.values()}, renamed)
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=False)
    while True:
        line = above + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            last = above + reader.line_num
            yield source.problem(
                line, f"unbalanced quotes or an overlong cell, up to line {last} ({error})"
            )
            continue
        if any(cell.strip() for cell in cells[len(names) :]):
            yield source.problem(
                line,
                f"{len(cells)} cells under {len(names)} columns: "
                f"quote text that holds {delimiter!r}",
            )
        else:
            yield (
                (line, dict(zip_longest(names, cells[: len(names)], fillvalue="")))
                if "".join(cells).strip()
                else None
            )
