"""The work of the comments agent: route each record to its session, have it scored, send alerts."""

import time
from collections.abc import Awaitable, Callable
from typing import Any
from zlib import crc32

import msgspec

from streams.alerts import Alert
from streams.bus import metrics
from streams.bus.driver.outbox import Outbox
from streams.bus.driver.transport import Records
from streams.bus.kafka.topics import Names, Topic, partition_of
from streams.bus.stages.intake import Intake
from streams.bus.stages.session_cache import SessionCache, Shard
from streams.detect.sessions.window import Session
from streams.events import Event

Scorer = Callable[[list[Event]], Awaitable[list[Alert]]]


class Comments:
    def __init__(
        self,
        names: Names,
        topics: dict[str, Topic],
        alert_format: str,
        intake: Intake,
        outbox: Outbox,
        windows: SessionCache,
    ) -> None:
        self._names, self._intake, self._outbox, self._windows = names, intake, outbox, windows
        self._partitions = topics[names.comments].partitions
        self._sources = {
            name: crc32(f"{name} {topic.identity}".encode()) for name, topic in topics.items()
        }
        self._encode = msgspec.json.encode if alert_format == "json" else msgspec.msgpack.encode

    async def handle(self, records: Records, scorer: Scorer) -> tuple[list[Session], list[Alert]]:
        """Apply one topic's records. Returns the sessions that changed, and the alerts sent."""
        cache, source = self._windows.cache, self._sources[next(iter(records)).topic]
        events: list[Event] = []
        reached: list[tuple[Shard, dict[str, int]]] = []
        for tp, rows in records.items():
            shard = self._windows.shards[tp.partition]
            own = await self._route(shard, await self._intake.events(rows, of_graph=False))
            self._windows.load(shard, {event.session_id for _, event in own})
            offsets = {}
            for record, event in own:
                session = cache.get(event.session_id)
                if session is None or record.offset > session.offsets.get(source, -1):
                    events.append(event)
                    offsets[event.session_id] = record.offset
            reached.append((shard, offsets))
        alerts = await scorer(events)
        await self.send(alerts)
        touched = []
        for shard, offsets in reached:
            sessions = [cache[name] for name in offsets]
            for session, offset in zip(sessions, offsets.values(), strict=True):
                session.offsets[source] = offset
            self._windows.touch(shard, sessions)
            touched += sessions
        oldest = min(rows[0].timestamp for rows in records.values()) / 1000
        metrics.LATENCY.observe(max(time.time() - oldest, 0))
        return touched, alerts

    async def send(self, alerts: list[Alert]) -> None:
        for alert in alerts:
            await self._outbox.send(
                self._names.alerts, alert.session_id.encode(), self._encode(alert)
            )
            metrics.ALERTS.labels(alert.status).inc()

    async def _route(self, shard: Shard, found: list[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
        """The events that belong on their partition. The others are forwarded to theirs."""
        own, known = [], shard.idle_tracker.active
        for record, event in found:
            name = event.session_id
            if (
                name in known
                or (home := partition_of(name.encode(), self._partitions)) == record.partition
            ):
                own.append((record, event))
            else:
                await self._outbox.send(
                    self._names.rerouted, name.encode(), msgspec.msgpack.encode(event), home
                )
                metrics.REROUTED.inc()
        return own
