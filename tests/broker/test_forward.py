import itertools
import json
import threading
import time

import msgspec
import standardwebhooks
from kafka import TopicPartition

from streams.alerts import Alert, Evidence
from streams.bus.admin import feeds
from streams.bus.kafka import clients
from tests.support.broker import free_port, wait_for
from tests.support.cluster import UCD
from tests.support.receiver import SECRET, Receiver
from tests.support.traffic import INSULTS, START

STATUSES = "raised", "escalated", "cleared"
FORWARD = *UCD, "forward"


def send(cluster, names, encode=msgspec.json.encode):
    """Three alerts about each incident. Returns their ids."""
    ids, evidence = [], [Evidence("c", "x", INSULTS[0], 0.9, [])]
    with clients.producer(cluster.settings) as producer:
        for status, name in itertools.product(STATUSES, names):
            ids.append(f"{name}-{status}")
            alert = Alert(
                ids[-1], status, name, START, 2, 0.7, "m", ["x"], "v", evidence, incident_id=name
            )
            producer.send(cluster.names.alerts, encode(alert), name.encode())
        producer.flush()
    return ids


def id_of(request):
    return request.headers["webhook-id"]


def test_every_alert_arrives_in_order_whatever_the_server_and_a_kill_do(cluster_with):
    stalled, killed = threading.Event(), threading.Event()
    troubles = {
        "i1-raised": [500, 503],
        "i2-raised": [401, 403],
        "i3-escalated": [404, None],
        "i4-raised": [
            (307, {"Location": "/elsewhere"}, b""),
            (302, {"Location": "/elsewhere"}, b""),
        ],
        "i5-escalated": [(429, {"Retry-After": "2"}, b"")],
        "i6-raised": ["stall"],
        "i7-cleared": ["kill"],
    }
    refusals = {"i8-raised": 400, "i9-escalated": 413, "i10-cleared": 422}

    def answer(request):
        standardwebhooks.Webhook(SECRET).verify(request.body, request.headers)
        waiting = troubles.get(id_of(request))
        trouble = waiting.pop(0) if waiting else refusals.get(id_of(request), 200)
        if trouble == "kill":
            stalled.set()
            killed.wait(60)
        time.sleep(1.5 * (trouble == "stall"))
        return None if isinstance(trouble, str) else trouble

    server = Receiver(answer)
    chosen = {
        "forward_url": f"{server.url}?token=hush",
        "forward_secret": SECRET,
        "forward_timeout": 1,
    }
    with cluster_with(metrics_port=free_port(), log_level="debug", **chosen) as cluster:
        cluster.create_topics()
        expected = send(cluster, [f"i{n}" for n in range(30)]) + send(
            cluster, ["m"], msgspec.msgpack.encode
        )
        first = cluster.start_worker(FORWARD)
        wait_for(lambda: cluster.logged("warning"), what="the server to be missed")
        assert cluster.metric("ucd_forward_lag") == len(expected)
        with server.running():
            assert stalled.wait(60)
            first.kill()
            first.wait()
            killed.set()
            cluster.start_worker(FORWARD)
            wanted = set(expected) - refusals.keys()
            wait_for(lambda: {id_of(each) for each in server.taken} == wanted, what="every alert")
            wait_for(lambda: cluster.metric("ucd_forward_lag") == 0, what="the last commit")
            cluster.stop()

            arrived = [id_of(each) for each in server.taken]
            assert len(arrived) <= len(wanted) + cluster.settings.partitions
            for n in range(30):
                own = [name for name in arrived if name.startswith(f"i{n}-")]
                assert own == sorted(own, key=expected.index)
            assert {each.path for each in server.heard} == {"/hook?token=hush"}
            letters = list(feeds.read_dead_letters(cluster.settings))
            assert {
                json.loads(each.value)["alert_id"]: int(each.reason[-3:]) for each in letters
            } == refusals
            logs = "".join(log.read_text() for log in cluster.logs)
            assert not any(secret in logs for secret in ("hush", SECRET[6:], "pathetic"))

            refusals.clear()
            assert cluster.ucd("forward", "--refused").stdout == "3 of 3 alerts were taken\n"


def test_it_waits_as_long_as_it_is_asked_drops_repeats_and_reports_a_loss(cluster_with):
    answers = [(429, {"Retry-After": "2"}, b"")]
    with (
        Receiver(lambda _: answers.pop() if answers else 204).running() as server,
        cluster_with(forward_url=server.url, forward_secret=SECRET, partitions=1) as cluster,
    ):
        cluster.create_topics()
        expected = send(cluster, ["a"]) and send(cluster, ["a"]) + send(cluster, ["b"])
        cluster.start_worker(FORWARD)
        wait_for(lambda: len(server.taken) == 6, what="the alerts")
        assert list(map(id_of, server.taken)) == expected
        assert server.heard[1].at - server.heard[0].at >= 2
        cluster.stop()
        send(cluster, ["gone"])
        with clients.admin(cluster.settings) as admin:
            admin.delete_records({TopicPartition(cluster.names.alerts, 0): 12})
        send(cluster, ["c"])
        cluster.start_worker(FORWARD)
        wait_for(lambda: id_of(server.taken[-1]) == "c-cleared", what="the later alerts")
        assert any(line.startswith(("lost 3 ", "lost 4 ")) for line in cluster.logged("error"))
