"""Into and out of Kafka: publish events and verdicts, and read alerts and dead letters."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from kafka import KafkaConsumer
from kafka.producer.future import FutureRecordMetadata

from streams import alerts
from streams.alerts import Alert
from streams.bus.kafka import clients, provision
from streams.bus.kafka.records import DeadLetter
from streams.bus.kafka.topics import Names, partition_of
from streams.events import Event, GraphEvent, key_of
from streams.recent import Recent
from streams.settings import Settings
from streams.verdicts import Verdict

MOST_IN_FLIGHT, REMEMBERED_ALERTS = 50_000, 500_000


def publish(settings: Settings, batches: Iterable[Sequence[Event]], as_json: bool = False) -> int:
    """Returns the number of events, once the broker holds them all."""
    names, count = Names.of(settings), 0
    topics = provision.create_missing(settings, names.comments, names.follows)
    encode = msgspec.json.encode if as_json else msgspec.msgpack.encode
    sends: deque[FutureRecordMetadata] = deque()
    with clients.producer(settings) as producer:
        try:
            for events in batches:
                for event in events:
                    topic = names.follows if isinstance(event, GraphEvent) else names.comments
                    key = key_of(event).encode()
                    sends.append(
                        producer.send(
                            topic,
                            encode(event),
                            key,
                            partition=partition_of(key, topics[topic].partitions),
                        )
                    )
                count += len(events)
                while sends and (len(sends) > MOST_IN_FLIGHT or sends[0].is_done):
                    sends.popleft().get()
        finally:
            for send in sends:
                send.get()
    return count


def read_alerts(settings: Settings, follow: bool, new_only: bool = False) -> Iterator[Alert]:
    """Alerts in either encoding, less repeats. Without `follow`, only those that are there now."""
    topic = Names.of(settings).alerts
    provision.create_missing(settings, topic)
    seen: Recent[str, None] = Recent(REMEMBERED_ALERTS)
    with clients.consumer(settings) as reader:
        for record in (
            _followed(reader, topic, new_only) if follow else clients.read_topic(reader, topic)
        ):
            if (alert := alerts.decode(record.value)) is None:
                logging.getLogger("ucd").warning(
                    "%s [%d] offset %d is not an alert", topic, record.partition, record.offset
                )
                continue
            if alert.alert_id not in seen:
                seen.put(alert.alert_id, None)
                yield alert


def find_alert(settings: Settings, name: str) -> Alert | None:
    """The latest alert that has this id, or is about it."""
    with clients.consumer(settings) as reader:
        records = clients.read_topic(reader, Names.of(settings).alerts)
        likely = (alerts.decode(r.value) for r in records if name.encode() in (r.value or b""))
        found = [alert for alert in likely if alert and alert.is_called(name)]
    return found[-1] if found else None


def send_verdicts(settings: Settings, verdicts: Iterable[Verdict]) -> None:
    """Returns once the broker holds them all."""
    topic = Names.of(settings).verdicts
    provision.create_missing(settings, topic)
    with clients.producer(settings) as producer:
        sends = [
            producer.send(topic, msgspec.json.encode(v), v.session_id.encode()) for v in verdicts
        ]
        for send in sends:
            send.get()


def _followed(reader: KafkaConsumer, topic: str, new_only: bool) -> Iterator[clients.Record]:
    reader.assign(clients.partitions_of(reader, topic))
    if new_only:
        reader.seek_to_end()
    while True:
        for records in reader.poll(timeout_ms=500).values():
            yield from records


def read_dead_letters(settings: Settings) -> Iterator[DeadLetter]:
    """A record that was read twice, after a crash, is listed once."""
    seen = set()
    with clients.consumer(settings) as reader:
        for record in clients.read_topic(reader, Names.of(settings).dead_letters):
            if record.key not in seen:
                seen.add(record.key)
                yield msgspec.json.decode(record.value or b"", type=DeadLetter)
