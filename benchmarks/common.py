"""What several benchmarks share."""

import csv
import statistics
import time
import zlib
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from streams.events import Event
from tests.support.lines import events_in
from ucd_core.cues import Cue
from ucd_core.reader import Reader

SETS = ("myspace", "dota", "formspring", "chinese")
CACHE = Path(".cache/benchmarks")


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


def in_other_half(name: str) -> bool:
    return zlib.crc32(name.encode()) % 2 == 1


def auroc(labels: dict, final: dict, names=None) -> str:
    names = list(labels) if names is None else names
    known = [labels[name] for name in names]
    return f"{roc_auc_score(known, [final[name] for name in names]):.3f}" if any(known) else ""


def rates(labels: dict, alerted) -> list[str]:
    """The shares of the bullying and of the harmless sessions that alerted."""
    sides = ([name in alerted for name in labels if labels[name] == side] for side in (1, 0))
    return [f"{np.mean(side):.1%}" if side else "" for side in sides]


def read_once() -> None:
    """Have the reader remember each text. Figures of quality read the same ones often."""
    read, known = Reader.__call__, {}

    def remembering(reader: Reader, texts: list[str]) -> np.ndarray:
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, read(reader, new), strict=True))
        return np.array([known[text] for text in texts], np.float32).reshape(-1, len(Cue))

    Reader.__call__ = remembering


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
