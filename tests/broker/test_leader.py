"""The leader's decisions, on a real control topic, with a fake clock and a fake trainer."""

from types import SimpleNamespace

import numpy as np
import pytest

from streams.bus.admin.models import freeze, rollback, unfreeze
from streams.bus.control import refits
from streams.bus.control.leader import lead
from streams.bus.control.log import open_control
from streams.bus.kafka import records
from streams.detect.reviews.precision import Judged, Tally
from streams.refit.outcome import Outcome
from tests.support.broker import wait_for
from tests.support.clock import FakeClock
from ucd_core.config import Config


@pytest.fixture
def trainers(monkeypatch):
    started = []

    def start(settings, clock, refit_id, against):
        trainer = SimpleNamespace(refit_id=refit_id, stage="starting", result=None, closed=False)
        trainer.holds_erased, trainer.outcome = False, lambda: trainer.result
        trainer.close = lambda: setattr(trainer, "closed", True)
        started.append(trainer)
        return trainer

    monkeypatch.setattr(refits, "TrainerProcess", start)
    return started


@pytest.fixture
def control(cluster_with):
    cluster = cluster_with(auto_refit=True, first_fit_comments=10**9)
    cluster.create_topics()
    with open_control(cluster.settings, FakeClock()) as opened:
        yield opened


def one_life(control):
    """A leader that lives long enough to take up a refit, and then dies."""
    with lead(control) as leader:
        control.clock.sleep(refits.ABANDONED_SECONDS)
        leader.step("m", Config())


def drift(control, leader):
    noise = np.random.default_rng(0).normal(0, 0.4, (600, 3))
    heartbeat = records.Heartbeat(
        worker="w", at=0, ready=True, model="m", model_error=None, partitions=[0],
        follow_partitions=[], erasures=-1, open_sessions=0, comments=0, comments_last_hour=0,
        raised_last_hour=0, observations=(noise + (np.arange(600) >= 400)[:, None]).tolist(),
    )  # fmt: skip
    control.writer.send(control.names.heartbeats, records.pack(heartbeat)).get()
    wait_for(
        lambda: leader.step("m", Config()) or control.drift.last_alarm, what="the alarm", every=0
    )


def test_a_refit_that_keeps_ending_its_worker_fails(control, trainers):
    control.request_refit("operator")
    for _ in range(6):
        one_life(control)
    (refit,) = control.refits
    assert (len(trainers), refit.state, "out of memory" in refit.detail) == (3, "failed", True)


def test_a_hundred_new_verdicts_start_a_refit(control, trainers):
    for count, refits_by_then in (99, 0), (100, 1), (199, 1), (200, 2):
        control.put(Tally([(Judged(True, True), count), (Judged(True, False), 500)]), "0")
        control.clock.sleep(control.settings.refit_cool_down + 1)
        one_life(control)
        freeze(control)
        unfreeze(control)
        assert [refit.cause for refit in control.refits] == ["new verdicts"] * refits_by_then


def test_freezing_ends_a_refit_with_or_without_a_worker(control, trainers):
    control.request_refit("operator")
    one_life(control)
    freeze(control)
    unfreeze(control)
    one_life(control)
    assert (len(trainers), control.refits[0].state) == (1, "rejected")
    with lead(control) as leader:
        control.request_refit("operator")
        leader.step("m", Config())
        freeze(control)
        leader.step("m", Config())
        assert ([each.closed for each in trainers], control.pending_refit) == ([True, True], None)


def test_an_alarm_outlasts_a_freeze_and_its_leader(control, trainers):
    freeze(control)
    with lead(control) as leader:
        drift(control, leader)
    assert control.refits == []
    for _ in range(2):  # the second freeze ends the refit that the alarm had started
        unfreeze(control)
        one_life(control)
        assert control.pending_refit.cause.startswith("drift in")
        freeze(control)
    unfreeze(control)
    with lead(control) as leader:
        leader.step("a new model", Config())
    assert (len(trainers), control.pending_refit) == (2, None)


def test_after_a_failure_an_alarm_asks_again_when_the_cool_down_ends(control, trainers):
    with lead(control) as leader:
        drift(control, leader)
        trainers[0].result = Outcome("failed", "timed out")
        for _ in range(3):
            leader.step("m", Config())
        assert [refit.state for refit in control.refits] == ["failed"]
        control.clock.sleep(control.settings.refit_cool_down + 1)
        leader.step("m", Config())
        assert [refit.state for refit in control.refits] == ["failed", "running"]


@pytest.mark.parametrize("case", ["automatic", "promoted", "frozen", "rolled back"])
def test_only_a_refit_of_format_1_that_nobody_holds_gives_way(control, trainers, case):
    source = records.PROMOTED if case == "promoted" else "first fit"
    control.put(records.StoredModel("old", 0, source, 1, "", 0), "old")
    control.activate("old")
    if case == "frozen":
        freeze(control)
    if case == "rolled back":
        rollback(control, "old")
    with lead(control) as leader:
        for _ in range(4):
            leader.step("old", Config(use_reader=False))
            for trainer in trainers:
                trainer.result = Outcome("failed", "too little traffic")
    moved = case == "automatic"
    assert (len(trainers), control.active.version) == (moved, "starter" if moved else "old")
