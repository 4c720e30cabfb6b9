"""Every override of Faust's internals. tests/bus/test_transport.py fails when those change.

Left alone, Faust commits offsets without checking sends, acknowledges an event whose agent raised,
and spends about 100 µs on each record. So here:

- an agent gets one `Chunk` for each fetch, and the next fetch waits until it is done;
- nothing is acknowledged, and offsets are committed only by `commit_offsets`;
- changelog records go straight to their table, and Faust's recovery hears only of the progress.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import faust
from aiokafka import errors
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from faust.types.tuples import ConsumerMessage

FETCH_SECONDS, BROKER_WAIT_MS = 0.2, 15
DELIVERY_SECONDS, STALLED_SECONDS = 30.0, 300.0

Records = Mapping[TP, list[Any]]


class RestartNeeded(Exception):
    """The worker's memory may no longer match Kafka. A start from what is stored mends it."""


@dataclass
class Chunk:
    records: Records
    round: int  # a chunk from before a rebalance is dropped, and fetched again by its new owner
    taken: bool = False
    done: asyncio.Event = field(default_factory=asyncio.Event)


class Owner(Protocol):
    """What the consumer tells the worker."""

    async def take_over(self, partitions: set[TP]) -> None: ...
    async def let_go(self) -> None: ...
    def restore(self, partition: TP, records: list[Any], position: int) -> None: ...
    def fail(self, error: BaseException) -> None: ...


class _Thread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: Any) -> Any:
        """One request at a time goes to a broker, so while it waits on idle partitions, busy ones
        wait too. Faust lets it wait 1.5 s."""
        consumer = super()._create_worker_consumer(transport)
        consumer._fetch_max_wait_ms = BROKER_WAIT_MS
        return consumer


