"""The worker: it runs every keyed stage, through rebalances, new models and erasures."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import replace

from streams.bus import metrics
from streams.bus.control.plane import ControlPlane
from streams.bus.driver.app import build_app
from streams.bus.driver.outbox import Outbox
from streams.bus.kafka.clients import Record
from streams.bus.kafka.positions import Partition, Position
from streams.bus.kafka.records import Communities, Heartbeat
from streams.bus.kafka.topics import Names
from streams.bus.stages import STAGES
from streams.bus.stages.activity import Activity
from streams.bus.stages.graph_replica import replicate_graph
from streams.bus.stages.intake import Intake
from streams.bus.stages.scorer import ScorerAgent
from streams.bus.stages.stage import Context
from streams.bus.worker.bookmarks import Bookmarks
from streams.bus.worker.folder import DataFolder
from streams.bus.worker.runner import StageRunner
from streams.bus.worker.topic_watch import TopicWatch
from streams.clock import Clock
from streams.detect.alerting.policy import Policy
from streams.detect.pipeline import Pipeline
from streams.settings import Settings

TICK_SECONDS, OBSERVATIONS_A_TICK = 1.0, 200
log = logging.getLogger("ucd")


class Worker:
    """The consumer's `Owner`. It knows its stages only by their interface."""

    def __init__(
        self,
        settings: Settings,
        watch: TopicWatch,
        folder: DataFolder,
        plane: ControlPlane,
        clock: Clock,
        fail: Callable[[BaseException], None],
    ) -> None:
        self._watch, self._folder, self._plane, self.fail = watch, folder, plane, fail
        self.app = app = build_app(settings, plane.worker_id, folder.path)
        names, outbox = Names.of(settings), Outbox(app.producer)
        pipeline = Pipeline(plane.model, Policy.of(settings))
        self._context = context = Context(
            settings=settings,
            names=names,
            topics=watch.topics,
            clock=clock,
            intake=Intake(names, outbox, clock, plane.erasures),
            outbox=outbox,
            pipeline=pipeline,
            scorer=ScorerAgent(app, pipeline.scorer),
            activity=Activity(clock),
        )
        self._communities: Communities | None = None
        self._take_up_communities()
        self._bookmarks = Bookmarks(context, plane)
        self.resume, self.overrun = self._bookmarks.resume, self._bookmarks.overrun
        self._runners = [
            StageRunner(stage(context), app, context, self._bookmarks, watch, fail)
            for stage in STAGES
        ]
        self._inputs: list[Partition] = []
        self._rebalancing = asyncio.Lock()
        self._tables_erased, self._memory_erased = -1, plane.erasures.serial  # as serials
        app.consumer.serve(self, clock)

    @property
    def ready(self) -> bool:
        return bool(self.app.consumer.live)

    async def run(self) -> None:
        """Join the group once the graph has been read. Runs for ever."""
        await asyncio.gather(replicate_graph(self._context, self.app.may_join), self.app.start())

    def chores(self) -> Iterator[tuple[float, Callable[[], Awaitable[None]]]]:
        """Jobs to repeat, other than `tick`, each with its period in seconds."""
        yield TICK_SECONDS / 10, self._erase
        yield TICK_SECONDS, self._bookmarks.save
        yield TICK_SECONDS, self._watch.confirm
        for runner in self._runners:
            yield runner.stage.store_every, runner.checkpoint
            yield TICK_SECONDS, runner.evict

    def restore(self, changelog: Partition, records: list[Record], position: int) -> None:
        for runner in self._runners:
            if runner.changelog == changelog.topic:
                runner.restore(changelog.partition, records, position)

    async def take_over(self, positions: Mapping[Partition, Position]) -> None:
        async with self._rebalancing:
            self._context.intake.erasures = self._plane.erasures
            await self._assign(positions)
            for runner in self._runners:
                self._folder.keep_only(runner.stage.table, runner.stores)
        partitions = self._partitions(self._context.names.comments)
        sessions = self._context.activity.open_sessions
        log.info("ready", extra={"partitions": partitions, "sessions": sessions})

    async def let_go(self) -> None:
        for runner in self._runners:
            runner.accepting = False
        async with self._rebalancing:
            try:
                for runner in self._runners:
                    await runner.checkpoint()
                await self._bookmarks.save(now=True)
            except Exception as error:
                self.fail(error)
            self.app.consumer.live = False
            await self._assign({})
            self._report([])

    async def _assign(self, positions: Mapping[Partition, Position]) -> None:
        self._inputs, self._tables_erased = sorted(positions), -1
        for runner in self._runners:
            await runner.take_over(positions)

    def _partitions(self, topic: str) -> list[int]:
        return [where.partition for where in self._inputs if where.topic == topic]

    async def _erase(self) -> None:
        """New events are screened first, so that nothing comes back into what has been cleared."""
        context, erasures, started = self._context, self._plane.erasures, self.app.consumer.round
        if erasures.serial <= self._tables_erased or not self.ready:
            return
        async with context.lock:
            context.intake.erasures = max(erasures, context.intake.erasures, key=lambda e: e.serial)
        # Together, so that one table's files are rewritten while another is being searched.
        if not all(await asyncio.gather(*(runner.erase(erasures) for runner in self._runners))):
            return
        if erasures.serial > self._memory_erased:
            async with context.lock:
                erasures.scrub_graph(context.pipeline.graph, context.clock.now())
                context.pipeline.scorer.forget()
            self._memory_erased = erasures.serial
        if self.ready and started == self.app.consumer.round:
            self._tables_erased = erasures.serial
            self._report([])

    async def tick(self) -> None:
        """Take up a new model and new rules, observe for drift, and report."""
        context, activity = self._context, self._context.activity
        async with context.lock:
            context.pipeline.model = model = self._plane.model
            self._take_up_communities()
            due = activity.observer.take(model.version, activity.stream_time, OBSERVATIONS_A_TICK)
            observations = await context.scorer.run(due) if self.ready else []
            self._report([each.signals for each in observations])
        if self.ready:
            self._folder.mark_current()

    def _take_up_communities(self) -> None:
        context, applied = self._context, self._plane.communities
        if applied != self._communities:
            tables = applied.tables if applied else context.settings.communities
            context.pipeline.policy = replace(context.pipeline.policy, communities=tables)
            self._communities = applied
            log.info("communities loaded", extra={"communities": len(tables)})

    def _report(self, observations: list[list[float]]) -> None:
        context, activity, plane = self._context, self._context.activity, self._plane
        metrics.OPEN_SESSIONS.set(activity.open_sessions)
        metrics.LAG.set(self.app.consumer.lag())
        last_hour = activity.last_hour()
        plane.report(
            Heartbeat(
                worker=plane.worker_id,
                at=context.clock.now(),
                ready=self.ready,
                model=context.pipeline.model.version,
                model_error=plane.model_error,
                threshold=context.settings.threshold,
                communities=self._communities.stamp if self._communities else None,
                partitions=self._partitions(context.names.comments),
                follow_partitions=self._partitions(context.names.follows),
                erasures=min(self._tables_erased, plane.erased),
                open_sessions=activity.open_sessions,
                comments=activity.take_comments(),
                observations=observations,
                comments_last_hour=last_hour.comments,
                raised_last_hour=last_hour.raised,
            ),
            dict(activity.tallies),
        )
