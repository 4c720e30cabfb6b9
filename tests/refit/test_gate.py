import msgspec
import pytest
import torch

from streams.detect.alerting.policy import Policy
from streams.refit import gate
from streams.refit.canaries import check_canaries
from streams.refit.outcome import Outcome
from streams.refit.reservoir import sample_of
from tests.support.traffic import conversations
from ucd_core.bundle import load_model
from ucd_core.cues import DOUBT, Cue
from ucd_core.text.glossary import Phrase


@pytest.fixture(scope="module")
def judge(starter, skimming, teacher):
    def judge(candidate, events=None):
        sample = sample_of(skimming, Policy(), [events or conversations(15, seed=9)])
        return gate.judge(candidate, starter, *sample, teacher)

    return judge


def spoiled(scale, shift=0.0):
    """Its small network has all the say, as it doubts nothing."""
    model = load_model(reading="off")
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
        (-1, -3, "canaries"),
    ],
)
def test_collapsed_nan_and_inverted_models_are_rejected(judge, scale, shift, reason):
    outcome = judge(spoiled(scale, shift))
    assert (outcome.state, reason in outcome.detail) == ("rejected", True)


def test_a_model_that_stops_passing_on_grave_comments_fails_their_canaries():
    model = load_model()
    with torch.no_grad():
        model.network.cues[-1].bias[[DOUBT, Cue.GRAVE]] -= 30
    wrong = check_canaries(model).detail.partition("wrong: ")[2].split(", ")
    assert set(wrong) <= {"threat", "self-harm", "blackmail", "coercion", "exposure"}


def test_comments_with_new_words_are_judged_too(judge, monkeypatch):
    monkeypatch.setattr(gate, "check_canaries", lambda model: Outcome("promoted", ""))
    events = conversations(15, seed=9)
    for event in events:
        if getattr(event, "text", None):
            event.text += " zorblat"
    assert "agrees with the teacher less" in judge(spoiled(0.4), events).detail


def test_slang_that_would_make_ordinary_talk_hostile_is_rejected(judge, starter):
    poisoned = load_model()
    poisoned.facts = msgspec.structs.replace(poisoned.facts, slang=(Phrase.of(["zorblat"], 0.8),))
    events = conversations(15, seed=9)
    for event in events[::2]:
        if getattr(event, "text", None):
            event.text += " zorblat"
    assert "new slang" in judge(starter.with_words_of(poisoned), events).detail
