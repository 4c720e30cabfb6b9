"""At Kafka's edges, nothing is lost or invented without a word."""

import signal

import msgspec
from kafka import TopicPartition

from streams.bus.kafka import clients
from streams.detect.pipeline import Pipeline
from tests.support.broker import free_port, wait_for
from tests.support.cluster import transact
from tests.support.compare import assert_same_alerts
from tests.support.traffic import INSULTS, SMALL_TALK, said


def test_only_committed_transactions_are_read_and_they_leave_no_lag(cluster_with, starter):
    with cluster_with(metrics_port=free_port()).start() as cluster:
        producer, names = cluster.transactional_producer(), cluster.names
        aborted, committed = said("aborted", INSULTS), said("committed", INSULTS)
        transact(producer, names.alerts, Pipeline(starter).process(aborted), commit=False)
        transact(producer, names.comments, aborted, commit=False)
        transact(producer, names.comments, committed)
        transact(producer, names.comments, said("committed", INSULTS, first=9), commit=False)
        cluster.drain()
        assert_same_alerts(cluster.alerts(), Pipeline(starter).process(committed))
        assert {name: each.count for name, each in cluster.sessions().items()} == {"committed": 6}
        wait_for(lambda: cluster.status().alerts_last_hour, what="the worker's next report")
        wait_for(lambda: cluster.metric("ucd_lag_records") == 0, 10, "the metric to reach 0")
        assert cluster.json("status")["lag"] == 0


def test_records_that_pass_retention_unread_are_counted(cluster_with):
    with cluster_with(
        partitions=1, metrics_port=free_port(), session_timeout=30
    ).start() as cluster:

        def expire(count, name):
            """Publish so many comments and then an attack, and delete all that is before it."""
            cluster.publish(said(f"lost-{name}", ["hi"] * count) + said(name, INSULTS))
            first = TopicPartition(cluster.names.comments, 0)
            with clients.consumer(cluster.settings) as reader:
                end = reader.end_offsets([first])[first]
            with clients.admin(cluster.settings) as admin:
                admin.delete_records({first: end - len(INSULTS)})

        def goes_on(name, count, total):
            wait_for(lambda: name in {each.session_id for each in cluster.alerts()}, what=name)
            cluster.drain()
            assert (
                f"lost {count} records of {cluster.names.comments}" in cluster.logged("error")[-1]
            )
            assert cluster.status().lost_records == total

        cluster.stop()
        expire(7, "stopped")
        assert "lost        7 records" in cluster.ucd("status").stdout
        cluster.start()
        goes_on("stopped", 7, 7)

        cluster.workers[-1].send_signal(signal.SIGSTOP)
        cluster.status()  # time for the fetch that was under way to come back empty
        expire(20, "overtaken")
        cluster.workers[-1].send_signal(signal.SIGCONT)
        goes_on("overtaken", 20, 27)
        assert cluster.metric("ucd_lost_records_total") == 27

        cluster.stop()
        with clients.admin(cluster.settings) as admin:
            admin.delete_groups([cluster.names.group])  # as Kafka does after a week
        expire(300, "forgotten")
        cluster.start()
        goes_on("forgotten", 300, 327)


def test_nothing_is_dropped_when_comments_is_deleted_and_made_again(cluster_with, starter):
    def talk(texts, first):
        return [event for n in range(8) for event in said(f"s{n}", texts, first=first)]

    stored, unstored, after = talk(SMALL_TALK * 2, 0), talk(SMALL_TALK, 10), talk(INSULTS * 3, 15)
    with cluster_with(checkpoint_every=600).start() as cluster:
        topic = cluster.names.comments
        cluster.publish(stored)
        wait_for(
            lambda: cluster.status().comments_last_hour == len(stored), what="the first events"
        )
        cluster.stop()
        cluster.start()
        cluster.publish(unstored)
        wait_for(lambda: cluster.status().comments_last_hour == len(unstored), what="more events")
        with clients.admin(cluster.settings) as admin:
            admin.delete_topics([topic])
            wait_for(lambda: topic not in admin.list_topics(), what="the deletion")
            admin.create_topics({topic: {"num_partitions": 4}}, wait_for_metadata=True)
        cluster.publish(after)
        expected = Pipeline(starter).process(stored + unstored + after)
        wait_for(lambda: len(cluster.alerts()) == len(expected), what="the alerts")
        cluster.stop()
        assert_same_alerts(cluster.alerts(), expected)
        assert {each.count for each in cluster.sessions().values()} == {33}
        assert (cluster.committed(topic), cluster.status().lost_records) == (len(after), 0)
        cluster.start_worker(checkpoint_every=0.5)  # for any sightings that were still on their way
        cluster.drain()
        assert (cluster.status().lag, cluster.status().lost_records) == (0, 0)


def test_a_compacted_input_of_framed_json_is_read_with_one_warning(cluster_with):
    cluster = cluster_with()
    topic, frame = cluster.names.comments, b"\x00\x00\x00\x00\x2a"
    with clients.admin(cluster.settings) as admin:
        options = {"num_partitions": 4, "configs": {"cleanup.policy": "compact,delete"}}
        admin.create_topics({topic: options}, wait_for_metadata=True)
    with cluster.start(), clients.producer(cluster.settings) as producer:
        for value in [*map(msgspec.json.encode, said("s", INSULTS)), b"\x0ecomment\x02s"]:
            producer.send(topic, frame + value, b"s").get()
        cluster.drain()
        assert cluster.alerts()[0].status == "raised"
        assert "Avro and Protobuf are not read" in cluster.json("dead-letters")["reason"]
        (warning,) = cluster.logged("warning", "error")
        assert f"{topic} is compacted" in warning
