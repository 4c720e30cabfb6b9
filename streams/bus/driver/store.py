"""One partition of a table: its RocksDB database and its changelog, kept in step."""

import asyncio
from collections.abc import Iterator, Mapping

from rocksdict import Rdict, WriteBatch

from streams.bus.driver.chunk import RestartNeeded
from streams.bus.driver.transport import Producer, Table
from streams.bus.kafka.changelog import ROLL, Changelog, Writer
from streams.bus.kafka.clients import Record

Changes = Mapping[bytes, bytes | None]
"""New values by key. None deletes a key."""

FIRST_LEVEL_BYTES = 16 << 20
"""Four write buffers. Each compaction of those rewrites this level, by default of 256 MB."""

_OWN = b"\xff"  # a table's keys start with a letter
_TERM, _ERASED, _PURGED, _REPAIR = (_OWN + k for k in (b"term", b"erased", b"purged", b"repair:"))


class ChangelogStore:
    """The changelog is written first, so the database is never ahead of it."""

    def __init__(self, table: Table, partition: int, producer: Producer) -> None:
        self._table, self._partition, self._producer = table, partition, producer
        self._writer = Writer(*(self._value(key) for key in (_TERM, _ERASED)))

    @property
    def _db(self) -> Rdict:
        """Not kept, because Faust closes a database by dropping its last reference."""
        return self._table.database(self._partition)

    def _value(self, key: bytes) -> bytes:
        return self.get([key])[0] or b""

    @property
    def _next_offset(self) -> int:
        return int(self._value(self._table.offset_key) or -1) + 1

    def get(self, keys: list[bytes]) -> list[bytes | None]:
        return list(self._db.get(keys))  # type: ignore[arg-type]

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        offset_key = self._table.offset_key
        for key, value in self._db.items():
            if isinstance(key, bytes) and not key.startswith(_OWN) and key != offset_key:
                yield key, value

    def restore(self, records: list[Record], position: int) -> None:
        """Apply changelog records, all of those before `position`."""
        changelog = Changelog(self._table.changelog_topic_name, {self._partition: self._writer})
        known, changes = self._next_offset, dict[bytes, bytes | None]()
        for record in records:
            if record.offset >= known and record.key:
                if changelog.admits(record):
                    changes[record.key] = record.value
                else:
                    changes[_REPAIR + record.key] = b""
        if position > known:
            self._writer = changelog.writers[self._partition]
            self._store(changes, position)

    async def take_over(self, generation: int, erasures: bytes) -> None:
        """Begin a term. `erasures` is the stamp of those that new events are screened with."""
        self._db.set_options({"max_bytes_for_level_base": str(FIRST_LEVEL_BYTES)})
        erased = erasures if self.is_clear_of(erasures) else b""
        self._writer = Writer.of(self._next_offset, generation, erased)
        marks = [
            key
            for key in self._db.keys(from_key=_REPAIR)
            if isinstance(key, bytes) and key.startswith(_REPAIR)
        ]
        keys = [mark.removeprefix(_REPAIR) for mark in marks]
        await self.write(dict(zip(keys, self.get(keys), strict=True)))
        self._store(dict.fromkeys(marks), self._next_offset)

    async def write(self, changes: Changes) -> None:
        """Returns once both the changelog and the database hold the changes."""
        if not changes:
            return
        producer, topic = self._producer.raw, self._table.changelog_topic_name
        position, headers = self._next_offset, self._writer.headers
        batches = [producer.create_batch()]
        for key, value in changes.items():
            while batches[-1].append(key=key, value=value, timestamp=None, headers=headers) is None:
                batches.append(producer.create_batch())
        for batch in batches:
            count = batch.record_count()
            sent = await (await producer.send_batch(batch, topic, partition=self._partition))
            if sent.offset != position:
                raise RestartNeeded(f"another worker wrote to {topic} [{self._partition}]")
            position += count
        self._store(changes, position)

    async def roll(self) -> None:
        """Kafka never compacts the segment that it is writing, and closes one only on a write."""
        await self.write({ROLL: None})

    def is_clear_of(self, erasures: bytes) -> bool:
        """Whether this or an earlier owner has carried out the erasures with that stamp."""
        return self._writer.erased == erasures

    async def mark_clear_of(self, erasures: bytes) -> None:
        self._writer = self._writer._replace(erased=erasures)
        await self.roll()

    async def purge(self) -> None:
        """Rewrite the database's files once for each erasure, so that its data leaves the disk."""
        if self._value(_PURGED) != self._writer.erased:
            await asyncio.to_thread(self._db.compact_range, None, None)
            self._store({_PURGED: self._writer.erased}, self._next_offset)

    def _store(self, changes: Changes, position: int) -> None:
        batch = WriteBatch(raw_mode=True)
        for key, value in changes.items():
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        batch.put(_TERM, self._writer.term)
        batch.put(_ERASED, self._writer.erased)
        batch.put(self._table.offset_key, str(position - 1).encode())
        self._db.write(batch)
