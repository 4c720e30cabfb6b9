"""Kafka clients, all built from one set of settings. Every consumer reads committed."""

import ssl
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from aiokafka import AIOKafkaConsumer
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors

from streams.bus.kafka import oauth
from streams.bus.kafka.failures import MissingTopic, explained
from streams.settings import Settings
from ucd_core.errors import UcdError

LARGEST_VALUE = 4 << 20
"""Of a record that we write. A full window of the longest comments is below it."""
LARGEST_BATCH = 1 << 19
"""Of smaller records that are sent together."""
ISOLATION = "read_committed"
CONNECT_MS, REQUEST_MS, POLL_MS = 4000, 20_000, 200


class Record(Protocol):
    """A record as either client hands it over."""

    topic: str
    partition: int
    offset: int
    timestamp: int  # milliseconds
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes]]


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    """Always verifies the broker's certificate and its host name."""
    if not settings.uses_tls:
        return None
    password = settings.tls_key_password
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca)
        if settings.tls_cert:
            secret = password.get_secret_value() if password else ""
            context.load_cert_chain(settings.tls_cert, settings.tls_key, secret)
    except ssl.SSLError as error:
        raise UcdError(f"cannot load UCD_TLS_CA, UCD_TLS_CERT or UCD_TLS_KEY: {error}") from None
    return context


def connection(settings: Settings, asynchronous: bool = False) -> dict[str, Any]:
    """The arguments that kafka-python and aiokafka share."""
    protocol = "SSL" if settings.uses_tls else "PLAINTEXT"
    options: dict[str, Any] = {
        "bootstrap_servers": settings.broker.split(","),
        "security_protocol": f"SASL_{protocol}" if settings.sasl_mechanism else protocol,
        "ssl_context": tls_context(settings),
    }
    if settings.sasl_mechanism:
        options["sasl_mechanism"] = settings.sasl_mechanism
    if settings.sasl_mechanism == "OAUTHBEARER":
        tokens = oauth.tokens_for(settings)
        options["sasl_oauth_token_provider"] = oauth.AsyncTokens(tokens) if asynchronous else tokens
    elif settings.sasl_password:
        options["sasl_plain_username"] = settings.sasl_username
        options["sasl_plain_password"] = settings.sasl_password.get_secret_value()
    return options


@contextmanager
def _opened(settings: Settings, kind: Any, **options: Any) -> Iterator[Any]:
    with explained(settings):
        client = kind(
            **connection(settings),
            bootstrap_timeout_ms=CONNECT_MS,
            reconnect_backoff_max_ms=1000,
            request_timeout_ms=REQUEST_MS,
            **options,
        )
        try:
            yield client
        finally:
            client.close(**({"timeout": 2} if kind is KafkaProducer else {}))


def admin(settings: Settings) -> AbstractContextManager[KafkaAdminClient]:
    return _opened(settings, KafkaAdminClient)


def producer(settings: Settings) -> AbstractContextManager[KafkaProducer]:
    """Idempotent, and acknowledged by all replicas."""
    return _opened(
        settings,
        KafkaProducer,
        allow_auto_create_topics=False,
        max_request_size=LARGEST_VALUE,
        batch_size=LARGEST_BATCH // 2,
        linger_ms=5,
    )


def consumer(settings: Settings) -> AbstractContextManager[KafkaConsumer]:
    """In no group: the caller assigns it partitions."""
    return _opened(
        settings,
        KafkaConsumer,
        isolation_level=ISOLATION,
        enable_auto_commit=False,
        allow_auto_create_topics=False,
        auto_offset_reset="earliest",
        fetch_max_wait_ms=100,
        retry_backoff_ms=10,  # also waited out before each look at a new topic
        max_poll_records=5000,
        max_partition_fetch_bytes=LARGEST_VALUE,
        check_crcs=False,  # in pure Python it costs more than all the rest; TCP and TLS check too
    )


def async_consumer(settings: Settings, group: str | None = None) -> AIOKafkaConsumer:
    """Not yet started. In a `group` it may take any time over a record."""
    return AIOKafkaConsumer(
        **connection(settings, asynchronous=True),
        group_id=group,
        session_timeout_ms=int(1000 * settings.session_timeout),
        heartbeat_interval_ms=int(100 * settings.session_timeout),
        max_poll_interval_ms=2**31 - 1,
        isolation_level=ISOLATION,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
    )


def partitions_of(reader: KafkaConsumer, topic: str) -> list[TopicPartition]:
    numbers = reader.partitions_for_topic(topic)
    if not numbers:
        raise MissingTopic(topic)
    return [TopicPartition(topic, number) for number in sorted(numbers)]


def read_range(
    reader: KafkaConsumer, starts: Mapping[TopicPartition, int], ends: Mapping[TopicPartition, int]
) -> Iterator[Record]:
    """Every record from each partition's start up to its end."""
    for partition, start in starts.items():
        reader.assign([partition])
        reader.seek(partition, start)
        for record in read_up_to(reader, partition, ends[partition]):
            if record.offset < ends[partition]:
                yield record


def read_up_to(reader: KafkaConsumer, partition: TopicPartition, end: int) -> Iterator[Record]:
    """Carry on reading an assigned partition until it has passed `end`."""
    idle_polls = 0
    while (position := reader.position(partition)) < end:
        yield from reader.poll(timeout_ms=POLL_MS).get(partition, ())
        idle_polls = idle_polls + 1 if reader.position(partition) == position else 0
        if idle_polls * POLL_MS > REQUEST_MS:
            raise errors.KafkaTimeoutError("the broker sent no records")


def read_topic(reader: KafkaConsumer, topic: str, last: int | None = None) -> Iterator[Record]:
    """What the topic holds now, or the `last` offsets of each of its partitions."""
    partitions = partitions_of(reader, topic)
    starts, ends = reader.beginning_offsets(partitions), reader.end_offsets(partitions)
    if last is not None:
        starts = {each: max(starts[each], ends[each] - last) for each in partitions}
    return read_range(reader, starts, ends)
