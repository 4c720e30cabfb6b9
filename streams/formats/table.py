"""Events in CSV or TSV, with the field names as columns."""

from collections.abc import Iterator

from streams.formats.dates import Calendar
from streams.formats.mapping import META, Mapper, paths_of
from streams.formats.options import Item, Options, converted
from streams.formats.rows import NoColumn, column_name, read_rows
from streams.formats.source import Problem, Source
from ucd_core.errors import UcdError

COMMENT = ("session_id", "user_id", "text")


def read(source: Source, options: Options) -> Iterator[Item]:
    columns = {name: column_name(path) for name, path in paths_of(options).items()}
    time = columns["ts"]
    needed = {time, *(columns[name] for name in options.columns if name in columns)}

    def rows(source: Source) -> Iterator[tuple[int, dict[str, str]] | Problem | None]:
        return read_rows(source, needed, columns.values(), time)

    def times_in(source: Source) -> Iterator[str]:
        return (row[1][time] for row in rows(source) if row and not isinstance(row, Problem))

    def events(cells: dict[str, str]) -> Iterator[Item]:
        if not present:
            present.update(_present(source, columns, cells))
        if not cells[time][:1].isdigit() and column_name(cells[time].lstrip("\ufeff")) == time:
            return iter(())  # the header again, in files that were joined
        return mapper.events({name: cells[column] for name, column in present.items()})

    present: dict[str, str] = {}
    mapper = Mapper(source, options, Calendar(source, options, times_in), foreign=True)
    try:
        yield from converted(source, rows(source), events)
    except NoColumn as error:
        name = next(name for name in columns if columns[name] in error.missing)
        alone = ", or --map session_id= for a file that is one chat" * (name == "session_id")
        raise UcdError(f"{error}: pass --map {name}=YOUR_COLUMN{alone}") from None


def _present(source: Source, columns: dict[str, str], cells: dict[str, str]) -> dict[str, str]:
    """The column of each field that the table has."""
    present = {name: name for name in cells if name.startswith(META)}
    present |= {name: column for name, column in columns.items() if column in cells}
    absent = [name for name in COMMENT if name in columns and name not in present]
    if absent and "type" not in present:
        raise NoColumn(source, absent)
    return present
