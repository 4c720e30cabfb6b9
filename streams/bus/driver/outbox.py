"""Sends that are all accounted for."""

import asyncio
from collections.abc import Awaitable

from streams.bus.driver.transport import Producer

MOST_PENDING = 5000


class Outbox:
    """Remembers each send until a `barrier` has seen it succeed."""

    def __init__(self, producer: Producer) -> None:
        self._producer = producer
        self._pending: set[Awaitable[object]] = set()

    async def send(
        self, topic: str, key: bytes | None, value: bytes, partition: int | None = None
    ) -> None:
        self._pending.add(await self._producer.raw.send(topic, value, key, partition))
        if len(self._pending) >= MOST_PENDING:
            await self.barrier()

    async def barrier(self) -> None:
        """Returns once all replicas hold everything sent so far, and raises if any send failed."""
        pending = set(self._pending)
        await asyncio.gather(*pending)
        self._pending -= pending
