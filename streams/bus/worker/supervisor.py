"""A worker's process: start, keep time, drain on a signal, and stop dead on a fault."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

import torch
from aiokafka import errors

from streams.bus import metrics
from streams.bus.control.plane import ControlPlane
from streams.bus.driver.chunk import RestartNeeded
from streams.bus.kafka import provision
from streams.bus.kafka.failures import Unreachable
from streams.bus.kafka.topics import TABLES, Names, Topic
from streams.bus.worker.folder import DataFolder
from streams.bus.worker.topic_watch import TopicWatch
from streams.bus.worker.worker import TICK_SECONDS, Worker
from streams.clock import Clock, Timer
from streams.runtime import tune_interpreter, use_one_thread
from streams.settings import Settings
from ucd_core.devices import pick_device
from ucd_core.errors import UcdError

DRAIN_SECONDS, STUCK_SECONDS = 8.0, 300.0
log = logging.getLogger("ucd")


def _passing(error: BaseException) -> bool:
    """Whether the fault is one that goes away, such as a broker's restart."""
    if isinstance(error, errors.KafkaError):
        return bool(error.retriable) or isinstance(error, errors.KafkaTimeoutError)
    return isinstance(error, TimeoutError | RestartNeeded | Unreachable)


class Supervisor:
    """After a fault, the worker starts again from what Kafka holds, or exits with the cause."""

    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings, self._clock = settings, clock
        self._worker: Worker | None = None
        self._stuck: Timer | None = None
        self._signalled = self._draining = False
        self._stop = asyncio.Event()

    def run(self) -> None:
        settings = self._settings
        metrics.READY.set_function(self._ready)
        if settings.metrics_port:
            checks = {"/healthz": self._healthy, "/readyz": self._ready}
            metrics.serve(settings.metrics_host, settings.metrics_port, checks)
        use_one_thread()
        topics, plane = self._connect(pick_device(settings.device))
        names = Names.of(settings)
        self._watch = watch = TopicWatch(settings, topics, self._clock, self._stop.set)
        identity = "".join(topics[names.changelog(table)].identity for table in TABLES)
        folder = DataFolder(settings.data_dir, names.group, identity, self._clock)
        tune_interpreter()

        async def live() -> None:
            self._worker = Worker(settings, watch, folder, plane, self._clock, self.fail)
            plane.start(self.fail)
            await self._live(self._worker)

        asyncio.run(live())

    def _connect(self, device: torch.device) -> tuple[dict[str, Topic], ControlPlane]:
        while True:
            try:
                topics = provision.create_missing(self._settings)
                provision.check(self._settings, topics)
                return topics, ControlPlane(self._settings, device, self._clock)
            except Unreachable as error:
                log.warning("waiting: %s", error)
                self._clock.sleep(1)

    def _ready(self) -> bool:
        return bool(self._worker and self._worker.ready)

    def _healthy(self) -> bool:
        return not (self._stuck and self._stuck.expired)

    async def _live(self, worker: Worker) -> None:
        self._stuck = Timer(self._clock, STUCK_SECONDS)

        def on_signal() -> None:
            self._signalled = True
            self._stop.set()

        for number in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, on_signal)

        async def tick() -> None:
            if worker.app.crash_reason and not self._draining:
                raise worker.app.crash_reason
            await worker.tick()
            self._stuck = Timer(self._clock, STUCK_SECONDS)

        chores = (_every(*chore) for chore in ((TICK_SECONDS, tick), *worker.chores()))
        self._tasks = [  # the loop holds its tasks only weakly
            asyncio.create_task(self._guard(work)) for work in (worker.run(), *chores)
        ]
        await self._stop.wait()
        self._draining = True
        # If only inputs have changed, what was read from them can still be stored, and has to be.
        if all(map(Names.of(self._settings).is_users_input, self._watch.changed)):
            # In a task of its own, as aiokafka's `stop` raises CancelledError with no broker.
            await asyncio.wait(
                [asyncio.create_task(self._guard(_drain(worker)))], timeout=DRAIN_SECONDS
            )
        self._end()

    async def _guard(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Exception as error:
            self.fail(error)

    def fail(self, error: BaseException) -> NoReturn:
        """Nothing more is written or committed. What was not committed is read again."""
        if self._signalled and (_passing(error) or isinstance(error, errors.ConsumerStoppedError)):
            self._end()
        if not self._watch.changed and _passing(error):
            log.warning("starting again from the last checkpoint after %r", error)
            _restart()
        if self._watch.has_changed():
            self._end()
        known = isinstance(error, UcdError)
        log.error("stopped without committing: %s", error, exc_info=None if known else error)
        os._exit(1)

    def _end(self) -> NoReturn:
        """After a signal, or a change of topics."""
        if self._signalled:
            log.info("stopped")
            os._exit(0)
        log.error(
            "%s: deleted, made again or repartitioned. Starting again from what is there now",
            ", ".join(self._watch.changed),
        )
        logging.disable()  # the clients that are still running would only complain
        with suppress(ValueError):  # only the main thread may set it
            signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
        self._watch.wait_for_inputs()
        _restart()


def _restart() -> NoReturn:
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


async def _drain(worker: Worker) -> None:
    if worker.app.consumer.assigned:
        await worker.let_go()
        await worker.app.consumer.leave()


async def _every(seconds: float, work: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.gather(asyncio.sleep(seconds), work())
