"""Reads the alerts in a consumer group of its own, and commits each once it is done with.

A partition's alerts go one at a time, and an incident's are all on one partition. So they keep
their order, and a crash repeats at most one alert of each partition.
"""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress

import msgspec
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition, errors

from streams import alerts
from streams.bus.forward import metrics
from streams.bus.forward.courier import Courier
from streams.bus.kafka import clients
from streams.bus.kafka.clients import Record
from streams.bus.kafka.failures import Unreachable
from streams.bus.kafka.records import DeadLetter
from streams.bus.kafka.topics import Names
from streams.clock import Clock
from streams.recent import Recent
from streams.settings import Settings

REMEMBERED_ALERTS = 100_000
log = logging.getLogger("ucd")


class Forwarder(ConsumerRebalanceListener):  # type: ignore[misc]  # aiokafka's types are not read
    """One task for each partition that it is given."""

    def __init__(
        self, settings: Settings, consumer: AIOKafkaConsumer, courier: Courier, clock: Clock
    ) -> None:
        self._settings, self._consumer, self._courier, self._clock = (
            settings,
            consumer,
            courier,
            clock,
        )
        self._tasks: list[asyncio.Task[None]] = []
        self._next: dict[TopicPartition, int] = {}
        self._uncommitted: dict[TopicPartition, int] = {}
        self._committing = asyncio.Lock()
        self._sent: Recent[str, None] = Recent(REMEMBERED_ALERTS)  # a worker's crash repeats alerts
        self.failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.ready = False

    def lag(self) -> int:
        lag = 0
        for where, offset in list(self._next.items()):
            with suppress(AssertionError):  # it has just been given to another
                lag += max((self._consumer.highwater(where) or 0) - offset, 0)
        return lag

    async def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._tasks = [asyncio.create_task(self._guard(where)) for where in assigned]
        self.ready = True
        log.info("ready", extra={"partitions": sorted(where.partition for where in assigned)})

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self.ready = False
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._next, self._uncommitted = {}, {}

    async def _guard(self, where: TopicPartition) -> None:
        try:
            await self._work(where)
        except Exception as error:
            if not self.failure.done():
                self.failure.set_exception(error)

    async def _work(self, where: TopicPartition) -> None:
        expected = await self._consumer.committed(where)
        while True:
            fetched = await self._consumer.getmany(where, timeout_ms=1000)
            for record in fetched.get(where, ()):
                if expected is not None and record.offset > expected:
                    await self._report_loss(where, expected, record.offset)
                self._next[where] = record.offset
                await self._forward(record)
                expected = self._next[where] = record.offset + 1
                await self._commit(where, expected)

    async def _commit(self, where: TopicPartition, offset: int) -> None:
        """Commits go one at a time, so each takes along those of the partitions that wait."""
        self._uncommitted[where] = offset
        async with self._committing:
            if where in self._uncommitted:
                offsets, self._uncommitted = self._uncommitted, {}
                with suppress(errors.CommitFailedError, errors.IllegalGenerationError):
                    await self._consumer.commit(offsets)  # or their next owner repeats them

    async def _report_loss(self, where: TopicPartition, expected: int, found: int) -> None:
        start = (await self._consumer.beginning_offsets([where]))[where]
        if (lost := min(start, found) - expected) > 0:
            metrics.LOST.inc(lost)
            log.error("lost %d alerts of %s [%d]: Kafka deleted them first", lost, *where)

    async def _forward(self, record: Record) -> None:
        alert = alerts.decode(record.value)
        if alert is None or not alert.alert_id.isprintable():
            await self._dead_letter(record, "the record is not an alert")
        elif alert.alert_id not in self._sent:
            if status := await self._courier.deliver(alert):
                await self._dead_letter(record, f"the server refused it with status {status}")
            self._sent.put(alert.alert_id, None)

    async def _dead_letter(self, record: Record, reason: str) -> None:
        log.error("an alert was made a dead letter: %s", reason)
        letter = DeadLetter.of(record, reason, self._clock.now(), clients.LARGEST_BATCH * 3 // 4)
        while True:
            with suppress(Unreachable):
                return await asyncio.to_thread(self._store, letter)
            await asyncio.sleep(1)

    def _store(self, letter: DeadLetter) -> None:
        with clients.producer(self._settings) as producer:
            topic = Names.of(self._settings).dead_letters
            producer.send(topic, msgspec.json.encode(letter), letter.key).get()
