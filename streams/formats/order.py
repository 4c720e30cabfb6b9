"""A stable sort by `ts`, in bounded memory: sorted runs go to a spool, and are then merged."""

import heapq
import math
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from typing import Protocol, TypeVar

import msgspec

from streams.formats.spool import Spool
from ucd_core.progress import Progress

RUN = 4 << 20
"""Bytes of msgpack that are sorted at a time."""
BATCH, BATCH_BYTES = 4096, 1 << 20
_STEP = 64
_TS = attrgetter("ts")


class Timed(Protocol):
    """What can be sorted."""

    ts: float


T = TypeVar("T", bound=Timed)


def by_time(records: Iterator[T], kind: object, progress: Progress) -> Iterator[list[T]]:
    """Batches of the records, which are of the type `kind`. All are read before any is given."""
    with Spool[T](kind) as spool:
        stretches: list[tuple[int, int]] = []
        latest = math.inf
        for run in _runs(records):
            start = stretches.pop()[0] if latest <= run[0].ts else spool.written
            for at in range(0, len(run), 2 * _STEP):
                spool.write(run[at : at + 2 * _STEP])
            stretches.append((start, spool.written))
            latest = run[-1].ts
        merged = heapq.merge(*(spool.read(*each) for each in stretches), key=_TS)
        while batch := _batch(merged, spool):
            yield batch
            progress("in order of time", spool.read_back, spool.written)


def _runs(records: Iterator[T]) -> Iterator[list[T]]:
    run: list[T] = []
    size = 0
    while more := list(islice(records, _STEP)):
        run += more
        size += len(msgspec.msgpack.encode(more))
        if size >= RUN:
            yield sorted(run, key=_TS)
            run, size = [], 0
    if run:
        yield sorted(run, key=_TS)


def _batch(merged: Iterator[T], spool: Spool[T]) -> list[T]:
    batch: list[T] = []
    enough = spool.read_back + BATCH_BYTES
    while len(batch) < BATCH and spool.read_back < enough and (more := [*islice(merged, _STEP)]):
        batch += more
    return batch
