"""The last release's own worker, from the repository's history, hands over to this one."""

import io
import subprocess
import tarfile

import pytest

from streams.bus.kafka import clients
from streams.detect.pipeline import Pipeline
from streams.events import Follow
from tests.support.broker import ROOT, need, wait_for
from tests.support.cluster import UCD, environment, write_events
from tests.support.compare import assert_same_alerts, state_of
from tests.support.traffic import INSULTS, START, conversations, follows, said
from ucd_core.bundle import load_model

RELEASE = "5577c7c"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder in which `python -m streams.cli` is the release."""
    command = ["git", "-C", ROOT, "archive", RELEASE, "streams", "ucd_core"]
    archive = subprocess.run(command, capture_output=True)
    need(archive.returncode == 0, f"a clone whose history has {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def test_a_new_worker_takes_over_topics_tables_and_model(
    release, cluster_with, teacher_settings, tmp_path
):
    graph, talk = follows(800), conversations(80, seed=4, hostile=0.5)
    early, late = talk[: len(talk) // 2], talk[len(talk) // 2 :]
    theirs = [Follow(START, "gone", "user1"), *said("erased", INSULTS, ["gone"])]
    with cluster_with(**teacher_settings) as cluster:

        def old(*arguments):
            env = environment(**cluster.chosen)
            subprocess.run([*UCD, *map(str, arguments)], cwd=release, env=env, check=True)

        cluster.start_worker(cwd=release)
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
        oracle = Pipeline(model)
        expected = oracle.process(graph + talk)
        assert model.facts.graph
        assert 5 < len(before) < len(expected) == len(cluster.records(cluster.names.alerts))
        assert_same_alerts(cluster.alerts(), expected)
        assert {name: state_of(each) for name, each in cluster.sessions().items()} == {
            name: state_of(each) for name, each in oracle.sessions.items()
        }
        assert ([path.read_text() for path in tables], len(tables)) == (identities, 8)
        assert cluster.logged("warning", "error") == []
