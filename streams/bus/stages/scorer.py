"""The scorer agent: runs the network off the event loop, one batch at a time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from faust.channels import Channel
from mode.utils.queues import FlowControlEvent, ThrowableQueue

Result = TypeVar("Result")


class Scorer:
    """Other agents hand it work through an in-process channel, and await the result."""

    def __init__(self, app: Any) -> None:
        # Faust's own queues stop and empty during a rebalance, which would strand a caller.
        self._channel = Channel(
            app, queue=ThrowableQueue(flow_control=FlowControlEvent(initially_suspended=False))
        )
        self._thread = ThreadPoolExecutor(1, "scorer")
        app.agent(self._channel, name="scorer")(self._agent)

    async def run(self, work: Callable[[], Result]) -> Result:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        await self._channel.put((work, result))
        return await result

    async def _agent(self, stream: Any) -> None:
        async for work, result in stream:
            try:
                result.set_result(
                    await asyncio.get_running_loop().run_in_executor(self._thread, work)
                )
            except Exception as error:
                result.set_exception(error)
