"""One partition of a table: its RocksDB database and its changelog, kept in step.

The changelog is written first, so the database is never ahead of it.

A worker that was paused can wake and write after its partition has a new owner. Each record
therefore carries its owner's term, and a reader skips records whose term is older than one that it
has seen. Whoever recovers the partition writes those keys again, for compaction to keep.
"""

import asyncio
import struct
from collections.abc import Iterator, Mapping
from typing import Any

from rocksdict import WriteBatch

from streams.bus.driver.transport import RestartNeeded, Table

_TERM, _REPAIR = b"\xffterm", b"\xffrepair:"  # the tables' own keys start with a letter


class ChangelogStore:
    def __init__(self, table: Table, partition: int, producer: Any) -> None:
        self._table, self._partition, self._producer = table, partition, producer
        self._term = b""

    @property
    def _db(self) -> Any:
        """Not kept, because Faust closes a database by dropping its last reference."""
        return self._table.database(self._partition)

    @property
    def _next_offset(self) -> int:
        return int(self._db.get(self._table.offset_key) or -1) + 1

    def get(self, keys: list[bytes]) -> list[bytes | None]:
        return list(self._db.get(keys))

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        offset_key = self._table.offset_key
        return (item for item in self._db.items() if item[0][0] != 0xFF and item[0] != offset_key)

    def restore(self, records: list[Any], position: int) -> None:
        """Apply changelog records, all of those before `position`."""
        known, term = self._next_offset, self._db.get(_TERM) or b""
        changes: dict[bytes, bytes | None] = {}
        for record in records:
            if record.offset >= known and record.key:
                written_in = dict(record.headers).get("term", term)
                if written_in < term:
                    changes[_REPAIR + record.key] = b""
                else:
                    changes[record.key], term = record.value, written_in
        if position > known:
            self._store(changes | {_TERM: term}, position)

    async def take_over(self, generation: int) -> None:
        """The changelog's end only grows, so it orders terms even if the group is made anew."""
        self._term = struct.pack(">qi", self._next_offset, generation)
        marks = [key for key in self._db.keys(from_key=_REPAIR) if key.startswith(_REPAIR)]
        keys = [mark.removeprefix(_REPAIR) for mark in marks]
        await self.write(dict(zip(keys, self.get(keys), strict=True)))
        self._store(dict.fromkeys(marks), self._next_offset)

    async def write(self, changes: Mapping[bytes, bytes | None]) -> None:
        """None deletes a key. Returns once both the changelog and the database hold the changes."""
        if not changes:
            return
        producer, topic = self._producer.raw, self._table.changelog_topic_name
        position, headers = self._next_offset, [("term", self._term)]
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
        self._store({**changes, _TERM: self._term}, position)

    async def purge(self) -> None:
        """Rewrite the database's files, so that deleted values leave the disk."""
        await asyncio.to_thread(self._db.compact_range, None, None)

    def _store(self, changes: Mapping[bytes, bytes | None], position: int) -> None:
        batch = WriteBatch(raw_mode=True)
        for key, value in changes.items():
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        batch.put(self._table.offset_key, str(position - 1).encode())
        self._db.write(batch)
