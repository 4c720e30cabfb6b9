import sys

from streams.bus.kafka import clients
from tests.support.broker import wait_for
from tests.support.traffic import INSULTS, said


def test_a_third_stage_is_stored_recovered_and_erased_with_no_change_to_the_worker(cluster_with):
    command = sys.executable, "-m", "tests.support.third_stage"
    with cluster_with().start(1, command) as cluster:

        def notes():
            return sorted(cluster.live_records(cluster.names.changelog("notes")).values())

        with clients.producer(cluster.settings) as producer:
            for user in b"ann", b"bob", b"cy":
                producer.send(f"{cluster.names.prefix}ucd-notes", user.upper(), user).get()
        wait_for(lambda: notes() == [b"ANN", b"BOB", b"CY"], what="the notes")
        cluster.stop()
        cluster.start_worker(command, data_dir=cluster.folder / "new")
        cluster.wait_ready()
        assert cluster.ucd("erase", "bob").returncode == 0
        assert notes() == [b"ANN", b"CY"]
        cluster.publish(said("s", INSULTS))
        assert wait_for(cluster.alerts, what="an alert")
