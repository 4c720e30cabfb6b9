"""The comments stage: route each record to its session, have it scored, and send what follows."""

import asyncio
from collections.abc import Mapping
from statistics import median_high

import msgspec

from streams.alerts import Alert
from streams.bus import metrics
from streams.bus.driver.chunk import Chunk
from streams.bus.driver.store import ChangelogStore, Changes
from streams.bus.kafka.clients import Record
from streams.bus.kafka.topics import partition_of
from streams.bus.stages.sending import Sender
from streams.bus.stages.session_cache import SessionCache, Shard
from streams.bus.stages.stage import Context
from streams.clock import Timer
from streams.detect.drift.observer import Observer
from streams.detect.erasure import Erasures
from streams.detect.reviews.records import Ruling, unpack_ruling
from streams.events import SessionEvent

Arrivals = list[tuple[Record, SessionEvent | Ruling]]


class CommentsStage:
    """Keeps the table of open sessions, from `comments` and the records rerouted from it."""

    table = "sessions"

    def __init__(self, context: Context) -> None:
        self._context, self._activity, settings = context, context.activity, context.settings
        self.store_every = settings.checkpoint_every
        self._cache = SessionCache(context.pipeline.sessions, settings, context.clock)
        self._sweep = Timer(context.clock, settings.evict_after / 10)
        self._partitions = context.topics[context.names.comments].partitions
        self._sender = Sender(context)

    def take_over(self, stores: Mapping[int, ChangelogStore]) -> None:
        self._cache.open(stores)
        self._activity.observer, self._activity.open_sessions = Observer(), len(self._cache)

    async def apply(self, chunk: Chunk) -> None:
        """Each session stores the last offset applied to it, so a replay is skipped."""
        context, cache = self._context, self._cache
        events: list[SessionEvent] = []
        rulings: list[Ruling] = []
        reached: list[tuple[Shard, int, dict[str, int]]] = []
        for where, records in chunk.records.items():
            shard, source = (
                cache.shards[where.partition],
                chunk.positions[where].source(where.topic),
            )
            own = await self._arrivals(shard, where.topic, records)
            cache.load(shard, {event.session_id for _, event in own})
            offsets = {}
            for record, event in own:
                session = cache.sessions.get(event.session_id)
                if session is None or record.offset > session.offsets.get(source, -1):
                    if isinstance(event, Ruling):
                        rulings.append(event)
                    else:
                        events.append(event)
                    offsets[event.session_id] = record.offset
            reached.append((shard, source, offsets))
        pardons = context.pipeline.rule(rulings)
        alerts, notices, examples = await context.scorer.run(context.pipeline.apply(events))
        await self._send(alerts)
        await self._sender.notices(pardons + notices)
        await self._sender.for_review(examples)
        touched = []
        for shard, source, offsets in reached:
            sessions = [cache.sessions[name] for name in offsets if name in cache.sessions]
            for session in sessions:
                session.offsets[source] = offsets[session.session_id]
            cache.touch(shard, sessions)
            touched += sessions
        self._activity.observer.note(touched)
        self._count(chunk)

    def changes(self, partition: int) -> Changes:
        return self._cache.changes(self._cache.shards[partition])

    async def erase(self, partition: int, erasures: Erasures, now: float) -> None:
        """Alerts that rested on the erased comments are cleared."""
        shard, context = self._cache.shards[partition], self._context
        changed = await asyncio.to_thread(self._cache.scrub, shard, erasures, now)
        self._activity.observer.erase(changed)
        await self._send(await context.scorer.run(context.pipeline.review(changed)))

    def evict(self) -> None:
        if self._sweep.due():
            self._activity.observer.forget(self._cache.close_idle())
        self._cache.trim()
        times = [shard.idle_tracker.stream_time.now for shard in self._cache.shards.values()]
        self._activity.stream_time = median_high(times or [0.0])
        self._activity.open_sessions = len(self._cache)

    async def _send(self, alerts: list[Alert]) -> None:
        await self._sender.alerts([(alert.session_id, alert) for alert in alerts])

    async def _arrivals(self, shard: Shard, topic: str, records: list[Record]) -> Arrivals:
        """Among the rerouted events are the rulings of the reviews stage."""
        intake = self._context.intake
        if topic != self._context.names.rerouted:
            return await self._route(shard, await intake.session_events(records))
        ruled = [(record, unpack_ruling(record.value)) for record in records]
        others = await intake.session_events([record for record, ruling in ruled if not ruling])
        found = await self._route(shard, others)
        for record, ruling in ruled:
            if ruling and not ruling.brief.is_erased(intake.erasures, record.timestamp / 1000):
                found.append((record, ruling))
        return sorted(found, key=lambda pair: pair[0].offset)

    async def _route(self, shard: Shard, arrivals: list[tuple[Record, SessionEvent]]) -> Arrivals:
        """The events that belong on their partition. The others are forwarded to theirs."""
        own: Arrivals = []
        known, context = shard.idle_tracker.active, self._context
        for record, event in arrivals:
            name = event.session_id
            if (
                name in known
                or (home := partition_of(name.encode(), self._partitions)) == record.partition
            ):
                own.append((record, event))
            else:
                value = msgspec.msgpack.encode(event)
                await context.outbox.send(context.names.rerouted, name.encode(), value, home)
                metrics.REROUTED.inc()
        return own

    def _count(self, chunk: Chunk) -> None:
        self._activity.count(comments=sum(map(len, chunk.records.values())))
        self._activity.open_sessions = len(self._cache)
        if chunk.records:
            oldest = min(records[0].timestamp for records in chunk.records.values()) / 1000
            metrics.LATENCY.observe(max(self._context.clock.now() - oldest, 0))
