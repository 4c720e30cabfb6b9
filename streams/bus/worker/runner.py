"""Runs one keyed stage: its agent, its stores, and their checkpoints.

A checkpoint waits for what the stage has sent, then writes what it has changed, then commits. A
crash at any point therefore repeats work and loses none.
"""

import asyncio
from collections.abc import AsyncIterable, Callable, Mapping
from itertools import pairwise

from streams.bus.driver.app import build_table
from streams.bus.driver.chunk import Chunk
from streams.bus.driver.store import ChangelogStore
from streams.bus.driver.transport import App
from streams.bus.kafka.clients import Record
from streams.bus.kafka.positions import Partition, Position
from streams.bus.kafka.topics import HOUR
from streams.bus.stages.stage import Context, Stage
from streams.bus.worker.bookmarks import Bookmarks
from streams.bus.worker.topic_watch import TopicWatch
from streams.clock import Timer
from streams.detect.erasure import Erasures

FIRST_ROLL, ROLL_AFTER_ERASURE = 60.0, 2.0
"""Seconds until a changelog is written to, quiet or not. The wait then doubles, up to an hour."""
PART_BYTES = 96_000
"""The reader can take minutes over one fetch. It takes a second or two over this much, and then a
checkpoint, a rebalance or a signal has its turn."""


class StageRunner:
    """Knows nothing of what the stage's table holds."""

    def __init__(
        self,
        stage: Stage,
        app: App,
        context: Context,
        bookmarks: Bookmarks,
        watch: TopicWatch,
        fail: Callable[[BaseException], None],
    ) -> None:
        self.stage, self._app, self._consumer = stage, app, app.consumer
        self._context, self._bookmarks, self._watch, self._fail = context, bookmarks, watch, fail
        self._inputs = context.names.inputs(stage.table)
        self._reads = context.names.comments in self._inputs and context.settings.reader != "off"
        self.changelog = context.names.changelog(stage.table)
        self._table = build_table(app, stage.table, context.topics[self.changelog].partitions)
        app.agent(app.topic(*self._inputs, acks=False), name=stage.table)(self._agent)
        self.stores: dict[int, ChangelogStore] = {}
        self.accepting = False
        self._committed: dict[Partition, Position] = {}
        self._reached: dict[Partition, Position] = {}  # applied, and not yet in a checkpoint
        self._storing = asyncio.Lock()  # held while the stores change; taken before `context.lock`
        self._roll = Timer(context.clock, FIRST_ROLL)

    async def _agent(self, stream: AsyncIterable[Chunk]) -> None:
        async for chunk in stream:
            chunk.taken = True
            await self._watch.confirm()
            for part in chunk.parts(PART_BYTES) if self._reads else [chunk]:
                if not await self._apply(part):
                    break
            chunk.done.set()

    async def _apply(self, chunk: Chunk) -> bool:
        """False if its partitions are no longer this worker's to apply it to."""
        async with self._context.lock:
            if not (self.accepting and self._consumer.live and chunk.round == self._consumer.round):
                return False
            try:
                await self.stage.apply(chunk)
                self._reached |= chunk.positions
            except Exception as error:
                self._fail(error)
            return True

    def _store(self, partition: int) -> ChangelogStore:
        return ChangelogStore(self._table, partition, self._app.producer)

    def restore(self, partition: int, records: list[Record], position: int) -> None:
        self._store(partition).restore(records, position)

    async def take_over(self, positions: Mapping[Partition, Position]) -> None:
        """Work on those of these partitions that feed the stage, and forget any others."""
        async with self._storing, self._context.lock:
            self._committed = {p: at for p, at in positions.items() if p.topic in self._inputs}
            self._reached = dict(self._committed)  # so that even a silent partition has a commit
            numbers = sorted({where.partition for where in self._committed})
            self.stores = {number: self._store(number) for number in numbers}
            for store in self.stores.values():
                stamp = self._context.intake.erasures.stamp
                await store.take_over(self._app.consumer_generation_id, stamp)
            self.stage.take_over(self.stores)
            self.accepting, self._roll = bool(self.stores), Timer(self._context.clock, FIRST_ROLL)

    async def _still_owner(self) -> bool:
        """The broker refuses a commit from a worker that the group has dropped."""
        owner: bool = await self._consumer.commit_positions(self._committed)
        return owner

    async def checkpoint(self) -> None:
        """One partition at a time, with a pause between them, so that scoring never waits long."""
        async with self._storing:
            reached: dict[Partition, Position] = {}
            confirmed, rolling = False, self._roll.due()
            if rolling:
                self._roll.seconds = min(2 * self._roll.seconds, HOUR)
            for number, store in self.stores.items():
                async with self._context.lock:
                    for where in [each for each in self._reached if each.partition == number]:
                        reached[where] = self._reached.pop(where)
                    changes = self.stage.changes(number)
                if changes or rolling:
                    if not (confirmed := confirmed or await self._still_owner()):
                        return
                    await self._context.outbox.barrier()
                    await (store.write(changes) if changes else store.roll())
                    await asyncio.sleep(self.stage.store_every / 50 * self.accepting)
            if reached:
                await self._context.outbox.barrier()
                if await self._consumer.commit_positions(reached):
                    self._committed |= reached
                    self._bookmarks.note(reached)

    async def evict(self) -> None:
        async with self._storing, self._context.lock:
            if self._consumer.live:
                self.stage.evict()

    async def erase(self, erasures: Erasures) -> bool:
        """False if a rebalance came between. Each partition's files are rewritten while the next
        is being searched."""
        started, numbers = self._consumer.round, list(self.stores)
        for before, number in pairwise([None, *numbers, None]):
            async with self._storing:
                if not (self._consumer.live and started == self._consumer.round):
                    return False
                if numbers and not self.accepting:
                    return False
                clearing = [] if number is None else [self._clear(number, erasures)]
                purging = [] if before is None else [self.stores[before].purge()]
                if False in await asyncio.gather(*clearing, *purging):
                    return False
        self._roll = Timer(self._context.clock, ROLL_AFTER_ERASURE)
        return True

    async def _clear(self, number: int, erasures: Erasures) -> bool:
        """No partition is searched twice for one erasure."""
        store = self.stores[number]
        if not store.is_clear_of(erasures.stamp):
            async with self._context.lock:
                await self.stage.erase(number, erasures, self._context.clock.now())
                changes = self.stage.changes(number)
            if not await self._still_owner():
                return False
            await self._context.outbox.barrier()
            await store.write(changes)
            await store.mark_clear_of(erasures.stamp)
        return True
