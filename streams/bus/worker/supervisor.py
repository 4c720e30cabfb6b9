"""A worker's life: start, keep time, drain on a signal, and stop dead on a fault."""

import asyncio
import logging
import os
import signal
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import torch
from aiokafka import errors

from streams.bus import metrics
from streams.bus.control.plane import ControlPlane
from streams.bus.driver.transport import RestartNeeded
from streams.bus.kafka import clients
from streams.bus.kafka.topics import Names, ensure_all
from streams.bus.worker.folder import DataFolder
from streams.bus.worker.worker import Worker
from streams.runtime import tune_interpreter
from streams.settings import Settings
from ucd_core.errors import UcdError
from ucd_core.model import pick_device

DRAIN_SECONDS, TICK_SECONDS = 8.0, 1.0
STUCK_SECONDS = 300.0
log = logging.getLogger("ucd")


def _passing(error: BaseException) -> bool:
    """Whether the fault is one that goes away, such as a broker's restart."""
    lasting = isinstance(error, errors.KafkaError) and not error.retriable
    timed_out = isinstance(error, TimeoutError | errors.KafkaTimeoutError)
    return timed_out or (isinstance(error, RestartNeeded | errors.KafkaError) and not lasting)


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._worker: Worker | None = None
        self._stopping = False
        self._ticked: float | None = None

    def fail(self, error: BaseException) -> None:
        """Nothing more is written or committed. What was not committed is read again."""
        if self._stopping and (_passing(error) or isinstance(error, errors.ConsumerStoppedError)):
            os._exit(0)
        if _passing(error):
            log.warning("starting again from the last checkpoint after %r", error)
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        known = isinstance(error, UcdError)
        log.error("stopped without committing: %s", error, exc_info=None if known else error)
        os._exit(1)

    def run(self) -> None:
        settings = self._settings
        if settings.metrics_port:
            checks = {
                "/healthz": self._healthy,
                "/readyz": lambda: bool(self._worker and self._worker.ready),
            }
            metrics.serve(settings.metrics_host, settings.metrics_port, checks)
        torch.set_num_threads(1)  # the operations are too small to share; add workers instead
        device = pick_device(settings.device)
        while True:
            try:
                topics = ensure_all(settings)
                plane = ControlPlane(settings, device)
                break
            except clients.Unreachable as error:
                log.warning("waiting: %s", error)
                time.sleep(1)
        names = Names.of(settings)
        identity = topics[names.sessions].identity + topics[names.graph].identity
        folder = DataFolder(settings.data_dir, names.group, identity)
        tune_interpreter()

        async def live() -> None:
            self._worker = Worker(settings, topics, folder, plane, self.fail)
            plane.start(self.fail)
            await self._live(self._worker)

        asyncio.run(live())

    def _healthy(self) -> bool:
        return self._ticked is None or time.monotonic() - self._ticked < STUCK_SECONDS

    async def _live(self, worker: Worker) -> None:
        stop = asyncio.Event()
        for number in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)

        async def start() -> None:
            await worker.graph_read.wait()
            await worker.app.start()

        async def tick() -> None:
            if worker.app.crash_reason and not self._stopping:
                raise worker.app.crash_reason
            await worker.tick()
            self._ticked = time.monotonic()

        every = self._settings.checkpoint_every
        self._tasks = [  # the loop holds its tasks only weakly
            asyncio.create_task(self._guard(work))
            for work in (
                worker.follow_graph(),
                start(),
                _every(TICK_SECONDS, tick),
                _every(every, partial(worker.checkpoint, pause=every / 50)),
            )
        ]
        await stop.wait()
        self._stopping = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self._guard(self._drain(worker)), DRAIN_SECONDS)
        log.info("stopped")
        os._exit(0)

    async def _drain(self, worker: Worker) -> None:
        if worker.app.consumer.assigned:
            await worker.let_go()
            await worker.app.consumer.leave()

    async def _guard(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Exception as error:
            self.fail(error)


async def _every(seconds: float, work: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.gather(asyncio.sleep(seconds), work())
