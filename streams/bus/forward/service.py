"""The forwarder's process: connect, serve metrics, and stop on a signal."""

import asyncio
import logging
import signal
from collections.abc import Iterable
from contextlib import suppress

from aiokafka import errors

from streams.alerts import Alert
from streams.bus.forward import metrics
from streams.bus.forward.courier import Courier, open_courier
from streams.bus.forward.forwarder import Forwarder
from streams.bus.kafka import clients, provision
from streams.bus.kafka.failures import Unreachable
from streams.bus.kafka.topics import Names
from streams.bus.metrics import serve
from streams.clock import Clock
from streams.settings import Settings
from ucd_core.errors import UcdError

LEAVING_SECONDS = 3.0
log = logging.getLogger("ucd")


class Service:
    """It waits out a broker that is away, as it does a server."""

    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings, self._clock, self._names = settings, clock, Names.of(settings)
        self._forwarder: Forwarder | None = None

    async def run(self) -> None:
        settings, work = self._settings, asyncio.current_task()
        assert work
        for number in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, work.cancel)
        with suppress(asyncio.CancelledError):
            async with open_courier(settings, self._clock) as courier:
                if settings.metrics_port:
                    self._serve_metrics(settings.metrics_port)
                while True:
                    await self._try(courier)
                    await asyncio.sleep(1)
        log.info("stopped")

    def _serve_metrics(self, port: int) -> None:
        metrics.LAG.set_function(lambda: self._forwarder.lag() if self._forwarder else 0)
        checks = {
            "/healthz": lambda: True,
            "/readyz": lambda: bool(self._forwarder and self._forwarder.ready),
        }
        serve(self._settings.metrics_host, port, checks, metrics.REGISTRY)

    async def _try(self, courier: Courier) -> None:
        try:
            await self._forward(courier)
        except (Unreachable, ConnectionError) as error:
            log.warning("waiting: %s", error)
        except errors.KafkaError as error:
            if not (error.retriable or isinstance(error, errors.KafkaTimeoutError)):
                raise UcdError(f"Kafka reported {error!r}") from None
            log.warning("starting again after %r", error)

    async def _forward(self, courier: Courier) -> None:
        settings, names = self._settings, self._names
        await asyncio.to_thread(
            provision.create_missing, settings, names.alerts, names.dead_letters
        )
        consumer = clients.async_consumer(settings, names.prefix + settings.forward_group)
        self._forwarder = forwarder = Forwarder(settings, consumer, courier, self._clock)
        try:
            consumer.subscribe([names.alerts], listener=forwarder)
            await consumer.start()
            await forwarder.failure
        finally:
            await forwarder.on_partitions_revoked(())
            with suppress(TimeoutError):
                await asyncio.wait_for(consumer.stop(), LEAVING_SECONDS)


async def send_again(settings: Settings, clock: Clock, refused: Iterable[Alert]) -> list[bool]:
    """Whether each was taken this time."""
    async with open_courier(settings, clock) as courier:
        return [await courier.deliver(alert) is None for alert in refused]
