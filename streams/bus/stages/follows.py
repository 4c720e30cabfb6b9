"""The follows stage: keep the latest event of each edge."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice

from streams.bus.driver.chunk import Chunk
from streams.bus.driver.store import ChangelogStore, Changes
from streams.bus.stages.stage import Context
from streams.detect.erasure import Erasures
from streams.detect.graph import edges

SCANNED_AT_ONCE = 1000

_Pending = defaultdict[int, dict[bytes, bytes | None]]


class FollowsStage:
    """An edge stays on whichever partition it came by: readers settle it by its time."""

    table = "graph"
    store_every = 0.25  # a follow counts only once every worker has read it from the changelog

    def __init__(self, context: Context) -> None:
        self._intake = context.intake
        self.take_over({})

    def take_over(self, stores: Mapping[int, ChangelogStore]) -> None:
        self._stores = stores
        self._unwritten: _Pending = defaultdict(dict)
        self._being_written: _Pending = defaultdict(dict)

    async def apply(self, chunk: Chunk) -> None:
        for (_, partition), records in chunk.records.items():
            events = await self._intake.graph_events(records)
            pairs = [pair for event in events for pair in edges.keyed(event)]
            stored = self._stores[partition].get([key for key, _ in pairs])
            unwritten, being_written = self._unwritten[partition], self._being_written[partition]
            for (key, event), value in zip(pairs, stored, strict=True):
                standing = unwritten.get(key, being_written.get(key, value))
                if not standing or edges.precedence(event) > edges.precedence(
                    edges.unpack(standing)
                ):
                    unwritten[key] = edges.pack(event)

    def changes(self, partition: int) -> Changes:
        changes = self._being_written[partition] = self._unwritten.pop(partition, {})
        return changes

    async def erase(self, partition: int, erasures: Erasures, now: float) -> None:
        unwritten = self._unwritten[partition]
        for key, value in unwritten.items():
            if value and erasures.covers_edge(edges.unpack(value), now):
                unwritten[key] = None
        stored = self._stores[partition].items()
        while some := dict(islice(stored, SCANNED_AT_ONCE)):
            if erased := erasures.among(edges.users_in(some.values())):
                theirs = re.compile(b"|".join(re.escape(user.encode()) for user in erased))
                for key, value in some.items():
                    if theirs.search(value) and erasures.covers_edge(edges.unpack(value), now):
                        unwritten.setdefault(key, None)

    def evict(self) -> None:
        """An edge is kept until one of its users is erased."""
