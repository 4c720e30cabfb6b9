"""Events from the files named on the command line, and the flags that say how to read them."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from typer import Argument, Option

from streams.cli.options import settings_of
from ucd_core.progress import Progress, silent

if TYPE_CHECKING:
    from streams.events import Event
    from streams.formats.source import Problem
    from ucd_core.model import Model

Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        help="JSON, CSV, TSV or an export, plain, .gz or .zst; - is standard input.",
    ),
]
OrFiles = Annotated[
    list[str] | None, Argument(metavar="[FILE]...", help="Read these, and not the cluster.")
]
Format = Literal[
    "jsonl",
    "csv",
    "tsv",
    "discord",
    "reddit",
    "telegram",
    "twitch",
    "youtube",
    "jetstream",
    "instagram",
]


@dataclass(frozen=True)
class FileFlags:
    """A command with a parameter `reading` of this type has each field as a flag."""

    form: Annotated[
        Format | None,
        Option(
            "--format",
            metavar="NAME",
            help=f"One of {', '.join(get_args(Format))}. By default, jsonl or csv by the name.",
        ),
    ] = None
    encoding: Annotated[str | None, Option(help="The files' encoding, if it is not UTF-8.")] = None
    columns: Annotated[
        list[str] | None,
        Option(
            "--map",
            metavar="FIELD=COLUMN",
            help="Read a field from another column, or a path such as author.id. Repeatable.",
        ),
    ] = None
    dates: Annotated[
        Literal["day-first", "month-first", "day-number"] | None,
        Option(help="How to read 01/02/2025, or a spreadsheet's 45688.4."),
    ] = None
    timezone: Annotated[
        str | None,
        Option(metavar="ZONE", help="For times with no offset, as in Asia/Tokyo. By default, UTC."),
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
        from streams.formats.dates import zone_called
        from streams.formats.mapping import columns_from

        def refuse(problem: "Problem") -> None:
            warn(problem)
            on_problem(problem)

        columns, zone = columns_from(self.columns or []), zone_called(self.timezone)
        options = Options(self.form, self.encoding, columns, self.dates, zone)
        return read_events(files, options, refuse, progress)

    def events_for(
        self,
        model: "Model",
        files: list[str],
        progress: Progress = silent,
        on_problem: Callable[["Problem"], None] = lambda problem: None,
    ) -> Iterable[Sequence["Event"]]:
        """The same, for a model that is going to encode all of them."""
        from streams.formats.source import is_pipe
        from streams.offline.cores import on_cores

        batches, live = self.events(files, progress, on_problem), any(map(is_pipe, files))
        return on_cores(model, batches, settings_of().cores, live)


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
