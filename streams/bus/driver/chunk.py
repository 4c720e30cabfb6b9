"""What passes between the consumer and the worker."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from streams.bus.kafka.clients import Record
from streams.bus.kafka.positions import Partition, Position


class RestartNeeded(Exception):
    """The worker's memory may no longer match Kafka. A start from what is stored mends it."""


@dataclass
class Chunk:
    """One fetch from one topic. A position may move with no record, past a transaction's marker."""

    records: Mapping[Partition, list[Record]]
    positions: Mapping[Partition, Position]  # after these records
    round: int  # a chunk from before a rebalance is dropped, and fetched again by its new owner
    taken: bool = False
    done: asyncio.Event = field(default_factory=asyncio.Event)

    def parts(self, most_bytes: float) -> Iterator["Chunk"]:
        """The same records in order, cut wherever their values pass so many bytes."""
        records: dict[Partition, list[Record]] = {}
        size = 0
        for where, rows in self.records.items():
            for record in rows:
                if size >= most_bytes:
                    ends = {
                        each: Position(taken[-1].offset + 1, self.positions[each].log)
                        for each, taken in records.items()
                    }
                    yield Chunk(records, ends, self.round)
                    records, size = {}, 0
                records.setdefault(where, []).append(record)
                size += len(record.value or b"")
        yield Chunk(records, self.positions, self.round)


class Owner(Protocol):
    """What the consumer asks of the worker."""

    def restore(self, changelog: Partition, records: list[Record], position: int) -> None:
        """Recover a table from records that end at `position`."""

    async def resume(self, where: Partition, start: int, committed: Position | None) -> Position:
        """Where to read an input from, now that its log begins at `start`."""

    async def overrun(self, where: Partition, start: int, read: Position) -> Position:
        """Where to go on, when the broker no longer has the next offset."""

    async def take_over(self, positions: Mapping[Partition, Position]) -> None:
        """The tables are recovered, and these inputs are about to be read."""

    async def let_go(self) -> None:
        """The partitions are about to be given out anew."""

    def fail(self, error: BaseException) -> None:
        """Stop, without writing or committing any more."""
