"""Read events from files and pipes, in any supported format."""

from collections.abc import Callable, Iterator, Sequence

from streams.events import Event
from streams.formats import instagram, jetstream, jsonl, table
from streams.formats.source import Item, Options, Problem, Source, open_source
from ucd_core.errors import UcdError

__all__ = ["Options", "Problem", "read_events"]

_TABLES = (".csv", ".tsv", ".tab")


def read_events(
    paths: Sequence[str],
    options: Options,
    on_problem: Callable[[Problem], None],
    on_progress: Callable[[Source], None] = lambda source: None,
) -> Iterator[list[Event]]:
    """Batches of events. A batch ends early when a pipe has nothing more to give for now."""
    good = bad = 0
    readers: dict[str, Callable[[Source, Options], Iterator[Item]]] = {
        "jsonl": jsonl.read,
        "csv": table.read,
        "tsv": table.read,
        "jetstream": jetstream.Reader(),
        "instagram": instagram.read,
    }
    for path in paths:
        tabular = path.lower().removesuffix(".gz").endswith(_TABLES)
        form = options.format or ("csv" if tabular else "jsonl")
        with open_source(
            path, options.encoding or ("latin-1" if form == "instagram" else None)
        ) as source:
            batch: list[Event] = []
            for item in readers[form](source, options):
                if isinstance(item, Problem):
                    bad += 1
                    on_problem(item)
                elif item is not None:
                    batch.append(item)
                if source.drained and batch:
                    good += len(batch)
                    yield batch
                    batch = []
                    on_progress(source)
            good += len(batch)
            yield batch
    if bad and not good:
        raise UcdError("none of the input could be read: check --format, --encoding and --map")
