import shutil

from tests.support.broker import Broker, free_port, wait_for
from tests.support.cluster import Cluster, faulty_worker
from tests.support.compare import assert_same_alerts
from tests.support.faults import Saboteur
from tests.support.traffic import INSULTS, SMALL_TALK, said

SHORT = [
    "kill", "out_of_memory", "failed_send", "join", "pause", "kill_and_wipe", "stall_broker",
    "restart_broker", "terminate", "full_disk", "scorer_raises", "erase_and_kill",
]  # fmt: skip


def test_no_fault_loses_or_invents_an_alert(cluster_with):
    with cluster_with() as cluster:
        outcome = Saboteur(cluster).run(SHORT)
        assert (outcome.lost, outcome.invented, outcome.wrong_sessions) == (0, 0, 0)
        assert (outcome.wrong_campaigns, outcome.wrong_people) == (0, 0)
    assert len(outcome.expected) > 100 < 5 * outcome.campaigns
    assert_same_alerts(outcome.found, outcome.expected)
    assert [status for _, status in outcome.drains] == [0]


def test_without_the_flush_barrier_alerts_are_lost(cluster_with):
    with cluster_with() as cluster:
        saboteur = Saboteur(cluster)
        (saboteur.switches / "no-barrier").touch()
        assert saboteur.run(["failed_send"]).lost > 0


def test_a_worker_waits_for_an_absent_broker_at_start_but_not_at_its_end(tmp_path):
    broker = Broker(tmp_path / "kafka")
    with Cluster(broker, tmp_path, metrics_port=free_port()) as cluster:
        cluster.start_worker()
        wait_for(lambda: "no broker" in cluster.logs[0].read_text(), what="the worker to notice")
        assert cluster.metric("ucd_ready") == 0
        with broker:
            cluster.publish(said("s", INSULTS))
            assert wait_for(cluster.alerts, what="an alert")[0].status == "raised"
            wait_for(lambda: cluster.metric("ucd_ready") == 1, what="the gauge")
            cluster.drain()
        wait_for(lambda: "Failed fetch" in cluster.logs[0].read_text(), what="the worker to notice")
        cluster.stop()
        assert cluster.logged("info")[-1] == "stopped"


def test_a_worker_exits_even_if_the_client_cancels_its_leaving(cluster_with, tmp_path):
    (tmp_path / "leaving-is-cancelled").touch()
    with cluster_with().start(1, faulty_worker(tmp_path)) as cluster:
        cluster.stop()
        assert cluster.logged("info")[-1] == "stopped"


def test_a_worker_recovers_from_a_wiped_broker_in_a_few_lines(tmp_path):
    with Broker(tmp_path / "kafka") as broker, Cluster(broker, tmp_path).start() as cluster:
        cluster.publish(said("s", SMALL_TALK * 4))
        cluster.drain()
        broker.stop()
        shutil.rmtree(broker.folder / "log")
        broker.start()
        wait_for(lambda: cluster.logged("info").count("ready") == 2, what="a new start")
        cluster.publish(said("s", INSULTS, first=20))
        assert wait_for(cluster.alerts, what="an alert")[0].status == "raised"
        assert any("ucd-sessions-changelog" in line for line in cluster.logged("error"))
        assert len(cluster.logs[0].read_text().splitlines()) < 30
