"""A training sample from a stream of events, windowed as the worker would window it."""

from collections.abc import Iterable, Sequence

from streams.detect.alerting.policy import Policy
from streams.detect.graph.follows import Graph
from streams.detect.scoring import Snapshot
from streams.events import Event
from streams.offline.scan import Scan
from streams.refit.sample import Reservoir, choose
from ucd_core.model import Model


def sample_of(
    model: Model, policy: Policy, batches: Iterable[Sequence[Event]]
) -> tuple[list[Snapshot], Graph]:
    reservoir = Reservoir()
    scan = Scan(model, policy, reservoir.add)
    for _ in scan.run(batches):
        pass
    return choose(reservoir.snapshots), scan.pipeline.graph
