"""Rows of a CSV or TSV file as spreadsheets save it: any delimiter, a title above the header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice, zip_longest

from streams.formats.cells import Line, lines_of, split_line, split_rows
from streams.formats.source import Problem, Source
from ucd_core.errors import UcdError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50


class NoColumn(UcdError):
    """A table has no header with the columns `missing`."""

    def __init__(self, source: Source, missing: Collection[str]) -> None:
        self.missing = sorted(missing)
        super().__init__(f"{source.name} has no column {', '.join(self.missing)}")


def column_name(cell: str) -> str:
    return "_".join(unicodedata.normalize("NFKC", cell).replace("-", " ").casefold().split())


def _names(cells: list[str], known: Collection[str]) -> list[str]:
    """`Session ID` and `sessionId` both stand for a known `session_id`."""
    names = list(map(column_name, cells))
    absent = {name.replace("_", ""): name for name in known if name not in names}
    return [name if name in known else absent.get(name.replace("_", ""), name) for name in names]


def _header(
    source: Source, lines: Iterator[Line], needed: Collection[str], known: Collection[str]
) -> tuple[str, bool, list[str]]:
    """The first line that has every needed column: its delimiter, its padding and its names."""
    nearest = set(needed)
    for number, line in islice(lines, HEADER_WITHIN):
        for delimiter in DELIMITERS:
            names = _names(split_line(line or "", delimiter, padded=True), known)
            if not (missing := set(needed) - set(names)):
                for name, count in Counter(names).items():
                    if count > 1 and name in known:
                        raise UcdError(
                            f"{source.name}: line {number}: two columns are called {name}"
                        )
                padded = not re.search(rf"{re.escape(delimiter)}[^ \r\n]", line or "")
                return delimiter, padded, names
            nearest = min(nearest, missing, key=len)
    raise NoColumn(source, nearest)


def read_rows(
    source: Source, needed: Collection[str], optional: Collection[str] = (), time: str | None = None
) -> Iterator[tuple[int, dict[str, str]] | Problem | None]:
    """Each row's first line number and its cells by column; None for an empty row.

    `time` names the needed column that holds each row's time.
    """
    source.expect_content()
    lines, known = lines_of(source), {*needed, *optional}
    delimiter, padded, names = _header(source, lines, needed, known)
    for row in split_rows(source, lines, delimiter, padded, names.index(time) if time else None):
        if isinstance(row, Problem):
            yield row
            continue
        line, cells = row
        if len(cells) > len(names) and "".join(cells[len(names) :]).strip():
            yield source.problem(
                line,
                f"{len(cells)} cells under {len(names)} columns: "
                f"quote text that holds {delimiter!r}",
            )
        elif "".join(cells).strip():
            yield line, dict(zip_longest(names, cells[: len(names)], fillvalue=""))
        else:
            yield None
