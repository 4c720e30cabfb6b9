"""The topics: their names, how they are created, and what is checked about ones that exist."""

from contextlib import suppress
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, NamedTuple

from kafka import errors
from kafka.admin import ConfigResource
from kafka.partitioner import murmur2

from streams.bus.kafka import clients
from streams.settings import DAY, Settings
from ucd_core.errors import UcdError

COMPACTED_WITHIN = DAY
TOMBSTONES_KEPT = DAY


@dataclass(frozen=True)
class Names:
    group: str = "ucd"
    comments: str = "comments"
    follows: str = "follows"
    alerts: str = "bullying-alerts"
    dead_letters: str = "ucd-dead-letters"
    rerouted: str = "ucd-rerouted"
    sessions: str = "ucd-sessions-changelog"
    graph: str = "ucd-graph-changelog"
    control: str = "ucd-control"
    models: str = "ucd-models"
    pulses: str = "ucd-pulses"

    @classmethod
    def of(cls, settings: Settings) -> "Names":
        return cls(*(settings.topic_prefix + str(field.default) for field in fields(cls)))


class Topic(NamedTuple):
    partitions: int
    identity: str  # changes when a topic is deleted and made again


class _Plan(NamedTuple):
    config: dict[str, str]
    partitions: int | None = None  # exactly so many; otherwise any number will do


def _expiring(seconds: float) -> dict[str, str]:
    """Kafka deletes whole segments, so they roll often enough for the time to hold."""
    ms = round(seconds * 1000)
    return {
        "cleanup.policy": "delete",
        "retention.ms": str(ms),
        "segment.ms": str(max(ms // 7, 60_000)),
    }


def _compacted(within: float) -> dict[str, str]:
    return {
        "cleanup.policy": "compact",
        "max.compaction.lag.ms": str(round(within * 1000)),
        "min.compaction.lag.ms": "600000",  # time for an owner to repair a fenced write
        "delete.retention.ms": str(round(TOMBSTONES_KEPT * 1000)),
        "segment.bytes": str(64 << 20),
    }


def ensure_public(settings: Settings, *topics: str) -> dict[str, Topic]:
    """Create the input or alert topics if they are missing."""
    with clients.admin(settings) as admin:
        return _ensure(admin, settings, dict.fromkeys(topics, _Plan(_expiring(settings.retention))))


def ensure_all(settings: Settings) -> dict[str, Topic]:
    names = Names.of(settings)
    found = ensure_public(settings, names.comments, names.follows, names.alerts)
    large = {"max.message.bytes": str(clients.LARGEST_VALUE)}
    expiring, table = _expiring(settings.retention) | large, _compacted(COMPACTED_WITHIN) | large
    plans = {
        names.dead_letters: _Plan(expiring),
        names.rerouted: _Plan(expiring, found[names.comments].partitions),
        names.sessions: _Plan(table, found[names.comments].partitions),
        names.graph: _Plan(table, found[names.follows].partitions),
        names.control: _Plan(_compacted(3600), 1),
        names.models: _Plan(_compacted(DAY), 1),
        names.pulses: _Plan(_expiring(DAY), 1),
    }
    with clients.admin(settings) as admin:
        return found | _ensure(admin, settings, plans)


def _ensure(admin: Any, settings: Settings, plans: dict[str, _Plan]) -> dict[str, Topic]:
    existing = set(admin.list_topics())
    for name, plan in plans.items():
        if name not in existing:
            options = {
                "num_partitions": plan.partitions or settings.partitions,
                "replication_factor": -1,  # the cluster's own
                "configs": plan.config,
            }
            with suppress(errors.TopicAlreadyExistsError):  # another worker was first
                admin.create_topics({name: options})
    admin.wait_for_topics(list(plans), timeout_ms=clients.REQUEST_MS)
    found = {
        topic["name"]: Topic(len(topic["partitions"]), str(topic.get("topic_id")))
        for topic in admin.describe_topics(list(plans))
    }
    resources = [
        ConfigResource("TOPIC", name, {"cleanup.policy": None})
        for name in plans
        if name in existing
    ]
    configs = admin.describe_configs(resources, config_filter="all")["topic"] if resources else {}
    for name, plan in plans.items():
        wanted = plan.config["cleanup.policy"]
        policy = configs.get(name, {}).get("cleanup.policy", {}).get("value", wanted)
        if policy != wanted:
            raise UcdError(
                f"topic {name} has cleanup.policy={policy}, which would lose data: "
                f"set cleanup.policy={wanted} on it"
            )
        if plan.partitions not in (None, found[name].partitions):
            raise UcdError(
                f"topic {name} has {found[name].partitions} partitions and needs "
                f"{plan.partitions}: see 'Changing the number of partitions' in docs/operating.md"
            )
    return found


@lru_cache(1 << 16)
def partition_of(key: bytes, partitions: int) -> int:
    """The partition that Java's client would choose."""
    return int(murmur2(key) & 0x7FFFFFFF) % partitions
