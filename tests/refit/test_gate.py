import pytest
import torch

from streams.detect.alerting.policy import Policy
from streams.refit import gate
from streams.refit.outcome import Outcome
from streams.refit.reservoir import sample_of
from tests.support.traffic import conversations
from ucd_core.bundle import load_model


@pytest.fixture(scope="module")
def judge(starter, teacher):
    held_out, graph = sample_of(starter, Policy(), [conversations(60, seed=9)])
    return lambda candidate: gate.judge(candidate, starter, held_out, graph, teacher)


def spoiled(scale, shift=0.0):
    model = load_model()
    with torch.no_grad():
        model.network.cues[-1].weight.mul_(scale)
        model.network.cues[-1].bias.mul_(scale).add_(shift)
    return model


def test_a_tie_and_a_real_fit_pass_with_their_figures(judge, starter, fitted):
    tie = judge(starter)
    assert (tie.state, tie.figures["candidate_error"]) == ("promoted", tie.figures["serving_error"])
    assert judge(fitted).state == "promoted"


@pytest.mark.parametrize(
    ("scale", "shift", "reason"),
    [
        (0, -8, "collapsed"),
        (0, 8, "collapsed"),
        (float("nan"), 0, "not finite"),
        (-1, 0, "canaries"),
    ],
)
def test_collapsed_nan_and_inverted_models_are_rejected(judge, scale, shift, reason):
    verdict = judge(spoiled(scale, shift))
    assert (verdict.state, reason in verdict.detail) == ("rejected", True)


def test_a_model_that_passes_the_canaries_can_fail_on_traffic(judge, monkeypatch):
    monkeypatch.setattr(gate, "check_canaries", lambda model: Outcome("promoted", ""))
    assert "agrees with the teacher less" in judge(spoiled(0.4)).detail
