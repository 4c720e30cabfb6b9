"""The people stage: keep each target's account, and send the alerts about campaigns."""

import asyncio
import logging
from collections.abc import Iterator, Mapping

from streams.bus.driver.chunk import Chunk
from streams.bus.driver.store import ChangelogStore, Changes
from streams.bus.kafka.clients import Record
from streams.bus.stages.sending import Sender
from streams.bus.stages.stage import Context
from streams.bus.stages.write_back import WriteBack
from streams.clock import Timer
from streams.detect.erasure import Erasures
from streams.detect.people import notices, person
from streams.detect.people.notices import Notice, Sighting
from streams.detect.people.rules import MONTH
from streams.detect.people.table import Arrival, People

log = logging.getLogger("ucd")


class _Shard:
    """One partition's people. Only those who changed since the last checkpoint are in memory."""

    def __init__(self, store: ChangelogStore) -> None:
        self._stored = WriteBack(store, person.key_of, person.pack, person.unpack)
        self.people = People(self._stored.get)
        self.people.learn_of(self._stored.values())

    def changes(self) -> Changes:
        changed, self.people.loaded = self.people.loaded, {}
        return self._stored.changes({user: p if p.rows else None for user, p in changed.items()})


class PeopleStage:
    """A replay changes nothing, because an account knows the comments that it holds."""

    table = "people"

    def __init__(self, context: Context) -> None:
        self._context, self._sender = context, Sender(context)
        self.store_every = context.settings.checkpoint_every
        self._sweep = Timer(context.clock, context.settings.evict_after / 10)
        self._shards: dict[int, _Shard] = {}

    def take_over(self, stores: Mapping[int, ChangelogStore]) -> None:
        self._shards = {partition: _Shard(store) for partition, store in stores.items()}

    async def apply(self, chunk: Chunk) -> None:
        context = self._context
        arrival = Arrival(ceiling=context.clock.now(), heard=context.clock.now())
        for where, records in chunk.records.items():
            people = self._shards[where.partition].people
            steps = context.pipeline.follow(people, self._notices(records), arrival)
            await self._sender.alerts(await context.scorer.run(steps))

    def changes(self, partition: int) -> Changes:
        return self._shards[partition].changes()

    async def erase(self, partition: int, erasures: Erasures, now: float) -> None:
        people, judge = self._shards[partition].people, self._context.pipeline.judge
        await self._sender.alerts(await asyncio.to_thread(people.erase, erasures, judge))

    def evict(self) -> None:
        """A row stays for a month from when it came, so no lag shorter than that loses one."""
        context = self._context
        if self._sweep.due():
            wall, stream = context.clock.now(), context.activity.stream_time
            now = stream if stream > 0 else wall  # this worker may have no sessions to tell by
            for shard in self._shards.values():
                shard.people.sweep(now, context.settings.episode_gap, wall - MONTH)

    def _notices(self, records: list[Record]) -> Iterator[Notice]:
        erasures = self._context.intake.erasures
        for record in records:
            try:
                notice = notices.unpack(record.value or b"")
            except (ValueError, LookupError):
                log.warning("skipped a record of %s that is not ours", record.topic)
                continue
            ts = min(notice.ts, record.timestamp / 1000)
            author = notice.user_id if isinstance(notice, Sighting) else None
            if not (erasures.covers(notice.target, ts) or erasures.covers(author, ts)):
                yield notice
