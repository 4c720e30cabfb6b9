"""A training sample from a stream of events, windowed as the worker would window it."""

from collections.abc import Iterable, Sequence

from streams.detect.alerting.policy import Policy
from streams.detect.graph.follows import Graph
from streams.detect.sessions.snapshot import Snapshot
from streams.events import Event
from streams.offline.scan import Scan
from streams.refit import sample
from ucd_core.model import Model


class Reservoir:
    """Keeps a uniform sample of episodes, of bounded size, from a stream of any length."""

    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []
        self._size = 0

    def add(self, snapshots: Iterable[Snapshot]) -> None:
        for snapshot in snapshots:
            if snapshot.final and snapshot.window:
                self.snapshots.append(snapshot)
                self._size += len(snapshot.window)
        if self._size > 8 * sample.MOST_COMMENTS:
            self.snapshots.sort(key=sample.drawn)
            while self._size > 4 * sample.MOST_COMMENTS:
                self._size -= len(self.snapshots.pop().window)


def sample_of(
    model: Model, policy: Policy, batches: Iterable[Sequence[Event]]
) -> tuple[list[Snapshot], Graph]:
    reservoir = Reservoir()
    scan = Scan(model, policy, reservoir.add)
    for _ in scan.run(batches):
        pass
    return sample.choose(reservoir.snapshots), scan.pipeline.graph
