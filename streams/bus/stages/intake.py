"""From Kafka records to events and verdicts. What is neither becomes a dead letter."""

from typing import cast

import msgspec

from streams import verdicts
from streams.bus import metrics
from streams.bus.driver.outbox import Outbox
from streams.bus.kafka.clients import Record
from streams.bus.kafka.records import DeadLetter
from streams.bus.kafka.topics import Names
from streams.clock import Clock
from streams.detect.erasure import Erasures
from streams.events import Event, GraphEvent, SessionEvent, decode
from streams.verdicts import Verdict
from streams.wire import BadEvent

DEAD_LETTER_BYTES = 64 << 10


class Intake:
    """Decodes records, and drops what belongs to the users in `erasures`."""

    def __init__(self, names: Names, outbox: Outbox, clock: Clock, erasures: Erasures) -> None:
        self._names, self._outbox, self._clock, self.erasures = names, outbox, clock, erasures

    async def session_events(self, records: list[Record]) -> list[tuple[Record, SessionEvent]]:
        return cast(list[tuple[Record, SessionEvent]], await self._events(records, of_graph=False))

    async def graph_events(self, records: list[Record]) -> list[GraphEvent]:
        return [cast(GraphEvent, event) for _, event in await self._events(records, of_graph=True)]

    async def _events(self, records: list[Record], of_graph: bool) -> list[tuple[Record, Event]]:
        found: list[tuple[Record, Event]] = []
        for record in records:
            try:
                event = decode(record.value)
                if isinstance(event, GraphEvent) != of_graph:
                    right = self._names.comments if of_graph else self._names.follows
                    raise BadEvent(f"this type of event belongs on the topic {right}")
            except BadEvent as error:
                await self._dead_letter(record, str(error))
            else:
                found.append((record, event))
        metrics.EVENTS.labels("follows" if of_graph else "comments").inc(len(records))
        if not self.erasures:
            return found
        screened = [(r, self.erasures.screen(event, r.timestamp / 1000)) for r, event in found]
        return [(record, event) for record, event in screened if event]

    async def verdicts(self, records: list[Record]) -> list[Verdict]:
        found = []
        for record in records:
            try:
                found.append(verdicts.decode(record.value))
            except BadEvent as error:
                await self._dead_letter(record, str(error))
        metrics.VERDICTS.inc(len(found))
        return found

    async def _dead_letter(self, record: Record, reason: str) -> None:
        letter = DeadLetter.of(record, reason, self._clock.now(), DEAD_LETTER_BYTES)
        await self._outbox.send(self._names.dead_letters, letter.key, msgspec.json.encode(letter))
        metrics.DEAD_LETTERS.inc()