class Consumer(driver.Consumer):
    owner: Owner
    round = 0
    assigned = live = False
    """`live`: the tables are recovered, and the inputs stand at their committed offsets."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._fetching = asyncio.Lock()  # a seek never overtakes a fetch that is under way
        self._last_committed: dict[TP, int] = {}
        self._fetched: dict[TP, int] = {}
        self._advanced = time.monotonic()

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self.assigned = False
        await self.owner.let_go()
        self.live, self.round = False, self.round + 1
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
            self.owner.fail(error)

    async def _go_live(self, started: int) -> None:
        async with self._fetching:
            if not self.assigned or started != self.round:
                return
            inputs = {tp for tp in self.assignment() if not self._is_changelog_tp(tp)}
            rewinding = asyncio.ensure_future(self._thread.call_thread(self._rewind, inputs))
            while started == self.round and not rewinding.done():  # a rebalance can strand it
                await asyncio.wait([rewinding], timeout=FETCH_SECONDS)
            if (
                self.assigned
                and started == self.round
                and (positions := rewinding.result()) is not None
            ):
                await self.owner.take_over(inputs)
                self._fetched = dict(positions)
                self._last_committed, self.live = positions, self.assigned and started == self.round

    async def _rewind(self, inputs: set[TP]) -> dict[TP, int] | None:
        """Faust leaves a partition that has no commit wherever its last fetch ended."""
        raw = self._thread._ensure_consumer()
        partitions = driver.ensure_aiokafka_TPset(inputs)
        try:
            committed = await raw.seek_to_committed(*partitions) if partitions else {}
            if new := [tp for tp in partitions if committed[tp] is None or committed[tp] <= 0]:
                await raw.seek_to_beginning(*new)
            return {TP(*tp): await raw.position(tp) for tp in partitions}
        except errors.IllegalStateError:
            return None  # the partitions have moved on

    async def commit_offsets(self, offsets: Mapping[TP, int]) -> bool:
        """False if the group has moved on without this worker. With no offsets, it only asks."""
        self._last_committed |= offsets
        stored = {driver.ensure_aiokafka_TP(tp): at for tp, at in self._last_committed.items()}
        if self.live and stored:
            self.live = await self._thread.call_thread(self._commit_or_lose, stored)
        return self.live

    async def _commit_or_lose(self, offsets: dict[Any, int]) -> bool:
        raw = self._thread._ensure_consumer()
        try:
            await raw.commit(offsets)
        except (errors.CommitFailedError, errors.IllegalStateError):
            raw._coordinator.request_rejoin()
            return False
        return True

    def lag(self) -> int:
        """Input records that have not been fetched yet."""
        if not self.live or self.app.rebalancing:
            return 0
        return sum(max((self.highwater(tp) or 0) - at, 0) for tp, at in self._fetched.items())

    async def leave(self) -> None:
        """Tell the group, so that it need not wait out the session."""
        self.live = False
        await self._thread.call_thread(self._thread._ensure_consumer().stop)

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's warnings about idle streams rest on acknowledgements, which are not used."""

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Any]]:
        try:
            async for tp, message in self._fetch():
                self._read_offset.clear()  # or Faust drops a message whose offset seems old
                yield tp, message
        except Exception as error:
            self.owner.fail(error)

    async def _fetch(self) -> AsyncIterator[tuple[TP, Any]]:
        async with self._fetching:
            started, live = self.round, self.live
            # Until it ends a rebalance, Faust may empty the agents' queues.
            flowing = self.flow_active and self.assigned and not (live and self.app.rebalancing)
            active = self._get_active_partitions() if flowing else ()
            wanted = {tp for tp in active if self._is_changelog_tp(tp) != live}
            fetched = await self._getmany(wanted, FETCH_SECONDS) if wanted else {}
            restored = {} if live else await self._thread.call_thread(self._positions, wanted)
            if started != self.round:
                return
            for tp, position in restored.items():
                self.owner.restore(tp, fetched.get(tp, []), position)
        if live or fetched or not self.assigned:
            self._advanced = time.monotonic()
        elif time.monotonic() - self._advanced > STALLED_SECONDS:
            raise RestartNeeded("the recovery of the tables has stalled")
        if not wanted:
            await asyncio.sleep(0.02)
        for tp, position in restored.items():
            yield tp, self._message(tp, position - 1, None)
        for topic in {tp.topic for tp in fetched} if live else ():
            chunk = Chunk(
                {TP(*tp): rows for tp, rows in fetched.items() if tp.topic == topic}, started
            )
            self._fetched |= {tp: rows[-1].offset + 1 for tp, rows in chunk.records.items()}
            first = next(iter(chunk.records))
            yield first, self._message(first, chunk.records[first][-1].offset, chunk)
            await self._until_done(chunk)

    async def _positions(self, partitions: set[TP]) -> dict[TP, int]:
        """Only those that are known: asking aiokafka would wait, and fail during a rebalance."""
        assignment = self._thread._ensure_consumer()._subscription.subscription.assignment
        states = {tp: assignment.state_value(tp) for tp in partitions} if assignment else {}
        return {
            tp: state.position for tp, state in states.items() if state and state.has_valid_position
        }

    async def _until_done(self, chunk: Chunk) -> None:
        sent = time.monotonic()
        while chunk.round == self.round and not chunk.done.is_set():
            try:
                await asyncio.wait_for(chunk.done.wait(), FETCH_SECONDS)
            except TimeoutError:
                if not chunk.taken and time.monotonic() - sent > DELIVERY_SECONDS:
                    raise RestartNeeded("Faust did not deliver a chunk") from None

    def _message(self, tp: TP, offset: int, chunk: Chunk | None) -> Any:
        generation = self.app.consumer_generation_id
        return ConsumerMessage(
            tp.topic, tp.partition, offset, time.time(), 0, [], None, chunk, None, 0, 0, tp,
            generation_id=generation,
        )  # fmt: skip


class Producer(driver.Producer):
    def _settings_extra(self) -> dict[str, Any]:
        return {"acks": "all", "enable_idempotence": True}

    @property
    def raw(self) -> Any:
        """aiokafka's own producer, whose sends can be watched."""
        return self._ensure_producer()


class Transport(driver.Transport):
    Consumer = Consumer
    Producer = Producer


class Table(faust.Table):
    """A RocksDB table that `ChangelogStore` reads and writes a partition at a time."""

    def apply_changelog_batch(self, batch: Any) -> None:
        """The consumer has already handed these records to the store."""

    def database(self, partition: int) -> Any:
        return self.data._db_for_partition(partition)

    @property
    def offset_key(self) -> bytes:
        """Where Faust looks for the last changelog offset that a partition's database holds."""
        return bytes(self.data.offset_key)


class App(faust.App):
    def _new_transport(self) -> Transport:
        return Transport(self.conf.broker_consumer, self)

    def _new_producer_transport(self) -> Transport:
        return Transport(self.conf.broker_producer, self)
