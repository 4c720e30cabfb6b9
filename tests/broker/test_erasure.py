import time

from streams.bus.control import models, tables
from streams.bus.control.log import open_control
from streams.detect.sessions import window as stored
from streams.events import Comment, Follow, Post, Profile
from tests.support.broker import wait_for
from tests.support.traffic import INSULTS, START, conversations, follows, said

USER, PHRASE = "qx-erase-me", "marzipanic zeppelinz"


def traces(blobs):
    return [needle for needle in (USER, PHRASE) for blob in blobs if needle.encode() in blob]


def test_a_spare_worker_does_not_hold_up_an_erasure(cluster_with):
    with cluster_with(partitions=1).start() as cluster:
        cluster.start_worker()
        wait_for(lambda: [w.ready for w in cluster.status().workers] == [True, True], what="both")
        assert cluster.ucd("erase", USER, timeout=60).returncode == 0


def test_an_erased_user_is_gone_and_a_replay_does_not_bring_them_back(
    cluster_with, teacher_settings
):
    theirs = [
        Follow(START, USER, "user1"),
        Follow(START, "user2", USER),
        Profile(START, USER, 5, 5),
    ]
    for n in range(12):
        theirs += said(f"e{n}", [f"{text} {PHRASE}" for text in INSULTS[:3]], users=[USER])
        theirs += [
            Post(START - 9, f"e{n}", USER, PHRASE),
            Comment(START + 99, f"e{n}", "r", "friend", "hello", "c0", [USER]),
        ]
    with cluster_with(**teacher_settings).start(2) as cluster:
        names = cluster.names

        def live():
            ours = names.sessions, names.graph, names.control, names.pulses
            return [key[1] or b"" for t in ours for key in cluster.live_records(t)] + [
                v for t in ours for v in cluster.live_records(t).values()
            ]

        cluster.publish(follows(200) + conversations(30) + theirs)
        cluster.drain()
        assert traces(live())
        assert "erased on every worker" in cluster.ucd("erase", USER).stdout
        assert len(cluster.running()) == 2
        assert not traces(live())
        assert not traces(
            [path.read_bytes() for path in cluster.settings.data_dir.rglob("*") if path.is_file()]
        )
        assert (
            sum(
                alert.status == "cleared" and alert.session_id[0] == "e"
                for alert in cluster.alerts()
            )
            == 12
        )

        cluster.publish(theirs + said("unseen", [PHRASE], users=[USER]))
        cluster.drain()
        assert not traces(live())
        assert [entry.text for entry in cluster.sessions()["e0"].window] == ["hello"]

        assert cluster.ucd("refit", "--wait").returncode == 0
        with open_control(cluster.settings) as control:
            assert not traces(list(map(stored.pack, tables.recent_sessions(control))))
            assert USER not in tables.read_graph(control).users()
            assert not traces(models.download(control, control.active.version))

        cluster.publish(said("afterwards", ["i am back"], users=[USER], start=time.time()))
        cluster.drain()
        assert "afterwards" in cluster.sessions()
