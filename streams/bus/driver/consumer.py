"""Faust's consumer, overridden. tests/bus/test_driver.py fails when the code under it changes.

Left alone, Faust commits offsets without checking sends, acknowledges an event whose agent raised,
and spends about 100 µs on each record. So here:

- an agent gets one `Chunk` for each fetch, and the next fetch waits until it is done;
- nothing is acknowledged, and offsets are committed only by `commit_positions`;
- changelog records go straight to their table, and Faust's recovery hears only of the progress.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from typing import Any

from aiokafka import errors
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from faust.types.tuples import ConsumerMessage

from streams.bus.driver.chunk import Chunk, Owner, RestartNeeded
from streams.bus.driver.thread import ConsumerThread
from streams.bus.kafka.clients import Record
from streams.bus.kafka.positions import Partition, Position
from streams.clock import Clock, Timer

FETCH_SECONDS, DELIVERY_SECONDS, STALLED_SECONDS = 0.2, 30.0, 300.0


class Consumer(driver.Consumer):
    """`live`: the tables are recovered, and the inputs stand at their committed offsets."""

    round = 0
    assigned = live = False

    def serve(self, owner: Owner, clock: Clock) -> None:
        """Call before the app starts."""
        self._owner, self._clock, self._stalled = owner, clock, Timer(clock, STALLED_SECONDS)
        self._fetching = asyncio.Lock()  # a seek never overtakes a fetch that is under way
        self._fetched: dict[Partition, Position] = {}

    def _new_consumer_thread(self) -> ConsumerThread:
        return ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def _in_thread(self, method: Any, *arguments: Any) -> Any:
        return await self._thread.call_thread(method, self._thread, *arguments)

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self.assigned = False
        await self._owner.let_go()
        self.live, self.round = False, self.round + 1
        self._thread.be_strict(False)
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self.assigned, self.live, self.round = True, False, self.round + 1
        await super().on_partitions_assigned(assigned, generation_id)
        if not assigned:  # a spare worker: Faust has nothing to recover, and would never seek
            self._standing_by = asyncio.create_task(self.perform_seek())

    async def seek_wait(self, partitions: Mapping[TP, int]) -> None:
        async with self._fetching:
            await super().seek_wait(partitions)

    async def perform_seek(self) -> None:
        """Faust calls this when recovery is over, and would cancel it if it took long."""
        try:
            await asyncio.shield(self._go_live(self.round))
        except Exception as error:
            self._owner.fail(error)

    def _holds(self, started: int) -> bool:
        return self.assigned and started == self.round

    async def _go_live(self, started: int) -> None:
        async with self._fetching:
            if not self._holds(started):
                return
            inputs = [Partition(*tp) for tp in self.assignment() if not self._is_changelog_tp(tp)]
            asking = asyncio.gather(
                self._in_thread(ConsumerThread.commits, inputs),
                self._in_thread(ConsumerThread.starts, inputs),
            )
            while started == self.round and not asking.done():  # a rebalance can strand it
                await asyncio.wait([asking], timeout=FETCH_SECONDS)
            if not self._holds(started):
                return
            commits, starts = asking.result()
            positions = {p: await self._owner.resume(p, starts[p], commits.get(p)) for p in inputs}
            if self._holds(started) and await self._in_thread(ConsumerThread.go_to, positions):
                await self._owner.take_over(positions)
                self._fetched, self.live = dict(positions), self._holds(started)

    async def commit_positions(self, positions: Mapping[Partition, Position]) -> bool:
        """False if the group has moved on without this worker."""
        if self.live and positions and not await self._in_thread(ConsumerThread.store, positions):
            self.live = False
        return self.live

    def lag(self) -> int:
        """Input records that have not been fetched yet."""
        if not self.live or self.app.rebalancing:
            return 0
        ends = {where: self.highwater(TP(*where)) or 0 for where in self._fetched}
        return sum(max(ends[where] - at.offset, 0) for where, at in self._fetched.items())

    async def leave(self) -> None:
        """Tell the group, so that it need not wait out the session."""
        self.live = False
        await self._in_thread(ConsumerThread.leave)

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's warnings about idle streams rest on acknowledgements, which are not used."""

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Any]]:
        try:
            async for tp, message in self._messages():
                self._read_offset.clear()  # or Faust drops a message whose offset seems old
                yield tp, message
        except Exception as error:
            self._owner.fail(error)

    async def _messages(self) -> AsyncIterator[tuple[TP, Any]]:
        async with self._fetching:
            started, live = self.round, self.live
            # Until it ends a rebalance, Faust may empty the agents' queues.
            flowing = self.flow_active and self.assigned and not (live and self.app.rebalancing)
            active = self._get_active_partitions() if flowing else ()
            wanted = {tp for tp in active if self._is_changelog_tp(tp) != live}
            fetched, offsets = await self._fetch(wanted, live) if wanted else ({}, {})
            if started != self.round:
                return
            for where, offset in () if live else offsets.items():
                self._owner.restore(where, fetched.get(where, []), offset)
            chunks = self._chunks(fetched, offsets) if live else []
        if live or fetched or not self.assigned:
            self._stalled.restart()
        elif self._stalled.expired:
            raise RestartNeeded("the recovery of the tables has stalled")
        if not wanted:
            await asyncio.sleep(0.02)
        for where, offset in () if live else offsets.items():
            yield self._message(where, offset, None)
        for chunk in chunks:
            where, position = next(iter(chunk.positions.items()))
            yield self._message(where, position.offset, chunk)
            await self._until_done(chunk)

    async def _fetch(
        self, partitions: Collection[TP], live: bool
    ) -> tuple[dict[Partition, list[Record]], dict[Partition, int]]:
        try:
            fetched, offsets = await self._in_thread(
                ConsumerThread.fetch, partitions, FETCH_SECONDS
            )
        except errors.OffsetOutOfRangeError as error:
            if not live:
                raise RestartNeeded("a changelog is shorter than its table") from None
            starts = await self._in_thread(ConsumerThread.starts, error.args[0])
            moved = {p: await self._owner.overrun(p, starts[p], self._fetched[p]) for p in starts}
            await self._in_thread(ConsumerThread.go_to, moved)
            self._fetched |= moved
            return {}, {}
        return fetched, offsets

    def _chunks(
        self, fetched: Mapping[Partition, list[Record]], offsets: Mapping[Partition, int]
    ) -> list[Chunk]:
        """One for each topic whose reading has moved on."""
        moved = {
            where: Position(offset, self._fetched[where].log)
            for where, offset in offsets.items()
            if offset != self._fetched[where].offset
        }
        self._fetched |= moved
        return [
            Chunk(
                {where: rows for where, rows in fetched.items() if where.topic == topic},
                {where: at for where, at in moved.items() if where.topic == topic},
                self.round,
            )
            for topic in {where.topic for where in moved}
        ]

    async def _until_done(self, chunk: Chunk) -> None:
        delivery = Timer(self._clock, DELIVERY_SECONDS)
        while chunk.round == self.round and not chunk.done.is_set():
            try:
                await asyncio.wait_for(chunk.done.wait(), FETCH_SECONDS)
            except TimeoutError:
                if not chunk.taken and delivery.expired:
                    raise RestartNeeded("Faust did not deliver a chunk") from None

    def _message(self, where: Partition, position: int, chunk: Chunk | None) -> tuple[TP, Any]:
        tp, generation = TP(*where), self.app.consumer_generation_id
        return tp, ConsumerMessage(
            *where, position - 1, self._clock.now(), 0, [], None, chunk, None, 0, 0, tp,
            generation_id=generation,
        )  # fmt: skip
