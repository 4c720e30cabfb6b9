"""The graph: the follows agent writes each edge to a table, and every worker reads all of it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition

from streams.bus.driver.store import ChangelogStore
from streams.bus.driver.transport import Records
from streams.bus.kafka import clients
from streams.bus.stages.intake import Intake
from streams.detect.erasure import Erasures
from streams.detect.graph import edges
from streams.events import GraphEvent
from streams.settings import Settings

GATHER_SECONDS = 0.25
"""Edges are written at most this often, because scoring waits for each write."""


class Follows:
    """An edge stays on whichever partition it came by: readers settle it by its time."""

    def __init__(self, intake: Intake) -> None:
        self._intake, self._flushed = intake, 0.0
        self.stores: dict[int, ChangelogStore] = {}
        self._unwritten: dict[int, dict[bytes, GraphEvent]] = defaultdict(dict)

    async def handle(self, records: Records) -> None:
        for tp, rows in records.items():
            found: list[tuple[Any, Any]] = await self._intake.events(rows, of_graph=True)
            pairs = [pair for _, event in found for pair in edges.keyed(event)]
            stored = self.stores[tp.partition].get([key for key, _ in pairs])
            winners = self._unwritten[tp.partition]
            for (key, event), value in zip(pairs, stored, strict=True):
                standing = winners.get(key) or (edges.unpack(value) if value else None)
                if standing is None or edges.precedence(event) > edges.precedence(standing):
                    winners[key] = event
        if time.monotonic() - self._flushed > GATHER_SECONDS:
            await self.flush()

    async def flush(self) -> None:
        unwritten, self._unwritten = self._unwritten, defaultdict(dict)
        await asyncio.gather(
            *(
                self.stores[number].write(
                    {key: edges.pack(event) for key, event in winners.items()}
                )
                for number, winners in unwritten.items()
            )
        )
        self._flushed = time.monotonic()

    async def erase(self, erasures: Erasures, now: float) -> None:
        await self.flush()
        for store in self.stores.values():
            erased = [
                k for k, value in store.items() if erasures.covers_edge(edges.unpack(value), now)
            ]
            await store.write(dict.fromkeys(erased))

    def drop(self) -> None:
        self.stores.clear()
        self._unwritten.clear()


async def tail_graph(
    settings: Settings, topic: str, partitions: int
) -> AsyncIterator[tuple[list[GraphEvent], bool]]:
    """The graph's changelog from its start, for ever, and whether its backlog has been read."""
    reader = AIOKafkaConsumer(
        **clients.connection(settings), enable_auto_commit=False, auto_offset_reset="earliest"
    )
    await reader.start()
    every = [TopicPartition(topic, number) for number in range(partitions)]
    reader.assign(every)
    behind = await reader.end_offsets(every)
    while True:
        fetched = await reader.getmany(timeout_ms=50 if behind else 1000, max_records=5000)
        behind = {tp: end for tp, end in behind.items() if await reader.position(tp) < end}
        yield (
            [edges.unpack(r.value) for rows in fetched.values() for r in rows if r.value],
            not behind,
        )
