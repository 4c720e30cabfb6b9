"""The last release's own worker, from the repository's history, hands over to this one."""

import subprocess

from streams.bus.admin.models import freeze, unfreeze
from streams.bus.control import models
from streams.bus.control.log import open_control
from streams.bus.kafka import clients, provision
from streams.detect.pipeline import Pipeline
from streams.events import Follow
from tests.support.attacks import raised
from tests.support.broker import wait_for
from tests.support.cluster import UCD, environment, write_events
from tests.support.compare import assert_same_alerts, in_threads, state_of
from tests.support.release import tiny_teacher
from tests.support.traffic import INSULTS, SMALL_TALK, START, conversations, follows, said
from ucd_core.bundle import Bundle, load_model


def kept(session):
    """What both releases store. The old one found no handles in a comment's text."""
    state, fields = state_of(session), ("episode", "count", "gone", "poster", "opener", "likes")
    return [entry[:-1] for entry in state["window"]], [state[field] for field in fields]


def test_a_new_worker_takes_over_topics_tables_and_model(release, cluster_with, tmp_path):
    graph, talk = follows(800), conversations(80, seed=4, hostile=0.5, revisions=False)
    early, late = talk[: len(talk) // 2], talk[len(talk) // 2 :]
    theirs = [Follow(START, "gone", "user1"), *said("erased", INSULTS, ["gone"])]
    teacher = tiny_teacher(tmp_path / "teacher")
    with cluster_with() as cluster:

        def old(*arguments):
            env = environment(**cluster.chosen, **teacher)
            subprocess.run([*UCD, *map(str, arguments)], cwd=release, env=env, check=True)

        cluster.start_worker(cwd=release)
        provision.create_missing(cluster.settings, *cluster.names.inputs("people", "reviews"))
        old("fit", write_events(tmp_path / "e.jsonl", graph + early), "--out", tmp_path / "model")
        old("promote", tmp_path / "model")
        old("erase", "gone")
        model = load_model(tmp_path / "model")
        wait_for(lambda: cluster.status().workers[0].model == model.version, what="the model")
        for events in graph, early:
            cluster.publish(events)
            cluster.drain()
        cluster.stop()
        before, tables = cluster.alerts(), list(cluster.settings.data_dir.rglob("IDENTITY"))
        identities = [path.read_text() for path in tables]
        with clients.admin(cluster.settings) as admin:
            admin.delete_groups([cluster.names.group])  # so that everything is read again

        cluster.start()
        cluster.publish(theirs + late)
        cluster.drain()
        oracle, after = Pipeline(model), cluster.alerts()
        expected, old_ids = oracle.process(graph + talk), {alert.alert_id for alert in before}
        assert model.facts.graph
        assert not list(cluster.settings.data_dir.rglob("teacher.sqlite"))
        assert 5 < len(before) < len(after) == len(cluster.records(cluster.names.alerts))
        new = [alert for alert in in_threads(after) if alert.alert_id not in old_ids]
        assert any(alert.incident_id in old_ids for alert in new)
        told = {(alert.session_id, alert.target_user_id) for alert in before}
        assert not told & {(alert.session_id, alert.target_user_id) for alert in raised(new)}
        fresh = {event.session_id for event in late} - {event.session_id for event in early}
        assert_same_alerts(
            *([a for a in in_threads(each) if a.session_id in fresh] for each in (after, expected))
        )
        ours, theirs = (
            {name: kept(s) for name, s in sessions.items()}
            for sessions in (cluster.sessions(), oracle.sessions)
        )
        assert ours == theirs
        assert ([path.read_text() for path in tables], len(tables)) == (identities, 8)
        assert cluster.logged("warning", "error") == []


def test_a_cluster_on_a_refit_of_format_1_moves_to_the_reader(release, cluster_with):
    with cluster_with(auto_refit=True) as cluster:
        cluster.create_topics()
        with open_control(cluster.settings) as control:
            old = models.upload(
                control, Bundle.read(release / "ucd_core/starter/model"), "first fit"
            )
            models.promote(control, old)
            freeze(control)
            cluster.start().publish(conversations(20))
            cluster.drain()
            assert not any(step["read"] for step in cluster.json("explain", "s0")["comments"])
            unfreeze(control)
        wait_for(lambda: cluster.status().workers[0].model != old, 120, "the move", every=1)
        refit = cluster.status().last_refit
        assert (refit.cause, refit.state) == ("upgrade to the reader", "promoted")
        cluster.publish(said("after", [*SMALL_TALK[:1], *INSULTS[:1]]))
        cluster.drain()
        assert [step["read"] for step in cluster.json("explain", "after")["comments"]] == [
            False,
            True,
        ]
