import time

import psutil
import pytest
import torch

from streams.bus.admin.models import rollback
from streams.bus.control import models
from streams.bus.control.log import open_control
from streams.bus.kafka.records import StoredModel
from tests.support.broker import wait_for
from tests.support.traffic import INSULTS, START, conversations, in_slang, said
from ucd_core.bundle import Bundle
from ucd_core.errors import UcdError


def serving(cluster):
    return {worker.model for worker in cluster.status().workers}


def trainers(cluster):
    return [
        child for worker in cluster.running() for child in psutil.Process(worker.pid).children()
    ]


def feed(cluster, events):
    """In steps, so that the partitions stay roughly level, as they do in live traffic."""
    for at in range(0, len(events), 1000):
        cluster.publish(events[at : at + 1000])
        time.sleep(0.6)


def test_two_workers_notice_new_language_refit_once_and_switch(cluster_with):
    with cluster_with(auto_refit=True, first_fit_comments=10**9, reader="off").start(2) as cluster:
        feed(cluster, conversations(400, length=(9, 12)))
        assert cluster.status().last_refit is None
        feed(
            cluster,
            in_slang(conversations(250, seed=1, name="t", start=START + 12_000, length=(9, 12))),
        )
        probes = []

        def switched():
            probes.append(f"probe{len(probes)}")
            cluster.publish(said(probes[-1], INSULTS[:2], start=START + 20_000))
            status = cluster.status()
            assert not status.last_refit or status.last_refit.state not in ("failed", "rejected"), (
                status
            )
            return {worker.model for worker in status.workers} == {status.model}

        wait_for(switched, 240, "both workers to switch", every=1)
        switched()
        cluster.drain()
        (refit,) = cluster.json("models")["refits"]
        assert (refit["state"], refit["cause"][:5], "candidate_error" in refit["figures"]) == (
            "promoted",
            "drift",
            True,
        )
        raised = {a.session_id: a.model for a in cluster.alerts() if a.status == "raised"}
        assert raised.keys() >= set(probes)
        assert (raised[probes[0]][:7], raised[probes[-1]]) == ("starter", refit["version"])

        assert "starter is active" in cluster.ucd("rollback").stdout
        wait_for(
            lambda: {model[:7] for model in serving(cluster)} == {"starter"}, what="the rollback"
        )
        feed(cluster, conversations(250, seed=2, name="u", start=START + 30_000, length=(9, 12)))
        assert (cluster.status().held_by_rollback, cluster.status().last_refit.id) == (
            True,
            refit["id"],
        )


def test_a_first_fit_starts_by_itself_and_failures_change_nothing(cluster_with, tmp_path):
    (phrases := tmp_path / "phrases.toml").write_text("hostile = 7")
    settings = {"auto_refit": True, "first_fit_comments": 500, "teacher_phrases": phrases}
    with cluster_with(**settings).start() as cluster:
        before = serving(cluster)
        cluster.publish(conversations(60))
        (trainer,) = wait_for(lambda: trainers(cluster), what="the first fit")
        wait_for(lambda: trainer.num_threads() > 1, what="the trainer to get going", every=0.05)
        assert trainer.nice() == psutil.Process().nice()  # any lower, and a busy machine starves it
        trainer.kill()
        wait_for(lambda: cluster.status().last_refit.state == "failed", what="the verdict")
        assert "ended with status -9 (first fit" in cluster.ucd("status").stdout

        result = cluster.ucd("refit", "--wait")
        assert (result.returncode, "cannot read the phrases" in result.stdout) == (4, True)
        cluster.ucd("freeze")
        assert "unfreeze" in cluster.ucd("refit").stderr
        cluster.ucd("unfreeze")
        assert (serving(cluster), cluster.status().frozen) == (before, False)


def test_a_trainer_that_runs_too_long_is_ended(cluster_with):
    with cluster_with(refit_timeout=0.2).start() as cluster:
        result = cluster.ucd("refit", "--wait")
        assert (result.returncode, "timed out" in result.stdout, trainers(cluster)) == (4, True, [])


def test_pruning_spares_what_a_rollback_needs_and_a_damaged_model_is_never_loaded(
    cluster_with, starter
):
    with cluster_with() as cluster:
        cluster.create_topics()
        with open_control(cluster.settings) as control:
            versions = []
            for n in range(6):
                versions.append(models.upload(control, Bundle.of(starter, f"v{n}"), "test"))
                models.promote(control, versions[-1])
            assert list(control.every(StoredModel)) == versions[2:]
            assert {
                key.split(b"/")[0].decode() for _, key in cluster.live_records(cluster.names.models)
            } == {*versions[2:]}
            assert rollback(control, None) == versions[4]
            assert (
                models.download(control, versions[4]).open(torch.device("cpu")).version
                == versions[4]
            )
            control.writer.send(cluster.names.models, b"junk", f"{versions[4]}/1".encode()).get()
            with pytest.raises(UcdError, match="damaged"):
                models.download(control, versions[4])
        (worker,) = cluster.start().status().workers
        assert (worker.model, "damaged" in worker.model_error) == (versions[3], True)
