"""The topics: their names, and how each should be set up."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import NamedTuple

import msgspec
from kafka.partitioner import murmur2

from streams.bus.kafka.clients import LARGEST_VALUE
from streams.settings import DAY, Settings

HOUR = 3600.0
COMPACTED_WITHIN, TOMBSTONES_KEPT = 6 * HOUR, DAY
SHORTEST_SEGMENT = 4 * HOUR
"""Managed services refuse very short times for compaction and for segments."""

TABLES = {
    "sessions": ("comments", "ucd-rerouted"),
    "graph": ("follows",),
    "people": ("ucd-sightings",),
    "reviews": ("ucd-verdicts", "ucd-reviews"),
}
"""Each table, with the topics that its stage reads. They all have as many partitions as the first.

A topic whose name starts with `ucd-` is ours. The others are the user's.
"""
_LARGE_RECORDS = "sessions", "people"


@dataclass(frozen=True)
class Names:
    """The group and the topics, each behind the user's prefix."""

    prefix: str = ""
    group: str = "ucd"
    comments: str = "comments"
    follows: str = "follows"
    alerts: str = "bullying-alerts"
    dead_letters: str = "ucd-dead-letters"
    rerouted: str = "ucd-rerouted"
    sightings: str = "ucd-sightings"
    verdicts: str = "ucd-verdicts"
    reviews: str = "ucd-reviews"
    control: str = "ucd-control"
    models: str = "ucd-models"
    heartbeats: str = "ucd-pulses"

    @classmethod
    def of(cls, settings: Settings) -> "Names":
        return cls(*(settings.topic_prefix + str(field.default) for field in fields(cls)))

    def changelog(self, table: str) -> str:
        """The name that Faust gives it."""
        return f"{self.group}-{table}-changelog"

    def inputs(self, *tables: str) -> list[str]:
        """The topics that feed these tables or, by default, any."""
        return [self.prefix + topic for table in tables or TABLES for topic in TABLES[table]]

    def is_users_input(self, topic: str) -> bool:
        return topic in self.inputs() and not topic.startswith(f"{self.group}-")


class Topic(NamedTuple):
    """A topic that exists."""

    partitions: int
    identity: str  # changes when a topic is deleted and made again


class Plan(msgspec.Struct):
    """A topic to create.

    `config` has only what the strictest large service, MSK Serverless, lets a topic set. `optional`
    bounds how long old text stays, and is asked for where the cluster allows it.
    """

    name: str
    partitions: int
    any_partitions: bool  # whether another number will do
    config: dict[str, str]
    optional: dict[str, str]


def _ms(seconds: float) -> str:
    return str(round(seconds * 1000))


def _expiring(name: str, partitions: int, seconds: float, any_partitions: bool) -> Plan:
    """Kafka deletes whole segments, so they roll often enough for the time to hold."""
    config = {"cleanup.policy": "delete", "retention.ms": _ms(seconds)}
    optional = {"segment.ms": _ms(max(seconds / 7, SHORTEST_SEGMENT))}
    return Plan(name, partitions, any_partitions, config, optional)


def _compacted(name: str, partitions: int) -> Plan:
    optional = {
        "max.compaction.lag.ms": _ms(COMPACTED_WITHIN),
        "min.compaction.lag.ms": _ms(600),  # time for an owner to repair a fenced write
        "delete.retention.ms": _ms(TOMBSTONES_KEPT),
        "segment.bytes": str(64 << 20),
    }
    return Plan(name, partitions, False, {"cleanup.policy": "compact"}, optional)


def _for_large_records(plan: Plan) -> Plan:
    plan.config["max.message.bytes"] = str(LARGEST_VALUE)
    return plan


def plan_topics(settings: Settings, existing: Mapping[str, Topic]) -> list[Plan]:
    """Every topic. An input that has gone from a cluster in use gets its old partitions back."""
    names, plans = Names.of(settings), []
    for table in TABLES:
        inputs, changelog = names.inputs(table), names.changelog(table)
        first = existing.get(inputs[0]) or (names.control in existing and existing.get(changelog))
        usual = 1 if table == "reviews" else settings.partitions  # people give few verdicts
        count, large = first.partitions if first else usual, table in _LARGE_RECORDS
        for name in inputs:
            plan = _expiring(name, count, settings.retention, any_partitions=name == inputs[0])
            plans.append(
                _for_large_records(plan) if large and not names.is_users_input(name) else plan
            )
        plan = _compacted(changelog, count)
        plans.append(_for_large_records(plan) if large else plan)
    return [
        *plans,
        _expiring(names.alerts, settings.partitions, settings.retention, any_partitions=True),
        _expiring(names.dead_letters, settings.partitions, settings.retention, any_partitions=True),
        _expiring(names.heartbeats, 1, DAY, any_partitions=False),
        _compacted(names.models, 1),
        _compacted(names.control, 1),
    ]


@lru_cache(1 << 16)
def partition_of(key: bytes, partitions: int) -> int:
    """The partition that Java's client would choose."""
    return int(murmur2(key) & 0x7FFFFFFF) % partitions
