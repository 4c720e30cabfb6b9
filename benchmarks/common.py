"""What several benchmarks share."""

import csv
import statistics
import time
from pathlib import Path

from streams.events import Event
from streams.formats import Options, read_events

SETS = ("myspace", "dota", "formspring", "chinese")
CACHE = Path(".cache/benchmarks")


def events_in(path: Path) -> list[Event]:
    return [event for batch in read_events([str(path)], Options(), print) for event in batch]


def load_set(folder: Path) -> tuple[list[Event], dict[str, bool], dict[str, str]]:
    """A folder's events, and each labelled session's label and group."""
    with (folder / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    labels = {row["session_id"]: row["label"] == "1" for row in rows}
    return (
        events_in(folder / "events.jsonl.gz"),
        labels,
        {r["session_id"]: r["group"] for r in rows},
    )


def batches(events: list[Event]) -> list[list[Event]]:
    return [events[at : at + 4096] for at in range(0, len(events), 4096)]


def spread(values: list[float], digits: int = 0) -> str:
    """The mean, and the standard deviation over repeats."""
    deviation = f" ± {statistics.stdev(values):,.{digits}f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):,.{digits}f}{deviation}"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def timed(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
