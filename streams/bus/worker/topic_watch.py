"""Notices when a topic is deleted, made again or given more partitions under a running worker.

aiokafka fetches by name, so it would carry on in a new topic from its offset in the old one.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress

from kafka import KafkaAdminClient

from streams.bus.kafka import clients, provision
from streams.bus.kafka.failures import explained
from streams.bus.kafka.topics import Names, Topic
from streams.clock import Clock, Timer
from streams.settings import Settings
from ucd_core.errors import UcdError

FRESH_SECONDS = 0.1
"""How long an answer holds: too short a time to delete a topic, make it again and fill it."""
RETRY_SECONDS = 0.5
PATIENCE_SECONDS = 30.0
"""How long the owner of a deleted input has to make it again, before a worker does."""


class TopicWatch:
    """Compares the cluster's topics with those that the worker started on."""

    def __init__(
        self,
        settings: Settings,
        topics: Mapping[str, Topic],
        clock: Clock,
        on_change: Callable[[], None],
    ) -> None:
        self._settings, self.topics, self._clock = settings, topics, clock
        self.changed: list[str] = []
        self._on_change, self._asking, self._fresh = on_change, asyncio.Lock(), Timer(clock, 0)
        self._connection = ExitStack()
        self._admin: KafkaAdminClient | None = None

    async def confirm(self) -> None:
        """Returns once the topics are known to be unchanged, and never if they have changed."""
        async with self._asking:
            while self._fresh.expired:
                asked = Timer(self._clock, FRESH_SECONDS)
                found = await asyncio.to_thread(self._ask_again)
                if found is None:
                    await asyncio.sleep(RETRY_SECONDS)
                elif self._compare(found):
                    self._on_change()
                    await asyncio.Future()
                else:
                    self._fresh = asked
                    return

    def _ask_again(self) -> Mapping[str, Topic] | None:
        """On a connection that stays open. None if the broker does not answer."""
        with suppress(UcdError), explained(self._settings):
            if self._admin is None:
                self._admin = self._connection.enter_context(clients.admin(self._settings))
            return provision.describe(self._admin, self._settings)
        self._admin = None
        self._connection.close()
        return None

    def _ask_once(self) -> Mapping[str, Topic]:
        """From any thread. A broker that does not answer has changed nothing."""
        with suppress(UcdError), clients.admin(self._settings) as admin:
            return provision.describe(admin, self._settings)
        return self.topics

    def _compare(self, found: Mapping[str, Topic]) -> bool:
        self.changed = [name for name, topic in self.topics.items() if found.get(name) != topic]
        return bool(self.changed)

    def has_changed(self) -> bool:
        """Blocks while it asks."""
        return bool(self.changed) or self._compare(self._ask_once())

    def wait_for_inputs(self) -> None:
        """Blocks while an input is missing, unless the whole cluster was wiped."""
        names, patience = Names.of(self._settings), Timer(self._clock, PATIENCE_SECONDS)
        inputs = set(filter(names.is_users_input, self.topics))
        while not patience.expired:
            found = self._ask_once()
            if names.control not in found or inputs <= found.keys():
                return
            self._clock.sleep(RETRY_SECONDS)
