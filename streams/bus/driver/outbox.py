"""Sends that are all accounted for."""

import asyncio
from collections.abc import Awaitable
from typing import Any

MOST_PENDING = 5000


class Outbox:
    def __init__(self, producer: Any) -> None:
        self._producer = producer
        self._pending: set[Awaitable[Any]] = set()

    async def send(
        self, topic: str, key: bytes | None, value: bytes, partition: int | None = None, **more: Any
    ) -> None:
        self._pending.add(await self._producer.raw.send(topic, value, key, partition, **more))
        if len(self._pending) >= MOST_PENDING:
            await self.barrier()

    async def barrier(self) -> None:
        """Returns once all replicas hold everything sent so far, and raises if any send failed."""
        pending = set(self._pending)
        await asyncio.gather(*pending)
        self._pending -= pending
