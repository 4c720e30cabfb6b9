"""Events from the files named on the command line, and the flags that say how to read them."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from ucd_core.errors import UcdError
from ucd_core.progress import Progress, silent

if TYPE_CHECKING:
    from streams.events import Event
    from streams.formats.source import Problem, Source

Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...", help="Events: JSON Lines, CSV or TSV, plain or .gz; - is standard input."
    ),
]
OrFiles = Annotated[
    list[str] | None, Argument(metavar="[FILE]...", help="Read these, and not the cluster.")
]


@dataclass(frozen=True)
class FileFlags:
    """A command with a parameter `reading` of this type has each field as a flag."""

    form: Annotated[
        Literal["jsonl", "csv", "tsv", "jetstream", "instagram"] | None,
        Option("--format", help="The files' format. By default, from their names."),
    ] = None
    encoding: Annotated[str | None, Option(help="The files' encoding, if it is not UTF-8.")] = None
    columns: Annotated[
        list[str] | None,
        Option(
            "--map",
            metavar="FIELD=COLUMN",
            help="Read a field from a CSV column of another name. Repeatable.",
        ),
    ] = None

    def events(
        self,
        files: list[str],
        progress: Progress = silent,
        on_problem: Callable[["Problem"], None] = lambda problem: None,
    ) -> Iterator[list["Event"]]:
        """Bad records go to standard error, with their line numbers, and to `on_problem`."""
        from streams.cli.terminal import warn
        from streams.formats import Options, read_events
        from streams.formats.table import FIELDS

        columns = {}
        for pair in self.columns or ():
            name, _, column = pair.partition("=")
            if name not in FIELDS or not column:
                raise UcdError(
                    f"--map {pair}: write FIELD=COLUMN, with a field from {', '.join(FIELDS)}"
                )
            columns[name] = column

        def refuse(problem: "Problem") -> None:
            warn(problem)
            on_problem(problem)

        def on_progress(source: "Source") -> None:
            progress(f"reading {source.name}", *source.position())

        return read_events(files, Options(self.form, self.encoding, columns), refuse, on_progress)


def with_file_flags(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer should see it, with the flags in the place of `reading`."""
    own = dict(inspect.signature(command).parameters)
    if not own.pop("reading", None):
        return command
    flags = inspect.signature(FileFlags).parameters

    @wraps(command)
    def expanded(**given: object) -> None:
        chosen = {name: given.pop(name) for name in flags}
        command(reading=FileFlags(**chosen), **given)  # type: ignore[arg-type]

    expanded.__signature__ = inspect.Signature([*own.values(), *flags.values()])  # type: ignore[attr-defined]
    return expanded
