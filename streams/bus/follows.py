"""The graph: the follows agent writes each edge to a table, and every worker reads all of it."""

import time
from collections.abc import AsyncIterator
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition

from streams.bus import clients
from streams.bus.intake import Intake
from streams.bus.ledger import Ledger
from streams.bus.transport import Records
from streams.detect import edges
from streams.detect.erasure import Erasures
from streams.events import GraphEvent
from streams.settings import Settings


async def store_follows(records: Records, intake: Intake, ledgers: dict[int, Ledger]) -> None:
    """An edge stays on whichever partition it came by: readers settle it by its time."""
    for tp, rows in records.items():
        found: list[tuple[Any, Any]] = await intake.events(rows, of_graph=True)
        pairs = [pair for _, event in found for pair in edges.keyed(event)]
        stored = ledgers[tp.partition].get([key for key, _ in pairs])
        winners: dict[bytes, GraphEvent] = {}
        for (key, event), value in zip(pairs, stored, strict=True):
            standing = winners.get(key) or (edges.unpack(value) if value else None)
            if standing is None or edges.precedence(event) > edges.precedence(standing):
                winners[key] = event
        await ledgers[tp.partition].write(
            {key: edges.pack(event) for key, event in winners.items()}
        )


async def erase_follows(ledger: Ledger, erasures: Erasures) -> None:
    now = time.time()
    erased = [
        key for key, value in ledger.items() if erasures.covers_edge(edges.unpack(value), now)
    ]
    await ledger.write(dict.fromkeys(erased))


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
