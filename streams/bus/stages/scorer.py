"""The scorer agent: takes batches and returns their scores, off the event loop."""

import asyncio
from collections.abc import AsyncIterable
from concurrent.futures import ThreadPoolExecutor

from streams.bus.driver.app import build_channel
from streams.bus.driver.transport import App
from streams.detect.scoring.batches import Batch, Result, Scores, Steps
from streams.detect.scoring.scorer import Scorer


class ScorerAgent:
    """Other agents send it batches through an in-process channel. It scores one at a time."""

    def __init__(self, app: App, scorer: Scorer) -> None:
        self._scorer, self._channel = scorer, build_channel(app)
        self._thread = ThreadPoolExecutor(1, "scorer")
        app.agent(self._channel, name="scorer")(self._agent)

    async def score(self, batch: Batch) -> Scores:
        reply: asyncio.Future[Scores] = asyncio.get_running_loop().create_future()
        await self._channel.put((batch, reply))
        return await reply

    async def run(self, steps: Steps[Result]) -> Result:
        """As `Scorer.run`, with each batch answered by the agent."""
        try:
            batch = next(steps)
            while True:
                batch = steps.send(await self.score(batch))
        except StopIteration as done:
            result: Result = done.value
            return result

    async def _agent(self, stream: AsyncIterable[tuple[Batch, asyncio.Future[Scores]]]) -> None:
        loop = asyncio.get_running_loop()
        async for batch, reply in stream:
            try:
                reply.set_result(
                    await loop.run_in_executor(self._thread, self._scorer.score, batch)
                )
            except Exception as error:
                reply.set_exception(error)
