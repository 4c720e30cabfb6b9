"""Read events from files and pipes, in any supported format."""

from collections.abc import Callable, Iterator, Sequence

from streams.events import Event
from streams.formats import instagram, jsonl, table
from streams.formats.exports import discord, jetstream, reddit, telegram, twitch, youtube
from streams.formats.exports.threads import Threads
from streams.formats.inputs import Inputs, Reader
from streams.formats.options import Options
from streams.formats.source import Problem
from ucd_core.errors import UcdError
from ucd_core.progress import Progress, silent

__all__ = ["Options", "Problem", "read_events"]

_MAPPED = ("jsonl", "csv", "tsv")
_READERS: dict[str, Reader[Event]] = {
    "jsonl": jsonl.read,
    "csv": table.read,
    "tsv": table.read,
    "discord": discord.read,
    "reddit": reddit.read,
    "telegram": telegram.read,
    "twitch": twitch.read,
    "youtube": youtube.read,
    "instagram": instagram.read,
}


def read_events(
    paths: Sequence[str],
    options: Options,
    on_problem: Callable[[Problem], None],
    progress: Progress = silent,
) -> Iterator[list[Event]]:
    """Batches of events: those of all the files in order of time, then each pipe's as they come."""
    if options.columns and options.format not in (None, *_MAPPED):
        raise UcdError(f"--map is for CSV and JSON of your own, not for --format {options.format}")
    inputs = Inputs(paths, options, on_problem, progress)
    if options.format == "jetstream":
        commits = inputs.batches(lambda form: jetstream.read, jetstream.Commit)
        yield from map(Threads().events, commits)
    else:
        yield from inputs.batches(_READERS.__getitem__, Event)
    if inputs.misencoded:
        raise UcdError(str(inputs.misencoded))
    if inputs.refused and not inputs.read:
        raise UcdError("none of the input could be read: check --format, --encoding and --map")
