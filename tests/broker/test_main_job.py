import json
import time
import urllib.request

import confluent_kafka
import msgspec
import psutil
import pytest

from streams.alerts import Alert
from streams.cli.files import SAMPLE
from streams.detect.pipeline import Pipeline
from streams.settings import DAY, Settings
from tests.support.broker import free_port, wait_for
from tests.support.cluster import faulty_worker, ucd, write_events
from tests.support.compare import assert_same_alerts, in_threads, targets_of_campaigns
from tests.support.traffic import INSULTS, START, conversations, follows, said


def alerts_in(result):
    assert result.returncode == 0, result.stderr
    return [msgspec.json.decode(line, type=Alert) for line in result.stdout.splitlines()]


def test_one_worker_gives_the_alerts_of_a_scan_and_reports_on_itself(cluster_with):
    port = free_port()
    with cluster_with(metrics_port=port) as cluster:
        assert cluster.ucd("publish", SAMPLE).stderr == "published 101 events\n"
        assert "no worker" in cluster.ucd("status").stderr
        cluster.start_worker(cwd=cluster.folder, data_dir=Settings().data_dir)  # which is relative
        wait_for(cluster.alerts, what="alerts")
        cluster.drain()
        live, scanned = (
            alerts_in(cluster.ucd("alerts", "--no-follow")),
            alerts_in(ucd("scan", SAMPLE)),
        )
        assert_same_alerts(in_threads(live), in_threads(scanned))
        assert targets_of_campaigns(live) == targets_of_campaigns(scanned) == {"june"}
        record = cluster.records(cluster.names.alerts)[0]
        assert record.timestamp / 1000 == pytest.approx(time.time(), abs=300)

        wait_for(lambda: cluster.status().alerts_last_hour == 4, what="the worker's report")
        assert "4 raised in the last hour" in cluster.ucd("status").stdout
        explained = json.loads(
            cluster.ucd("explain", "bullying-recital", "--json", threshold=0.99).stdout
        )
        assert (explained["target_user_id"], explained["threshold"]) == ("mina", 0.5)
        assert "0.99" not in explained["reason"]
        pages = {
            path: urllib.request.urlopen(f"http://127.0.0.1:{port}/{path}").read()
            for path in ("metrics", "healthz", "readyz")
        }
        assert b'ucd_alerts_total{status="raised"} 4.0' in pages["metrics"]
        sockets = psutil.Process(cluster.workers[0].pid).net_connections()
        assert [tuple(each.laddr) for each in sockets if each.status == "LISTEN"] == [
            ("127.0.0.1", port)
        ]
        log = cluster.logs[0].read_text()
        assert {json.loads(line)["level"] for line in log.splitlines()} == {"info"}
        assert "talentless" not in log


def test_two_workers_share_a_model_and_a_graph_and_give_the_alerts_of_a_scan(
    cluster_with, fitted_folder, fitted, tmp_path
):
    graph, talk = follows(1500), conversations(120, seed=4)
    with cluster_with(alert_format="msgpack") as cluster:
        cluster.create_topics()
        assert "no worker" in cluster.ucd("promote", fitted_folder).stderr
        cluster.start(2)
        cluster.publish(graph)
        cluster.drain()
        cluster.ucd(
            "publish", SAMPLE, write_events(tmp_path / "talk.jsonl", talk), "--codec", "json"
        )
        cluster.drain()
        alerts = in_threads(cluster.alerts())
        found = [alert for alert in alerts if not alert.session_id.startswith("bullying")]
        assert_same_alerts(found, in_threads(Pipeline(fitted).process(graph + talk)))
        assert len({alert.session_id for alert in alerts if alert not in found}) == 3
        assert all(worker.open_sessions > 20 for worker in cluster.status().workers)


def test_another_client_bad_records_and_idle_sessions(cluster_with, starter):
    events = conversations(40, seed=2, hostile=0.5)
    bad = [
        None,
        b"\xff\x00",
        b"{",
        b'{"__faust":{"ns":"x"}}',
        b'{"x":' + b"[" * 200_000,
        b" " * 1_100_000,
        msgspec.json.encode(follows(1)[0]),
    ]
    with cluster_with(evict_after=3).start(2) as cluster:
        cluster.configure(cluster.names.comments, max_message_bytes=3_000_000)
        time.sleep(0.5)
        producer = confluent_kafka.Producer(
            {
                "bootstrap.servers": cluster.broker.address,
                "message.max.bytes": 3_000_000,
                "compression.type": "zstd",
            }
        )
        for value in bad:
            producer.produce(cluster.names.comments, value)
        for event in events:
            producer.produce(cluster.names.comments, msgspec.json.encode(event), event.session_id)
        for event in said("keyless", INSULTS):
            producer.produce(cluster.names.comments, msgspec.json.encode(event))
        assert producer.flush(30) == 0
        cluster.drain()
        assert cluster.records(cluster.names.rerouted)
        found = in_threads(cluster.alerts())
        assert_same_alerts(
            [a for a in found if a.session_id != "keyless"],
            in_threads(Pipeline(starter).process(events)),
        )
        assert [a.status for a in found if a.session_id == "keyless"].count("raised") == 1
        letters = [json.loads(line) for line in cluster.ucd("dead-letters").stdout.splitlines()]
        assert sorted(letter["size"] for letter in letters) == sorted(
            len(value or b"") for value in bad
        )

        cluster.publish(
            [e for n in range(400) for e in said(f"later{n}", ["hi"], start=START + 9 * DAY)]
        )
        wait_for(
            lambda: cluster.sessions().keys() == {f"later{n}" for n in range(400)}, what="eviction"
        )
        assert len(cluster.running()) == 2


def test_an_overloaded_worker_lags_stops_promptly_and_changes_no_alert(
    cluster_with, starter, tmp_path
):
    filler = "сегодня мы долго гуляли по набережной и обсуждали новый фильм"
    events = [
        event
        for n in range(400)
        for event in said(f"s{n}", [f"{filler} {n} {at}" for at in range(4)] + INSULTS[:2], ["x"])
    ]
    (tmp_path / "slow").touch()
    with cluster_with(partitions=1) as cluster:
        cluster.create_topics()
        cluster.publish(events)
        cluster.start_worker(faulty_worker(tmp_path))
        wait_for(cluster.sessions, what="a checkpoint", every=0.05)
        cluster.stop()
        assert 0 < len(cluster.sessions()) < 400
        cluster.start().drain()
        assert len(cluster.records(cluster.names.alerts)) == 400
        assert_same_alerts(cluster.alerts(), Pipeline(starter).process(events))
