"""The Faust app, its tables and its channels, configured."""

import asyncio
from pathlib import Path

import faust
import faust.auth
from faust.channels import Channel
from mode.utils.queues import FlowControlEvent, ThrowableQueue

from streams.bus.driver.transport import App, Table
from streams.bus.kafka import clients
from streams.bus.kafka.topics import Names
from streams.settings import Settings

CHUNK_RECORDS = 4096
_ROCKSDB = {
    "block_cache_size": 4 << 20,
    "write_buffer_size": 4 << 20,
    "max_write_buffer_number": 2,
}
"""For each partition. Faust's defaults allow 2 GB of cache and 192 MB of write buffers. Replaced
values stay on disk until four buffers' worth is compacted, so small ones keep the files level."""


def _credentials(settings: Settings) -> faust.auth.Credentials | None:
    options = clients.connection(settings, asynchronous=True)
    context = options["ssl_context"]
    if tokens := options.get("sasl_oauth_token_provider"):
        return faust.auth.OAuthCredentials(oauth_cb=tokens, ssl_context=context)
    if settings.sasl_mechanism:
        return faust.SASLCredentials(
            username=options["sasl_plain_username"],
            password=options["sasl_plain_password"],
            mechanism=settings.sasl_mechanism,
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None


def build_app(settings: Settings, worker_id: str, folder: Path) -> App:
    return App(
        Names.of(settings).group,
        loop=asyncio.get_running_loop(),
        broker=[f"kafka://{address}" for address in settings.broker.split(",")],
        broker_client_id=worker_id,
        broker_credentials=_credentials(settings),
        broker_session_timeout=settings.session_timeout,
        broker_heartbeat_interval=settings.session_timeout / 10,
        broker_request_timeout=max(40.0, settings.session_timeout),
        broker_rebalance_timeout=30.0,
        broker_max_poll_records=CHUNK_RECORDS,
        broker_max_poll_interval=86400.0,  # a long recovery or erasure fetches nothing meanwhile
        consumer_max_fetch_size=1 << 20,
        producer_max_batch_size=clients.LARGEST_BATCH,
        producer_max_request_size=clients.LARGEST_VALUE,
        producer_request_timeout=40.0,
        key_serializer="raw",  # a typed codec would let a record's `__faust` key choose a class
        value_serializer="raw",
        store="rocksdb://",
        datadir=folder,
        tabledir=folder / "tables",
        Table=Table,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        stream_wait_empty=False,
        web_enabled=False,
    )


def build_channel(app: App) -> Channel:
    """In-process. Faust's own queues stop and empty in a rebalance, which would strand a caller."""
    flowing = FlowControlEvent(initially_suspended=False)
    return Channel(app, queue=ThrowableQueue(flow_control=flowing))


def build_table(app: App, name: str, partitions: int) -> Table:
    table: Table = app.Table(
        name, partitions=partitions, key_type=bytes, value_type=bytes, options=dict(_ROCKSDB)
    )
    return table
