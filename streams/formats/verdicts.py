"""Files of verdicts: JSON, or a table with the same four names as columns."""

from collections.abc import Iterator

from streams import verdicts
from streams.formats.options import converted
from streams.formats.records import records_of
from streams.formats.rows import read_rows
from streams.formats.source import Problem, is_table, open_source
from streams.formats.values import value_of
from streams.verdicts import Verdict
from streams.wire import fields_of
from ucd_core.errors import UcdError


def read_verdicts(path: str) -> list[Verdict]:
    """One bad record refuses the file."""
    found = []
    with open_source(path) as source:
        source.takes_encoding = False
        if is_table(path):
            items = converted(source, read_rows(source, Verdict.__struct_fields__), _in_row)
        else:
            items = converted(source, records_of(source), _in_record)
        for item in filter(None, items):
            if isinstance(item, Problem):
                raise UcdError(str(item))
            found.append(item)
    return found


def _in_row(cells: dict[str, str]) -> Iterator[Verdict]:
    """A row whose `verdict` is empty has not been reviewed."""
    fields = {name: value_of(name, cells[name]) for name in Verdict.__struct_fields__}
    if fields["verdict"]:
        yield verdicts.from_fields(fields)


def _in_record(record: object) -> Iterator[Verdict]:
    yield verdicts.from_fields(fields_of(record) if isinstance(record, bytes) else record)
