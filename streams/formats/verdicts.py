"""Files of verdicts: JSON Lines, or CSV with the same four names as columns."""

from collections.abc import Iterator

from streams import verdicts
from streams.events import BadEvent, fields_of
from streams.formats.rows import read_rows
from streams.formats.source import Problem, Source, open_source
from streams.verdicts import Verdict
from ucd_core.errors import UcdError


def read_verdicts(path: str, encoding: str | None = None) -> list[Verdict]:
    """One bad line refuses the file. A row whose `verdict` is empty has not been reviewed."""
    found, tabular = [], path.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".tab"))
    with open_source(path, encoding) as source:
        for line, record in _rows(source) if tabular else enumerate(source.lines(), 1):
            try:
                if not isinstance(record, bytes):
                    found.append(verdicts.from_fields(record))
                elif not record.isspace():
                    found.append(verdicts.from_fields(fields_of(record)))
            except BadEvent as error:
                raise UcdError(str(source.problem(line, error))) from None
    return found


def _rows(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    for row in read_rows(source, Verdict.__struct_fields__):
        if isinstance(row, Problem):
            raise UcdError(str(row))
        if row and row[1]["verdict"].strip():
            yield row[0], {name: cell.strip() for name, cell in row[1].items()}
