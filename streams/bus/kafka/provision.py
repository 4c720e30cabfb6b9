"""Create the topics that are missing, and check those that are there."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from streams.bus.kafka import clients
from streams.bus.kafka.topics import TABLES, Names, Plan, Topic, plan_topics
from streams.settings import DAY, Settings
from ucd_core.errors import UcdError

_ABSENT = errors.UnknownTopicOrPartitionError.errno, errors.TopicAuthorizationFailedError.errno
_DISALLOWED = (
    errors.PolicyViolationError,
    errors.InvalidConfigurationError,
    errors.InvalidRequestError,
)
log = logging.getLogger("ucd")


def describe(admin: KafkaAdminClient, settings: Settings) -> dict[str, Topic]:
    """Those of our topics that exist, and that we may see."""
    return {
        topic["name"]: Topic(len(topic["partitions"]), str(topic.get("topic_id")))
        for topic in admin.describe_topics([plan.name for plan in plan_topics(settings, {})])
        if topic["error_code"] not in _ABSENT
    }


def create_missing(settings: Settings, *only: str) -> dict[str, Topic]:
    """Create all topics, or `only` some. Returns those that then exist."""
    with clients.admin(settings) as admin:
        existing = describe(admin, settings)
        plans = [plan for plan in plan_topics(settings, existing) if not only or plan.name in only]
        for plan in plans:
            if plan.name not in existing:
                _create(admin, plan)
        admin.wait_for_topics([plan.name for plan in plans], timeout_ms=clients.REQUEST_MS)
        return describe(admin, settings)


def _create(admin: KafkaAdminClient, plan: Plan) -> None:
    def ask(optional: Mapping[str, str], validate_only: bool = False) -> None:
        options = {
            "num_partitions": plan.partitions,
            "replication_factor": -1,  # the cluster's own
            "configs": {**plan.config, **optional},
        }
        with suppress(errors.TopicAlreadyExistsError):  # another worker was first
            admin.create_topics({plan.name: options}, validate_only=validate_only)

    try:
        try:
            ask(plan.optional)
        except _DISALLOWED:
            allowed = {}
            for name, value in plan.optional.items():
                with suppress(*_DISALLOWED):
                    ask({name: value}, validate_only=True)
                    allowed[name] = value
            ask(allowed)
    except errors.BrokerResponseError as error:
        if error.retriable:
            raise
        raise UcdError(
            f"the topic {plan.name} is missing or hidden from us, and the cluster would not create "
            f"it ({error.message}): `ucd topics` prints what to create"
        ) from None


def check(settings: Settings, existing: Mapping[str, Topic]) -> None:
    """Refuse our own topics if they would lose data or stop a worker. Inputs are the user's."""
    names, plans = Names.of(settings), plan_topics(settings, existing)
    with clients.admin(settings) as admin:
        configs = _configs(admin, existing)
    problems: list[str] = []
    for plan in plans:
        config = configs[plan.name]
        if not names.is_users_input(plan.name):
            problems += _problems(plan, existing[plan.name], config)
        elif "compact" in config.get("cleanup.policy", ""):
            log.warning(
                "topic %s is compacted: Kafka keeps only the latest event of each key, so events "
                "that wait there for long may be gone before they are read",
                plan.name,
            )
    if problems:
        raise UcdError("; ".join(problems))
    for name in map(names.changelog, TABLES):
        if int(configs[name].get("max.compaction.lag.ms", 0)) > DAY * 1000:
            log.warning(
                "Kafka may keep erased data in %s for over a day: lower its max.compaction.lag.ms",
                name,
            )


def _configs(admin: KafkaAdminClient, topics: Iterable[str]) -> dict[str, dict[str, str]]:
    """A topic whose settings we may not read has none."""
    resources = [ConfigResource("TOPIC", name) for name in topics]
    return {
        name: {key: each["value"] for key, each in config.items() if each["value"] is not None}
        for name, config in admin.describe_configs(resources, config_filter="all")["topic"].items()
    }


def _problems(plan: Plan, topic: Topic, config: Mapping[str, str]) -> Iterator[str]:
    wanted = plan.config["cleanup.policy"]
    if (policy := config.get("cleanup.policy", wanted)) != wanted:
        yield (
            f"topic {plan.name} has cleanup.policy={policy}, which would lose data: "
            f"set cleanup.policy={wanted} on it"
        )
    needed = int(plan.config.get("max.message.bytes", clients.LARGEST_BATCH * 5 // 4))
    if (limit := int(config.get("max.message.bytes", needed))) < needed:
        yield (
            f"topic {plan.name} has max.message.bytes={limit}, which is too small for our largest "
            f"record: set max.message.bytes={needed} on it"
        )
    if not plan.any_partitions and topic.partitions != plan.partitions:
        yield (
            f"topic {plan.name} has {topic.partitions} partitions and needs {plan.partitions}: "
            "see 'Changing the number of partitions' in docs/operating.md"
        )
