import time

import psutil
import torch

from streams.bus.admin.erase import erase
from streams.bus.admin.workers import wait_until
from streams.bus.control import models, tables
from streams.bus.control.log import open_control
from streams.bus.kafka.topics import TABLES
from streams.detect import session_format as stored
from streams.events import Comment, Follow, Post, Profile
from tests.support.broker import wait_for
from tests.support.cluster import faulty_worker
from tests.support.traffic import INSULTS, START, conversations, follows, said

USER, PHRASE = "qx-erase-me", "marzipanic zeppelinz"


def traces(blobs):
    return [needle for needle in (USER, PHRASE) for blob in blobs if needle.encode() in blob]


def test_a_spare_worker_does_not_hold_up_an_erasure(cluster_with):
    with cluster_with(partitions=1).start() as cluster:
        cluster.start_worker()
        wait_for(lambda: [w.ready for w in cluster.status().workers] == [True, True], what="both")
        assert cluster.ucd("erase", USER, timeout=60).returncode == 0


def test_an_erased_user_is_gone_and_a_replay_does_not_bring_them_back(cluster_with):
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
    with cluster_with().start(2) as cluster:
        names = cluster.names

        def live():
            ours = (*map(names.changelog, TABLES), names.control, names.heartbeats)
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


def test_a_quiet_changelog_is_compacted_and_each_erasure_scans_once(cluster_with, tmp_path):
    command = faulty_worker(tmp_path)

    def scans():
        """Once every partition's owner has reported the erasure as done."""
        with open_control(cluster.settings) as control:
            serial = control.erasures.serial
            wait_until(control, lambda heard: all(each.erasures == serial for each in heard))
        return len((tmp_path / "scans").read_text())

    with cluster_with(partitions=2).start(1, command) as cluster:
        changelogs = list(map(cluster.names.changelog, TABLES))

        def anywhere():
            return traces([r.value or b"" for topic in changelogs for r in cluster.records(topic)])

        for topic in changelogs:
            cluster.configure(topic, min_compaction_lag_ms=0, max_compaction_lag_ms=8000)
        cluster.publish([Follow(START, USER, "a"), *said("s", ["hi", PHRASE], ["a", USER])])
        cluster.drain()
        with open_control(cluster.settings) as control:
            erase(control, USER, wait=True)
        assert (scans(), bool(anywhere())) == (2, True)

        cluster.start(1, command)  # it recovers a partition from the uncompacted changelog
        assert scans() == 2
        files = [path for path in cluster.settings.data_dir.rglob("*") if path.is_file()]
        assert not traces([path.read_bytes() for path in files])
        wait_for(lambda: not anywhere(), 120, "compaction", every=1)

        assert cluster.ucd("erase", "a").returncode == 0
        assert scans() == 4


def test_a_refit_sheds_erased_users_and_still_finishes(cluster_with):
    """Five people use each word, which is just enough for a model to learn it."""
    words = "glimmerwick", "snorblatt", "quennelith", "vorpadine"
    events = conversations(40) + [
        event
        for n in range(12)
        for word in words
        for event in said(f"{word}{n}", [f"{word} {n}"] * 5, [f"{word}{u}" for u in range(5)])
    ]
    with (
        cluster_with().start() as cluster,
        open_control(cluster.settings) as control,
    ):
        worker = psutil.Process(cluster.workers[0].pid)

        def refit():
            control.refresh()
            return control.refits[-1]

        def trainer_at_work():
            """A restart is recorded before its trainer starts, so look for the trainer first."""
            wait_for(lambda: worker.children() and "%" in refit().detail, what="the fit to begin")
            (trainer,) = worker.children()
            return trainer

        cluster.publish(events)
        cluster.drain()
        control.request_refit("test")
        first = trainer_at_work()
        erase(control, "a stranger", wait=True)
        assert (first.is_running(), refit().restarts) == (True, 0)
        erase(control, "glimmerwick0", wait=True)
        assert not first.is_running()
        second = trainer_at_work()
        erase(control, "snorblatt0", wait=False)
        wait_for(lambda: not second.is_running(), what="a second restart")

        last = trainer_at_work()
        erase(control, "quennelith0", wait=False)
        for number in range(400):
            erase(control, f"user{number}", wait=False)
            if not refit().pending:
                break
            time.sleep(0.5)
        assert (refit().state, refit().restarts) == ("promoted", 2)
        erase(control, "quennelith0", wait=True)
        assert (last.is_running(), worker.children()) == (False, [])
        model = models.download(control, refit().version).open(torch.device("cpu"))
        assert [model.tokenizer.rank(word) is not None for word in words] == [False] * 3 + [True]
