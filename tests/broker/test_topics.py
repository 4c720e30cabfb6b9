import pytest
from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from streams.bus.kafka import clients, provision
from streams.bus.kafka.topics import plan_topics
from tests.support.broker import wait_for
from ucd_core.errors import UcdError

COMPACT = {"cleanup.policy": "compact"}
MSK_SERVERLESS = {"cleanup.policy", "max.message.bytes", "retention.bytes", "retention.ms"}


def make(cluster, topic, partitions, configs):
    with clients.admin(cluster.settings) as admin:
        options = {"num_partitions": partitions, "configs": configs}
        admin.create_topics({cluster.names.prefix + topic: options}, wait_for_metadata=True)


@pytest.mark.parametrize(
    ("topic", "partitions", "configs", "message"),
    [
        ("ucd-sessions-changelog", 4, {}, "set cleanup.policy=compact"),
        ("ucd-sessions-changelog", 3, COMPACT, "has 3 partitions and needs 4"),
        ("ucd-sessions-changelog", 4, COMPACT, "set max.message.bytes=4194304"),
        ("ucd-rerouted", 4, {}, "set max.message.bytes=4194304"),
        ("ucd-models", 1, COMPACT | {"max.message.bytes": "100000"}, "set max.message.bytes"),
        ("bullying-alerts", 4, COMPACT, "set cleanup.policy=delete"),
    ],
)
def test_a_wrong_topic_stops_the_start(cluster_with, topic, partitions, configs, message):
    make(cluster := cluster_with(), topic, partitions, configs)
    with pytest.raises(UcdError, match=f"{topic} .*{message}"):
        provision.check(cluster.settings, provision.create_missing(cluster.settings))


def test_the_worker_exits_with_every_setting_to_change(cluster_with):
    make(cluster := cluster_with(), "ucd-sessions-changelog", 4, {})
    result = cluster.ucd("worker")
    assert (result.returncode, result.stderr.count("\n"), result.stderr.count(": set ")) == (
        1,
        1,
        2,
    )


@pytest.mark.parametrize("also", [set(), {"max.compaction.lag.ms"}])
def test_topics_are_made_with_what_a_managed_service_allows(cluster_with, monkeypatch, also):
    create, cluster = KafkaAdminClient.create_topics, cluster_with()

    def under_a_policy(admin, topics, **options):
        if any(each["configs"].keys() - MSK_SERVERLESS - also for each in topics.values()):
            raise errors.PolicyViolationError
        return create(admin, topics, **options)

    monkeypatch.setattr(KafkaAdminClient, "create_topics", under_a_policy)
    topics = provision.create_missing(cluster.settings)
    provision.check(cluster.settings, topics)
    assert len(topics) == len(plan_topics(cluster.settings, {}))
    changelog = cluster.names.changelog("sessions")
    with clients.admin(cluster.settings) as admin:
        found = admin.describe_configs([ConfigResource("TOPIC", changelog)])["topic"][changelog]
    assert found.keys() == {"cleanup.policy", "max.message.bytes"} | also


def test_an_input_that_has_gone_comes_back_with_its_old_partitions(cluster_with):
    cluster = cluster_with(partitions=3)
    cluster.create_topics()
    with clients.admin(cluster.settings) as admin:
        admin.delete_topics([cluster.names.comments])
        wait_for(lambda: cluster.names.comments not in admin.list_topics(), what="the deletion")
    others = cluster.settings.model_copy(update={"partitions": 8})
    assert provision.create_missing(others)[cluster.names.comments].partitions == 3
