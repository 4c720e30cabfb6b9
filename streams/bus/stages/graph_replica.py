"""A worker's copy of the whole graph, so that scores do not depend on who owns which partition."""

import asyncio

from streams.bus.kafka.changelog import Changelog
from streams.bus.stages.follows import FollowsStage
from streams.bus.stages.stage import Context
from streams.detect.graph import edges


async def replicate_graph(context: Context, caught_up: asyncio.Event) -> None:
    """Apply the follows stage's changelog, all of it, to the pipeline's graph. Runs for ever."""
    topic = context.names.changelog(FollowsStage.table)
    changes = Changelog(topic).follow(context.settings, context.topics[topic].partitions)
    graph = context.pipeline.graph
    async for records, current in changes:
        stored = edges.unpack_all([record.value for record in records if record.value])
        async with context.lock:
            events = context.intake.erasures.spared(stored, context.clock.now())
            if caught_up.is_set():
                for event in events:
                    graph.apply(event)
            else:
                graph.load(events)
                if current:
                    graph.index()
                    caught_up.set()
