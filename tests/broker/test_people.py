import json

import msgspec

from streams.detect.pipeline import Pipeline
from streams.events import Delete
from streams.settings import DAY
from tests.support import attacks
from tests.support.broker import wait_for
from tests.support.compare import assert_same_alerts, in_threads
from tests.support.traffic import INSULTS, START, said


def test_every_attack_through_two_workers(cluster_with, starter):
    events = [event for name in attacks.CASES for event in attacks.events_of(name)]
    with cluster_with().start(2) as cluster:
        cluster.publish(events)
        cluster.drain()
        alerts = cluster.alerts()
        assert_same_alerts(in_threads(alerts), in_threads(Pipeline(starter).process(events)))
        for name in attacks.CASES:
            attacks.check(name, alerts)
        for record in cluster.records(cluster.names.alerts):
            alert = json.loads(record.value)
            key = "target_user_id" if alert["kind"] == "campaign" else "session_id"
            assert record.key.decode() == alert[key]
        assert len(cluster.json("explain", "a_raid")["aggressors"]) == 30
        account = cluster.json("user", "a_stalker")
        assert (len(account["received"]), account["campaigns"][0]["aggressors"]) == (12, ["x"])
        assert [each["target_user_id"] for each in cluster.json("user", "y3")["sent"]] == ["v3"]


def test_sightings_outlast_their_sessions_their_text_and_their_worker(cluster_with):
    """And a delete or an erasure still reaches them."""
    events = [
        e for name in "abc" for e in attacks.posts(name, attacks.one_each([f"x{name}"] * 3), DAY)
    ]
    early = [event for event in events if event.ts < START + 2 * DAY]
    with cluster_with(evict_after=2, episode_gap=DAY / 2).start() as cluster:

        def stored():
            return b"".join(cluster.live_records(cluster.names.changelog("people")).values())

        def outcomes():
            cluster.drain()
            return sorted((a.session_id[0], a.status, a.reason or "") for a in cluster.alerts())

        cluster.publish(early)
        cluster.drain()
        assert b"xa" in stored()
        cluster.publish(
            [e for n in range(400) for e in said(f"later{n}", ["hi"], start=START + 2 * DAY)]
        )
        wait_for(lambda: not any("/" in name for name in cluster.sessions()), what="eviction")
        wait_for(lambda: not any(t.encode() in stored() for t in INSULTS), what="the text to go")
        cluster.stop()
        cluster.start_worker(data_dir=cluster.folder / "new")
        cluster.wait_ready()
        cluster.publish([event for event in events if event not in early])
        assert outcomes() == [(name, "raised", "") for name in "abc"]
        theirs = {event.session_id for event in early if event.session_id[0] == "a"}
        cluster.publish([Delete(START + 4 * DAY, name, "c2") for name in theirs])
        assert cluster.ucd("erase", "xb").returncode == cluster.ucd("erase", "c").returncode == 0
        cluster.publish(
            [msgspec.structs.replace(e, session_id=f"{e.session_id}!") for e in events[12:]]
        )
        assert [each for each in outcomes() if each[1] != "raised" or each[0] != "a"] == [
            ("a", "cleared", "deleted"),
            *[("b", "cleared", "erased"), ("b", "raised", "")],
            *[("c", "cleared", "erased"), ("c", "raised", "")],
        ]
        assert b"xb" not in stored()
        assert cluster.json("user", "c")["received"] == []
