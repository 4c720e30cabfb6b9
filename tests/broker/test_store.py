import asyncio
from types import SimpleNamespace

import pytest
from aiokafka import AIOKafkaProducer
from rocksdict import Options, Rdict

from streams.bus.driver.store import ChangelogStore
from streams.bus.driver.transport import RestartNeeded


def test_a_woken_owners_write_is_skipped_and_repaired(cluster_with, tmp_path):
    cluster = cluster_with(partitions=1)
    cluster.create_topics()

    async def owner(name, producer, generation):
        database = Rdict(str(tmp_path / name), Options(raw_mode=True))
        table = SimpleNamespace(
            database=lambda _: database,
            offset_key=b"offset",
            changelog_topic_name=cluster.names.sessions,
        )
        store, records = (
            ChangelogStore(table, 0, SimpleNamespace(raw=producer)),
            cluster.records(cluster.names.sessions),
        )
        store.restore(records, len(records))
        await store.take_over(generation)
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
    assert cluster.live_records(cluster.names.sessions) == {(0, b"a"): b"3"}
