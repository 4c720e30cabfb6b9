"""Finds each input's place, and makes sure that records lost before it are heard of."""

import logging
from collections.abc import Mapping

import msgspec

from streams.bus import metrics
from streams.bus.control.plane import ControlPlane
from streams.bus.kafka import positions, records
from streams.bus.kafka.positions import Loss, Partition, Position, bookmark_name
from streams.bus.stages.stage import Context
from streams.clock import Timer

SAVE_SECONDS = 60.0
log = logging.getLogger("ucd")


class Bookmarks:
    """Copies commits to the control topic, where they outlast the group's own."""

    def __init__(self, context: Context, plane: ControlPlane) -> None:
        self._context, self._plane = context, plane
        self._unsaved: dict[Partition, Position] = {}
        self._saving = Timer(context.clock, SAVE_SECONDS)

    async def resume(self, where: Partition, start: int, committed: Position | None) -> Position:
        identity, now = self._context.topics[where.topic].identity, self._context.clock.now()
        bookmark = self._plane.bookmarks.get(bookmark_name(where))
        position, loss = positions.resume(where, identity, start, committed, bookmark, now)
        await self._report(loss)
        return position

    async def overrun(self, where: Partition, start: int, read: Position) -> Position:
        position, loss = positions.after_overrun(where, read, start, self._context.clock.now())
        if loss is None:
            log.warning("%s [%d] now ends before our offset: reading it from its start", *where)
        await self._report(loss)
        return position

    def note(self, committed: Mapping[Partition, Position]) -> None:
        self._unsaved |= committed

    async def save(self, now: bool = False) -> None:
        """Once a minute, or `now`, or if a partition has no bookmark yet."""
        known = self._plane.bookmarks
        if self._saving.due() or now or any(bookmark_name(p) not in known for p in self._unsaved):
            unsaved, self._unsaved = self._unsaved, {}
            await self._put({bookmark_name(where): at for where, at in unsaved.items()})

    async def _report(self, loss: Loss | None) -> None:
        """It is stored before anything past the gap can be committed."""
        if loss:
            log.error(
                "lost %d records of %s [%d]: Kafka deleted them before they were read",
                loss.records,
                loss.topic,
                loss.partition,
                extra={"records": loss.records, "first_offset": loss.first.offset},
            )
            metrics.LOST.inc(loss.records)
            await self._put({loss.name: loss})

    async def _put(self, named: Mapping[str, msgspec.Struct]) -> None:
        outbox, topic = self._context.outbox, self._context.names.control
        for name, record in named.items():
            await outbox.send(topic, records.control_key(type(record), name), records.pack(record))
        if named:
            await outbox.barrier()
