"""The long fault suite: python -m benchmarks.faults [COUNT] [SEED]"""

import random
import statistics
import sys
import tempfile
from pathlib import Path

from tests.support.broker import Broker
from tests.support.cluster import Cluster
from tests.support.compare import assert_same_alerts
from tests.support.faults import FAULTS, Saboteur


def main(count: int = 100, seed: int = 0) -> None:
    faults = random.Random(seed).sample(FAULTS * -(-count // len(FAULTS)), count)
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker(Path(folder) / "kafka") as broker,
        Cluster(broker, folder) as cluster,
    ):
        found = Saboteur(cluster, seed).run(
            ["kill", "kill_and_wipe", *faults[2:]], lambda line: print(line, flush=True)
        )
        print(dict(found.faults))
        print(
            f"{found.events} events, {len(found.expected)} alerts: "
            f"{found.lost} lost, {found.invented} invented, {found.repeats} repeats"
        )
        print(
            f"{found.campaigns} campaigns: {found.wrong_campaigns} lost, invented or raised twice"
        )
        print(f"{found.wrong_sessions} sessions and {found.wrong_people} people differ in the end")
        print(
            f"kill of a lone worker to its next alert: "
            f"median {statistics.median(found.recoveries):.1f} s, "
            f"worst {max(found.recoveries):.1f} s, of {len(found.recoveries)}"
        )
        print(
            f"SIGTERM: slowest {max(found.drains, default=[0])[0]:.1f} s, "
            f"statuses { {status for _, status in found.drains} }"
        )
        assert_same_alerts(found.found, found.expected)
        assert not (found.wrong_sessions or found.wrong_people or found.wrong_campaigns)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
