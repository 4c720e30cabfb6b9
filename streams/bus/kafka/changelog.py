"""How a table is written to Kafka, and read back. Every reader of a changelog goes through here.

A worker that was paused can wake and write after its partition has a new owner. Each record
therefore carries its owner's term, and a reader skips records whose term is older than one that it
has seen. Whoever recovers the partition writes those keys again, for compaction to keep.
"""

import struct
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import NamedTuple

from aiokafka import TopicPartition
from kafka import KafkaConsumer

from streams.bus.kafka import clients
from streams.bus.kafka.clients import Record
from streams.settings import Settings

ROLL = b"_roll"
"""The key of a tombstone that changes no value. A table's own keys start with a letter."""
FIRST_STEP = 1000

_TERM = struct.Struct(">qi")


class Writer(NamedTuple):
    """What a record's headers say of the worker that wrote it."""

    term: bytes = b""
    erased: bytes = b""  # the stamp of the erasures that the partition was clear of

    @classmethod
    def of(cls, next_offset: int, generation: int, erased: bytes) -> "Writer":
        """The changelog's end only grows, so it orders terms even if the group is made anew."""
        return cls(_TERM.pack(next_offset, generation), erased)

    @property
    def headers(self) -> list[tuple[str, bytes]]:
        return [(name, value) for name, value in self._asdict().items() if value]


class Changelog:
    """One reading of a table's changelog. It remembers each partition's latest true writer."""

    def __init__(self, topic: str, writers: dict[int, Writer] | None = None) -> None:
        self.topic, self.writers = topic, writers or {}
        self._admitted: dict[int, object] = {}  # the headers of that writer's latest record

    def admits(self, record: Record) -> bool:
        """Call on each record in turn. False for one whose writer had lost the partition.

        A term that begins after its own record comes from an earlier topic of the same name.
        """
        if record.headers == self._admitted.get(record.partition):
            return True
        headers, last = dict(record.headers), self.writers.get(record.partition, Writer())
        term = headers.get("term", last.term)
        if term < last.term or (term and _TERM.unpack(term)[0] > record.offset):
            return False
        self.writers[record.partition] = Writer(term, headers.get("erased", b""))
        self._admitted[record.partition] = record.headers
        return True

    def _changes(self, records: Iterable[Record]) -> Iterator[Record]:
        return (record for record in records if self.admits(record) and record.key != ROLL)

    def read(self, reader: KafkaConsumer, last: int | None = None) -> Iterator[Record]:
        """The changes that it holds now, or those in the `last` offsets of each partition."""
        return self._changes(clients.read_topic(reader, self.topic, last))

    def find(self, reader: KafkaConsumer, partition: int, key: bytes) -> bytes | None:
        """A key's value. Reads from further and further back, to find a recent one quickly."""
        where = clients.partitions_of(reader, self.topic)[partition]
        first, ends = reader.beginning_offsets([where])[where], reader.end_offsets([where])
        step = FIRST_STEP
        while ends[where] > first:
            start, found = max(first, ends[where] - step), None
            self.writers, self._admitted = {}, {}
            lead_in = {where: max(first, start - FIRST_STEP)}  # to learn the term at `start`
            for record in self._changes(clients.read_range(reader, lead_in, ends)):
                found = record if record.key == key and record.offset >= start else found
            if found:
                return found.value
            ends[where], step = start, step * 4
        return None

    async def follow(
        self, settings: Settings, partitions: int
    ) -> AsyncIterator[tuple[list[Record], bool]]:
        """The changes from the start, for ever, and whether the backlog has been read."""
        reader = clients.async_consumer(settings)
        await reader.start()
        every = [TopicPartition(self.topic, number) for number in range(partitions)]
        reader.assign(every)
        behind = await reader.end_offsets(every)
        while True:
            fetched = await reader.getmany(timeout_ms=50 if behind else 1000, max_records=5000)
            behind = {tp: end for tp, end in behind.items() if await reader.position(tp) < end}
            yield [each for rows in fetched.values() for each in self._changes(rows)], not behind
