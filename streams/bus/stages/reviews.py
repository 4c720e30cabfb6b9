"""The reviews stage: join verdicts to their alerts, and tell the sessions what follows."""

import asyncio
import logging
from collections.abc import Iterator, Mapping

from streams.bus.driver.chunk import Chunk
from streams.bus.driver.store import ChangelogStore, Changes
from streams.bus.kafka.clients import Record
from streams.bus.kafka.topics import partition_of
from streams.bus.stages.sending import Sender
from streams.bus.stages.stage import Context
from streams.bus.stages.write_back import WriteBack
from streams.clock import Timer
from streams.detect.erasure import Erasures
from streams.detect.reviews import records
from streams.detect.reviews.precision import Tally
from streams.detect.reviews.records import Brief, Part
from streams.detect.reviews.table import Reviews

log = logging.getLogger("ucd")


class _Shard:
    """One partition's reviews. Only those that changed since the last checkpoint are in memory."""

    def __init__(self, store: ChangelogStore) -> None:
        self._stored = WriteBack(store, records.key_of, records.pack, records.unpack)
        self.reviews = Reviews(self._stored.get)
        self.reviews.learn_of(self._stored.values())

    def changes(self) -> Changes:
        changed, self.reviews.loaded = self.reviews.loaded, {}
        return self._stored.changes(changed)


class ReviewsStage:
    """A review lives on the partition of its `incident_id`, so a verdict may need a hop."""

    table = "reviews"

    def __init__(self, context: Context) -> None:
        self._context, self._sender = context, Sender(context)
        self.store_every = min(context.settings.checkpoint_every, 1)  # a refit reads what is stored
        self._sweep = Timer(context.clock, context.settings.evict_after / 10)
        self._partitions = context.topics[context.names.reviews].partitions
        self.take_over({})

    def take_over(self, stores: Mapping[int, ChangelogStore]) -> None:
        self._shards = {partition: _Shard(store) for partition, store in stores.items()}
        self._context.activity.tallies = {}
        for partition in stores:
            self._tally(partition)

    async def apply(self, chunk: Chunk) -> None:
        context = self._context
        for where, found in chunk.records.items():
            reviews = self._shards[where.partition].reviews
            if where.topic == context.names.verdicts:
                parts: list[Part] = [*await context.intake.verdicts(found)]
            else:
                parts = list(self._parts(found))
            await self._sender.for_review([p for p in parts if self._home(p) != where.partition])
            own = [part for part in parts if self._home(part) == where.partition]
            await self._sender.rulings(reviews.apply(own, context.clock.now()))
            if any(part.incident_id in reviews.judged for part in own):
                self._tally(where.partition)

    def changes(self, partition: int) -> Changes:
        return self._shards[partition].changes()

    async def erase(self, partition: int, erasures: Erasures, now: float) -> None:
        await asyncio.to_thread(self._shards[partition].reviews.erase, erasures)
        self._tally(partition)

    def evict(self) -> None:
        if self._sweep.due():
            now, settings = self._context.clock.now(), self._context.settings
            for partition, shard in self._shards.items():
                shard.reviews.sweep(now - settings.retention, now - settings.verdict_retention)
                self._tally(partition)

    def _home(self, part: Part) -> int:
        return partition_of(part.incident_id.encode(), self._partitions)

    def _tally(self, partition: int) -> None:
        judged = self._shards[partition].reviews.judged
        self._context.activity.tallies[partition] = Tally.of(judged.values())

    def _parts(self, found: list[Record]) -> Iterator[Part]:
        erasures = self._context.intake.erasures
        for record in found:
            try:
                part = records.unpack_part(record.value or b"")
            except (ValueError, LookupError):
                log.warning("skipped a record of %s that is not ours", record.topic)
                continue
            if not (isinstance(part, Brief) and part.is_erased(erasures, record.timestamp / 1000)):
                yield part
