"""The Faust app, with our consumer, a producer that can be watched, and tables that we write."""

import asyncio
from functools import cached_property
from typing import Any

import faust
from aiokafka import AIOKafkaProducer
from faust.transport.drivers import aiokafka as driver
from rocksdict import Rdict

from streams.bus.driver.consumer import Consumer


class Producer(driver.Producer):
    """Idempotent, and acknowledged by all replicas."""

    def _settings_extra(self) -> dict[str, Any]:
        return {"acks": "all", "enable_idempotence": True}

    @property
    def raw(self) -> AIOKafkaProducer:
        """aiokafka's own producer, whose sends can be watched."""
        return self._ensure_producer()


class Transport(driver.Transport):
    """Faust's aiokafka driver, with our two clients."""

    Consumer = Consumer
    Producer = Producer


class Table(faust.Table):
    """A RocksDB table that `ChangelogStore` reads and writes a partition at a time."""

    async def on_start(self) -> None:
        """Faust joins the group once every table has started."""
        await self.app.may_join.wait()
        await super().on_start()

    def apply_changelog_batch(self, batch: Any) -> None:
        """The consumer has already handed these records to the store."""

    def database(self, partition: int) -> Rdict:
        database: Rdict = self.data._db_for_partition(partition)
        return database

    @property
    def offset_key(self) -> bytes:
        """Where Faust looks for the last changelog offset that a partition's database holds."""
        return bytes(self.data.offset_key)


class App(faust.App):
    """Uses our transport both to read and to write. It joins its group once `may_join` is set."""

    @cached_property
    def may_join(self) -> asyncio.Event:
        return asyncio.Event()

    def _new_transport(self) -> Transport:
        return Transport(self.conf.broker_consumer, self)

    def _new_producer_transport(self) -> Transport:
        return Transport(self.conf.broker_producer, self)
