import msgspec

from streams.bus.admin import feeds
from streams.bus.kafka import clients
from streams.detect.alerting.policy import Policy
from streams.detect.pipeline import Pipeline
from streams.settings import communities_of
from tests.support import attacks
from tests.support.attacks import THREAT, A, B, C, D, campaigns, chat
from tests.support.broker import wait_for
from tests.support.compare import assert_same_alerts, in_threads
from tests.support.moderation import RULES, TOML, every_thread_in, verdict_on, within
from tests.support.traffic import INSULTS, START


def test_rules_reach_two_running_workers_and_verdicts_outlast_them(cluster_with, starter, tmp_path):
    (file := tmp_path / "ucd.toml").write_text(TOML)
    with cluster_with(communities={"school": {"threshold": 0.99}}) as cluster:
        with clients.admin(cluster.settings) as admin:  # so that some verdicts need a hop
            admin.create_topics(
                {cluster.names.verdicts: {"num_partitions": 3}}, wait_for_metadata=True
            )
        cluster.start(2)
        assert cluster.json("communities") == {"school": {"threshold": 0.99}}
        assert cluster.ucd("communities", "apply", file).stdout.startswith("2 workers now use 2 ")

        events = every_thread_in("school", "arena")
        for event in events:
            event.meta = {"url": f"https://example.org/{event.comment_id}"}
        cluster.publish(events)
        cluster.drain()
        policy = Policy(communities=communities_of(RULES))
        expected = in_threads(Pipeline(starter, policy).process(events))
        assert_same_alerts(in_threads(cluster.alerts()), expected)
        assert {(a.community, bool(a.meta)) for a in expected} == {
            ("school", True),
            ("arena", True),
        }

        banter = within("club", chat("s", [f"p@q: {text}" for text in (*INSULTS * 2, THREAT)]))
        stalking = attacks.posts("w", [[("z", A), ("z", B)], [("z", C)], [("z", D)]], 600)
        cluster.publish(banter[:2] + [e for e in stalking if e.ts < START + 1200])
        cluster.drain()
        judged = [a for a in cluster.alerts() if a.target_user_id in ("q", "w")]
        threat = next(alert for alert in expected if alert.session_id == "arena/a threat")
        feeds.send_verdicts(cluster.settings, [verdict_on(a, "harmless") for a in judged])
        with clients.producer(cluster.settings) as producer:
            for value in b"oops", msgspec.msgpack.encode(verdict_on(threat, "bullying")):
                producer.send(cluster.names.verdicts, value).get()

        def precision():
            return {
                (r.community, r.category): (r.verdicts, r.precision)
                for r in cluster.status().precision
            }

        wait_for(lambda: precision().get((None, None)) == (3, 0.333), what="the tally")
        assert (precision()["club", "insult"], precision()["arena", "threat"]) == ((1, 0), (1, 1))
        assert len(list(feeds.read_dead_letters(cluster.settings))) == 1
        cluster.drain()

        cluster.stop()
        cluster.start_worker(data_dir=cluster.folder / "new")
        cluster.publish(banter[2:] + stalking)
        cluster.drain()
        alerts = cluster.alerts()
        assert [a.categories[0] for a in alerts if a.session_id == "s"] == ["insult", "threat"]
        assert not [alert for alert in campaigns(alerts) if alert.target_user_id == "w"]

        assert cluster.ucd("erase", "q").returncode == 0
        wait_for(lambda: ("club", None) not in precision(), what="the erasure")
        stored = cluster.live_records(cluster.names.changelog("reviews")).values()
        assert stored and not any(b"club" in value for value in stored)
