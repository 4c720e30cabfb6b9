import asyncio
from types import SimpleNamespace

import pytest
from aiokafka import AIOKafkaProducer
from rocksdict import Options, Rdict

from streams.bus.control import tables
from streams.bus.control.log import open_control
from streams.bus.driver.chunk import RestartNeeded
from streams.bus.driver.store import ChangelogStore
from streams.bus.kafka import clients
from streams.bus.kafka.changelog import Changelog, Writer
from streams.detect import session_format
from streams.detect.sessions.window import FORMAT, Session


def test_a_woken_owners_write_is_skipped_and_repaired(cluster_with, tmp_path):
    cluster = cluster_with(partitions=1)
    cluster.create_topics()
    topic = cluster.names.changelog("sessions")

    async def owner(name, producer, generation):
        database = Rdict(str(tmp_path / name), Options(raw_mode=True))
        table = SimpleNamespace(
            database=lambda _: database,
            offset_key=b"offset",
            changelog_topic_name=topic,
        )
        store, records = (
            ChangelogStore(table, 0, SimpleNamespace(raw=producer)),
            cluster.records(topic),
        )
        store.restore(records, len(records))
        await store.take_over(generation, b"")
        return store

    async def scenario():
        async with AIOKafkaProducer(bootstrap_servers=cluster.broker.address) as producer:
            old = await owner("old", producer, 1)
            await old.write({b"a": b"1"})
            await (await owner("new", producer, 2)).write({b"a": b"3"})
            with pytest.raises(RestartNeeded):
                await old.write({b"a": b"2", b"ghost": b"2"})
            return dict((await owner("next", producer, 3)).items())

    assert asyncio.run(scenario()) == {b"a": b"3"}
    assert cluster.live_records(topic) == {(0, b"a"): b"3"}


@pytest.mark.parametrize("stale", [Writer.of(0, 1, b""), Writer.of(5000, 9, b"")])
def test_readers_outside_the_workers_skip_stale_writers_too(cluster_with, stale):
    """The second has a term from an earlier topic of the same name."""
    cluster = cluster_with(partitions=1)
    cluster.create_topics()
    topic, owner = cluster.names.changelog("sessions"), Writer.of(0, 2, b"")
    with open_control(cluster.settings) as control:
        for writer, name, count in (
            (owner, "s", 1),
            (stale, "s", 2),
            (owner, "t", 3),
            (stale, "u", 4),
        ):
            value = session_format.pack(Session(FORMAT, name, "", 0, 0, count=count))
            control.writer.send(
                topic, value, session_format.key_of(name), headers=writer.headers
            ).get()
        assert [each.count for each in tables.recent_sessions(control)] == [1, 3]
        assert (tables.find_session(control, "s").count, tables.find_session(control, "u")) == (
            1,
            None,
        )


def test_a_key_is_found_however_far_back_it_lies(cluster_with):
    cluster = cluster_with(partitions=1)
    cluster.create_topics()
    topic = cluster.names.changelog("graph")
    with clients.producer(cluster.settings) as producer:
        for number in range(7000):
            producer.send(topic, b"%d" % number, b"k%d" % (number // 2))
        producer.flush()
    with clients.consumer(cluster.settings) as reader:
        found = [Changelog(topic).find(reader, 0, key) for key in (b"k0", b"k2700", b"k3499", b"x")]
    assert found == [b"1", b"5401", b"6999", None]
