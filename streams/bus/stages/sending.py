"""What the stages send on: alerts, and what the other stages' tables are to be told."""

from collections.abc import Sequence

import msgspec

from streams.bus import metrics
from streams.bus.kafka.topics import partition_of
from streams.bus.stages.stage import Context
from streams.detect.people import notices
from streams.detect.people.notices import Notice
from streams.detect.people.table import Decided
from streams.detect.reviews.records import Part, Ruling, briefs_of, pack_part, pack_ruling


class Sender:
    """Through the outbox, so that a checkpoint waits for all of it."""

    def __init__(self, context: Context) -> None:
        self._context, self._outbox, self._names = context, context.outbox, context.names
        as_json = context.settings.alert_format == "json"
        self._encode = msgspec.json.encode if as_json else msgspec.msgpack.encode

    async def alerts(self, keyed: Sequence[Decided]) -> None:
        """The last alert about an erased target follows the others, but does not bear the id."""
        topic = self._names.alerts
        for name, alert in keyed:
            key, partition = name.encode(), None
            if alert.kind == "campaign":
                partition = partition_of(key, self._context.topics[topic].partitions)
                key = key if alert.target_user_id else str(alert.incident_id).encode()
            await self._outbox.send(topic, key, self._encode(alert), partition)
            metrics.ALERTS.labels(alert.status).inc()
        self._context.activity.count(raised=sum(alert.status == "raised" for _, alert in keyed))
        await self.for_review(briefs_of([alert for _, alert in keyed]))

    async def for_review(self, parts: Sequence[Part]) -> None:
        for part in parts:
            await self._keyed(self._names.reviews, part.incident_id, pack_part(part))

    async def rulings(self, rulings: Sequence[Ruling]) -> None:
        for ruling in rulings:
            await self._keyed(self._names.rerouted, ruling.session_id, pack_ruling(ruling))

    async def notices(self, found: Sequence[Notice]) -> None:
        topic = self._names.sightings
        count = self._context.topics[topic].partitions
        for notice in found:
            key, value = notice.target.encode() if notice.target else None, notices.pack(notice)
            for partition in [partition_of(key, count)] if key else range(count):
                await self._outbox.send(topic, key, value, partition)

    async def _keyed(self, topic: str, name: str, value: bytes) -> None:
        key, count = name.encode(), self._context.topics[topic].partitions
        await self._outbox.send(topic, key, value, partition_of(key, count))
