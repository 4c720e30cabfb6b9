"""What a keyed stage does for the worker, and what it is given to work with."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from streams.bus.driver.chunk import Chunk
from streams.bus.driver.outbox import Outbox
from streams.bus.driver.store import ChangelogStore, Changes
from streams.bus.kafka.topics import Names, Topic
from streams.bus.stages.activity import Activity
from streams.bus.stages.intake import Intake
from streams.bus.stages.scorer import ScorerAgent
from streams.clock import Clock
from streams.detect.erasure import Erasures
from streams.detect.pipeline import Pipeline
from streams.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Context:
    """What one worker's stages share."""

    settings: Settings
    names: Names
    topics: Mapping[str, Topic]
    clock: Clock
    intake: Intake
    outbox: Outbox
    pipeline: Pipeline
    scorer: ScorerAgent
    activity: Activity
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held to call a stage, or to touch the pipeline."""


class Stage(Protocol):
    """Keeps one table, from topics that are partitioned as the table is.

    A stage reads its stores, and sends through the outbox. It never writes or commits: the worker
    does that, in the order that loses nothing. The worker makes one call at a time.
    """

    table: str  # its name in `kafka.topics.TABLES`
    store_every: float  # seconds between checkpoints

    def take_over(self, stores: Mapping[int, ChangelogStore]) -> None:
        """Forget all that is in memory, and work from these partitions. There may be none."""

    async def apply(self, chunk: Chunk) -> None:
        """After a crash the same records come again, and must then change nothing."""

    def changes(self, partition: int) -> Changes:
        """What has changed since the last call. It is stored before the next `erase` or `evict`."""

    async def erase(self, partition: int, erasures: Erasures, now: float) -> None:
        """Remove erased users. What that alters is among the next `changes`."""

    def evict(self) -> None:
        """Called every second: close what is idle, and shrink caches."""
