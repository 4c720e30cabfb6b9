"""The worker: its agents, its tables and its checkpoint.

A checkpoint waits for the alerts, then writes the dirty sessions, then commits. A crash at any
point therefore repeats work and loses none.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from faust.types import TP

from streams.alerts import Alert
from streams.bus import metrics
from streams.bus.control.plane import ControlPlane
from streams.bus.driver.app import build_app, build_table
from streams.bus.driver.outbox import Outbox
from streams.bus.driver.store import ChangelogStore
from streams.bus.driver.transport import Records
from streams.bus.kafka.topics import Names, Topic
from streams.bus.stages import follows
from streams.bus.stages.comments import Comments
from streams.bus.stages.intake import Intake
from streams.bus.stages.scorer import Scorer
from streams.bus.stages.session_cache import SessionCache
from streams.bus.worker.folder import DataFolder
from streams.detect.alerting.policy import Policy
from streams.detect.drift.observer import Observer
from streams.detect.pipeline import Pipeline
from streams.events import Event
from streams.settings import Settings

OBSERVATIONS_A_TICK = 200
log = logging.getLogger("ucd")


class Worker:
    def __init__(
        self,
        settings: Settings,
        topics: dict[str, Topic],
        folder: DataFolder,
        plane: ControlPlane,
        fail: Callable[[BaseException], None],
    ) -> None:
        self._settings, self._topics, self._folder, self._plane = (
            settings,
            topics,
            folder,
            plane,
        )
        self.fail, self._names = fail, Names.of(settings)
        names = self._names
        self.app = app = build_app(settings, plane.worker_id, folder.path)
        self._tables = {
            names.sessions: build_table(app, "sessions", topics[names.sessions].partitions),
            names.graph: build_table(app, "graph", topics[names.graph].partitions),
        }
        inputs = app.topic(names.comments, names.rerouted, acks=False)
        app.agent(inputs, name="comments")(self._comments_agent)
        app.agent(app.topic(names.follows, acks=False), name="follows")(self._follows_agent)
        self._scorer, self._consumer = Scorer(app), app.consumer
        self._consumer.owner = self

        self._pipeline = Pipeline(plane.model, Policy.of(settings))
        self._windows = SessionCache(
            self._pipeline.sessions,
            settings.episode_gap,
            settings.evict_after,
            settings.cached_comments,
        )
        self._outbox = Outbox(app.producer)
        self._intake = Intake(names, self._outbox)
        self._comments = Comments(
            names, topics, settings.alert_format, self._intake, self._outbox, self._windows
        )
        self._follows = follows.Follows(self._intake)
        self._watch = Observer()
        self._working = asyncio.Lock()  # held to touch the pipeline or the windows
        self._storing = asyncio.Lock()  # held for a whole checkpoint; taken before `_working`
        self._reached: dict[TP, int] = {}
        self._erased, self._accepting = -1, False
        self._swept = time.monotonic()
        self.graph_read = asyncio.Event()

    @property
    def ready(self) -> bool:
        return bool(self._consumer.live)

    async def _comments_agent(self, stream: Any) -> None:
        await self._consume(stream, self._on_comments)

    async def _follows_agent(self, stream: Any) -> None:
        await self._consume(stream, self._follows.handle)

    async def _consume(self, stream: Any, handle: Callable[[Records], Awaitable[None]]) -> None:
        async for chunk in stream:
            chunk.taken = True
            async with self._working:
                try:
                    if self._accepting and self.ready and chunk.round == self._consumer.round:
                        await handle(chunk.records)
                        self._reached |= {
                            tp: rows[-1].offset + 1 for tp, rows in chunk.records.items()
                        }
                except Exception as error:
                    self.fail(error)
            chunk.done.set()

    async def _score(self, events: list[Event]) -> list[Alert]:
        return await self._scorer.run(partial(self._pipeline.process, events))

    async def _on_comments(self, records: Records) -> None:
        touched, alerts = await self._comments.handle(records, self._score)
        self._watch.note(touched)
        self._plane.count(
            sum(map(len, records.values())), sum(a.status == "raised" for a in alerts)
        )

    async def follow_graph(self) -> None:
        """Keep this worker's copy of the whole graph current."""
        topic = self._names.graph
        async for events, caught_up in follows.tail_graph(
            self._settings, topic, self._topics[topic].partitions
        ):
            async with self._working:
                erasures, now = self._intake.erasures, time.time()
                for event in events:
                    if not (erasures.times and erasures.covers_edge(event, now)):
                        self._pipeline.graph.apply(event)
            if caught_up:
                self.graph_read.set()

    def restore(self, partition: TP, records: list[Any], position: int) -> None:
        self._store(partition.topic, partition.partition).restore(records, position)

    def _store(self, changelog: str, partition: int) -> ChangelogStore:
        return ChangelogStore(self._tables[changelog], partition, self.app.producer)

    async def take_over(self, partitions: set[TP]) -> None:
        async with self._storing, self._working:
            self._forget()
            self._intake.erasures, self._accepting = self._plane.erasures[1], True
            for topic, number in sorted(partitions):
                if topic != self._names.rerouted:
                    of_graph = topic == self._names.follows
                    store = self._store(
                        self._names.graph if of_graph else self._names.sessions, number
                    )
                    await store.take_over(self.app.consumer_generation_id)
                    if of_graph:
                        self._follows.stores[number] = store
                    else:
                        self._windows.open(number, store)
            self._folder.keep_only("sessions", self._windows.shards)
            self._folder.keep_only("graph", self._follows.stores)
        log.info(
            "ready",
            extra={"partitions": sorted(self._windows.shards), "sessions": len(self._windows)},
        )

    async def let_go(self) -> None:
        self._accepting = False
        try:
            await self.checkpoint()
        except Exception as error:
            self.fail(error)
        async with self._storing, self._working:
            self._consumer.live = False
            self._forget()
            self._report([])

    def _forget(self) -> None:
        self._windows.drop()
        self._follows.drop()
        self._reached, self._erased, self._watch = {}, -1, Observer()

    async def checkpoint(self, pause: float = 0.0) -> None:
        """One partition at a time, with a pause between them, so that scoring never waits long."""
        async with self._storing:
            shards = self._windows.shards
            if not (self._reached or any(shard.dirty for shard in shards.values())):
                return
            if not await self._consumer.commit_offsets({}):  # still the owner?
                return
            offsets: dict[TP, int] = {}
            for number in sorted(shards.keys() | self._follows.stores.keys()):
                async with self._working:
                    await self._follows.flush()
                    for tp in [tp for tp in self._reached if tp.partition == number]:
                        offsets[tp] = self._reached.pop(tp)
                    changes = self._windows.changes(shards[number]) if number in shards else {}
                await self._outbox.barrier()
                if changes:
                    await shards[number].store.write(changes)
                    await asyncio.sleep(pause * self._accepting)
            await self._consumer.commit_offsets(offsets)
            async with self._working:
                self._windows.trim()

    async def tick(self) -> None:
        """Take up a new model or erasure, close idle sessions, and report."""
        if self._erased < self._plane.erasures[0] and self.ready:
            await self._erase()
        async with self._working:
            self._pipeline.model, observations = self._plane.model, []
            if self.ready:
                await self._follows.flush()
                if time.monotonic() - self._swept > self._settings.evict_after / 10:
                    self._swept = time.monotonic()
                    self._watch.forget(self._windows.evict())
                    self._folder.mark_current()
                times = sorted(
                    shard.idle_tracker.clock.time for shard in self._windows.shards.values()
                )
                now = times[len(times) // 2] if times else 0
                take = partial(self._watch.take, self._pipeline.model, now, OBSERVATIONS_A_TICK)
                observations = [values for _, values in await self._scorer.run(take)]
            self._report(observations)

    def _report(self, observations: list[list[float]]) -> None:
        metrics.OPEN_SESSIONS.set(len(self._windows))
        metrics.LAG.set(self._consumer.lag())
        self._plane.report(
            self.ready,
            self._pipeline.model.version,
            sorted(self._windows.shards),
            sorted(self._follows.stores),
            self._erased,
            len(self._windows),
            observations,
        )

    async def _erase(self) -> None:
        """Runs after each new erasure, and after each takeover if there has ever been one."""
        serial, erasures = self._plane.erasures
        async with self._working:
            self._intake.erasures, round_begun = erasures, self._consumer.round
        await self.checkpoint()
        async with self._storing, self._working:
            if not self.ready:
                return
            now = time.time()
            for shard in self._windows.shards.values():
                changed = await self._scorer.run(partial(self._windows.scrub, shard, erasures, now))
                await self._comments.send(
                    await self._scorer.run(partial(self._pipeline.review, changed))
                )
            await self._follows.erase(erasures, now)
            erasures.scrub_graph(self._pipeline.graph, now)
            self._pipeline.model.tokenizer.forget()
            self._watch = Observer()
        await self.checkpoint()
        async with self._storing:
            if self.ready and round_begun == self._consumer.round:
                for store in [shard.store for shard in self._windows.shards.values()] + [
                    *self._follows.stores.values()
                ]:
                    await store.purge()
                self._erased = serial
