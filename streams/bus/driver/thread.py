"""The consumer's thread, where aiokafka runs. All that reaches into aiokafka's insides is here."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition, errors
from aiokafka.consumer.fetcher import OffsetResetStrategy
from faust.transport.drivers import aiokafka as driver

from streams.bus.kafka.clients import ISOLATION, Record
from streams.bus.kafka.positions import Partition, Position

BROKER_WAIT_MS = 15
"""One request at a time goes to a broker, so while it waits on idle partitions, busy ones wait
too. Faust lets it wait 1.5 s."""


class ConsumerThread(driver.AIOKafkaConsumerThread):
    """Each coroutine here is run in the thread, through `call_thread`."""

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        consumer = super()._create_worker_consumer(transport)
        consumer._fetch_max_wait_ms, consumer._isolation_level = BROKER_WAIT_MS, ISOLATION
        return consumer

    async def on_start(self) -> None:
        """aiokafka would try for ever to commit to a deleted topic, and the tables would wait."""
        await super().on_start()
        coordinator = self._ensure_consumer()._coordinator
        commit = coordinator._do_commit_offsets

        async def commit_what_exists(*arguments: Any) -> None:
            with suppress(errors.UnknownTopicOrPartitionError):
                await commit(*arguments)

        coordinator._do_commit_offsets = commit_what_exists

    async def fetch(
        self, partitions: Collection[Partition], seconds: float
    ) -> tuple[dict[Partition, list[Record]], dict[Partition, int]]:
        """Records, and the offsets that come next where those are known."""
        raw = self._ensure_consumer()
        # Faust pauses a partition by leaving its records unread, and for each such one aiokafka
        # holds up all the others for 100 ms.
        wanted = {tp for tp in raw.assignment() if tp in partitions}
        raw.pause(*raw.assignment() - wanted)
        raw.resume(*wanted)
        fetched = await self._fetch_records(raw, partitions, seconds, raw._max_poll_records)
        # Asking `position` would wait, and fail during a rebalance.
        assignment = raw._subscription.subscription.assignment
        states = {tp: assignment.state_value(tp) for tp in partitions} if assignment else {}
        return {Partition(*tp): rows for tp, rows in fetched.items()}, {
            Partition(*tp): state.position
            for tp, state in states.items()
            if state and state.has_valid_position
        }

    def be_strict(self, strict: bool) -> None:
        """Whether an offset that the broker no longer has is an error, or is skipped."""
        strategy = OffsetResetStrategy.NONE if strict else OffsetResetStrategy.EARLIEST
        self._ensure_consumer()._fetcher._default_reset_strategy = strategy

    async def starts(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        """The first offset that the broker still has in each."""
        wanted = [TopicPartition(*each) for each in partitions]
        found = await self._ensure_consumer().beginning_offsets(wanted) if wanted else {}
        return {Partition(*tp): offset for tp, offset in found.items()}

    async def commits(self, partitions: Collection[Partition]) -> dict[Partition, Position]:
        coordinator = self._ensure_consumer()._coordinator
        found = await coordinator.fetch_committed_offsets([TopicPartition(*p) for p in partitions])
        return {Partition(*tp): Position(at.offset, at.metadata or "") for tp, at in found.items()}

    async def go_to(self, positions: Mapping[Partition, Position]) -> bool:
        """From here on no gap is skipped in silence. False if the partitions have moved on."""
        self.be_strict(True)
        try:
            for where, position in positions.items():
                self._ensure_consumer().seek(TopicPartition(*where), position.offset)
        except errors.IllegalStateError:
            return False
        return True

    async def store(self, positions: Mapping[Partition, Position]) -> bool:
        """Commit. False if the group has moved on without this worker."""
        raw = self._ensure_consumer()
        try:
            await raw.commit(
                {TopicPartition(*p): (at.offset, at.log) for p, at in positions.items()}
            )
        except (errors.CommitFailedError, errors.IllegalStateError):
            raw._coordinator.request_rejoin()
            return False
        return True

    async def leave(self) -> None:
        await self._ensure_consumer().stop()
