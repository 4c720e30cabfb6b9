"""Events from the files named on the command line."""

from collections.abc import Iterator

from streams.cli.terminal import warn
from streams.events import Event
from streams.formats import Options, read_events
from streams.formats.source import Source
from streams.formats.table import FIELDS
from ucd_core.errors import UcdError
from ucd_core.progress import Progress, silent


def events_of(
    files: list[str],
    form: str | None,
    encoding: str | None,
    mapped: list[str] | None,
    progress: Progress = silent,
) -> Iterator[list[Event]]:
    """Bad records go to standard error, with their line numbers."""
    columns = {}
    for pair in mapped or ():
        name, _, column = pair.partition("=")
        if name not in FIELDS or not column:
            raise UcdError(
                f"--map {pair}: write FIELD=COLUMN, with a field from {', '.join(FIELDS)}"
            )
        columns[name] = column

    def on_progress(source: Source) -> None:
        progress(f"reading {source.name}", *source.position())

    return read_events(files, Options(form, encoding, columns), warn, on_progress)
