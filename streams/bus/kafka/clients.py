"""Kafka clients, all built from one set of settings."""

import socket
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import monotonic
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors

from streams.settings import Settings
from ucd_core.errors import UcdError

LARGEST_VALUE = 4 << 20
"""Of a record that we write. A full window of the longest comments is below it."""
CONNECT_MS, REQUEST_MS = 4000, 20_000


class Unreachable(UcdError):
    """The broker does not answer. A worker waits for it, and a command gives up."""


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


def connection(settings: Settings) -> dict[str, Any]:
    """The arguments that kafka-python and aiokafka share."""
    protocol = "SSL" if settings.uses_tls else "PLAINTEXT"
    options = {
        "bootstrap_servers": settings.broker.split(","),
        "security_protocol": f"SASL_{protocol}" if settings.sasl_password else protocol,
        "ssl_context": tls_context(settings),
    }
    if settings.sasl_password:
        options |= {
            "sasl_mechanism": settings.sasl_mechanism,
            "sasl_plain_username": settings.sasl_username,
            "sasl_plain_password": settings.sasl_password.get_secret_value(),
        }
    return options


def _listening(settings: Settings) -> bool:
    for address in settings.broker.split(",")[:2]:
        host, _, port = address.rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=1).close()
        except (OSError, OverflowError):
            continue
        return True
    return False


@contextmanager
def explained(settings: Settings) -> Iterator[None]:
    """Turn the client's errors into ones that name the fix."""
    try:
        yield
    except errors.AuthorizationError as error:
        raise UcdError(
            f"the broker refused access ({error}): see the ACLs in docs/security.md"
        ) from None
    except errors.SaslAuthenticationFailedError:
        raise UcdError(
            "the broker refused the login: check UCD_SASL_USERNAME and UCD_SASL_PASSWORD"
        ) from None
    except (errors.KafkaTimeoutError, errors.KafkaConnectionError, ssl.SSLError, ConnectionError):
        if _listening(settings):
            raise Unreachable(
                f"the broker at {settings.broker} did not answer: it may be busy, or the UCD_TLS* "
                "and UCD_SASL_* settings (certificate, password) may not suit it"
            ) from None
        raise Unreachable(
            f"no broker at {settings.broker}: start one with `make broker`, or set UCD_BROKER"
        ) from None
    except errors.KafkaError as error:
        raise (Unreachable if error.retriable else UcdError)(f"Kafka reported {error}") from None


def _options(settings: Settings) -> dict[str, Any]:
    limits = {"bootstrap_timeout_ms": CONNECT_MS, "reconnect_backoff_max_ms": 1000}
    return connection(settings) | limits | {"request_timeout_ms": REQUEST_MS}


@contextmanager
def _opened(settings: Settings, kind: Any, **options: Any) -> Iterator[Any]:
    with explained(settings):
        client = kind(**_options(settings), **options)
        try:
            yield client
        finally:
            client.close(**({"timeout": 2} if kind is KafkaProducer else {}))


def admin(settings: Settings) -> Any:
    return _opened(settings, KafkaAdminClient)


def producer(settings: Settings) -> Any:
    """Idempotent, and acknowledged by all replicas."""
    return _opened(
        settings,
        KafkaProducer,
        allow_auto_create_topics=False,
        max_request_size=LARGEST_VALUE,
        batch_size=1 << 18,
        linger_ms=5,
    )


def consumer(settings: Settings, group: str | None = None) -> Any:
    return _opened(
        settings,
        KafkaConsumer,
        group_id=group,
        enable_auto_commit=False,
        allow_auto_create_topics=False,
        auto_offset_reset="earliest",
        fetch_max_wait_ms=100,
        max_poll_records=5000,
        max_partition_fetch_bytes=LARGEST_VALUE,
        check_crcs=False,  # in pure Python it costs more than all the rest; TCP and TLS check too
    )


def partitions_of(reader: Any, topic: str) -> list[TopicPartition]:
    numbers = reader.partitions_for_topic(topic)
    if not numbers:
        raise UcdError(f"no worker has run here: there is no topic {topic}. Start `ucd worker`")
    return [TopicPartition(topic, number) for number in sorted(numbers)]


def read_range(
    reader: Any, starts: Mapping[TopicPartition, int], ends: Mapping[TopicPartition, int]
) -> Iterator[Any]:
    """Every record from each partition's start up to its end."""
    for partition, start in starts.items():
        reader.assign([partition])
        reader.seek(partition, start)
        for record in read_up_to(reader, partition, ends[partition]):
            if record.offset < ends[partition]:
                yield record


def read_up_to(reader: Any, partition: TopicPartition, end: int) -> Iterator[Any]:
    """Carry on reading an assigned partition until it has passed `end`."""
    heard = monotonic()
    while reader.position(partition) < end:
        if records := reader.poll(timeout_ms=200).get(partition):
            yield from records
            heard = monotonic()
        elif monotonic() - heard > REQUEST_MS / 1000:
            raise errors.KafkaTimeoutError("the broker sent no records")


def read_topic(reader: Any, topic: str, last: int | None = None) -> Iterator[Any]:
    """What the topic holds now, or the `last` offsets of each of its partitions."""
    partitions = partitions_of(reader, topic)
    starts, ends = reader.beginning_offsets(partitions), reader.end_offsets(partitions)
    if last is not None:
        starts = {each: max(starts[each], ends[each] - last) for each in partitions}
    return read_range(reader, starts, ends)
