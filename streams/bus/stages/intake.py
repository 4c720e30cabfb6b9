"""From Kafka records to events. What is not an event becomes a dead letter."""

import time
from typing import Any

import msgspec

from streams.bus import metrics
from streams.bus.driver.outbox import Outbox
from streams.bus.kafka.records import DeadLetter
from streams.bus.kafka.topics import Names
from streams.detect.erasure import Erasures
from streams.events import BadEvent, Event, GraphEvent, decode

DEAD_LETTER_BYTES = 64 << 10


class Intake:
    def __init__(self, names: Names, outbox: Outbox) -> None:
        self._names, self._outbox = names, outbox
        self.erasures = Erasures()

    async def events(self, records: list[Any], of_graph: bool) -> list[tuple[Any, Event]]:
        """Each good record with its event, less what belongs to erased users."""
        found: list[tuple[Any, Event]] = []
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
        if not self.erasures.times:
            return found
        screened = [(r, self.erasures.screen(event, r.timestamp / 1000)) for r, event in found]
        return [(record, event) for record, event in screened if event]

    async def _dead_letter(self, record: Any, reason: str) -> None:
        value = record.value or b""
        origin = record.topic, record.partition, record.offset
        letter = DeadLetter(reason, *origin, time.time(), len(value), value[:DEAD_LETTER_BYTES])
        key = "{}/{}/{}".format(*origin).encode()
        await self._outbox.send(self._names.dead_letters, key, msgspec.json.encode(letter))
        metrics.DEAD_LETTERS.inc()
