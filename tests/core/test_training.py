import msgspec
import numpy as np
import pytest
import torch

from streams.detect.alerting.policy import Policy
from streams.detect.pipeline import Pipeline
from streams.events import Engagement, Follow, Post, Profile
from streams.refit.reservoir import sample_of
from streams.refit.sample import corpus_of
from tests.support.traffic import INSULTS, SMALL_TALK, START, conversations, follows, said
from ucd_core.bundle import Bundle
from ucd_core.config import Config
from ucd_core.nn.network import Network
from ucd_core.training.sessions import SessionTask

EVENTS = follows(800) + conversations(60)
BRANCHES = {
    "text": "comments.gru.weight_ih_l0",
    "time": "interval.weight",
    "likes": "social.weight",
    "graph": "users.first.weight",
}


def score_of(model, events, name="s"):
    pipeline = Pipeline(model)
    pipeline.process(events)
    return pipeline.inspect([pipeline.sessions[name]])[0].score


def task_of(skimming, **switches):
    corpus, config = corpus_of(*sample_of(skimming, Policy(), [EVENTS])), Config(**switches)
    torch.manual_seed(0)
    network = Network(config, len(skimming.fingerprints))
    network.words.load_state_dict(skimming.network.words.state_dict())
    rated = skimming.encode(corpus.texts).hostility.tolist() if config.taught else ()
    return SessionTask(network, skimming.tokenizer, corpus, rated)


@pytest.mark.parametrize("method", ["ucd", "paper"])
def test_the_joint_loss_reaches_every_branch(skimming, method):
    task = task_of(skimming, method=method)
    task.losses(np.arange(60)).total.backward()
    parameters = dict(task.network.named_parameters())
    names = [
        *BRANCHES.values(),
        "membership.0.weight",
        "head.0.weight" if method == "ucd" else "words.reader.gru.weight_hh_l0",
    ]
    assert all(parameters[name].grad.abs().sum() > 0 for name in names)


def test_the_papers_loss_has_its_four_terms_and_no_other(skimming):
    losses = task_of(skimming, method="paper").losses(np.arange(60))
    assert [bool(term != 0) for term in losses] == [True, True, True, True, False]
    assert task_of(skimming, method="paper", use_time=False).losses(np.arange(60)).time == 0


def test_every_branch_can_move_a_score(fitted):
    texts = [*SMALL_TALK, INSULTS[0], INSULTS[1]]
    post = [Post(START, "s", "owner")]
    base = score_of(fitted, post + said("s", texts))
    changed = {
        "text": post + said("s", [*texts[:-1], "good night"]),
        "time": post + said("s", texts, every=20_000),
        "likes": [*post, Engagement(START, "s", likes=5000, shares=900), *said("s", texts)],
        "graph": [Follow(START, f"fan{n}", "owner") for n in range(60)] + post + said("s", texts),
    }
    assert {
        name for name, events in changed.items() if abs(score_of(fitted, events) - base) > 1e-5
    } == changed.keys()


@pytest.mark.parametrize("method", ["ucd", "paper"])
def test_a_model_fitted_without_follows_or_likes_ignores_them(fit, method):
    bare = [event for event in conversations(40) if not isinstance(event, Engagement | Post)]
    model = fit(bare, method=method)
    talk = [Post(START, "s", "owner"), *said("s", SMALL_TALK)]
    extras = [
        Profile(START, "owner", 10**7, 3),
        Follow(START, "s-u1", "owner"),
        Engagement(START, "s", 10**9, 10**6),
    ]
    assert score_of(model, talk + extras) == score_of(model, talk)


def test_counts_far_beyond_the_fit_raise_no_alert_and_hide_none(fitted):
    extras = [
        Profile(START, "owner", 10**9, 0),
        Post(START, "s", "owner", likes=10**12, shares=10**9),
    ]
    assert score_of(fitted, extras + said("s", SMALL_TALK)) < 0.1
    assert score_of(fitted, extras + said("s", INSULTS)) > 0.9


@pytest.mark.parametrize("method", ["ucd", "paper"])
def test_a_fit_repeats_with_its_seed(fit, method):
    events = follows(300) + conversations(25)
    first, again = (Bundle.of(fit(events, method=method)) for _ in range(2))
    assert first == again


def test_the_paper_flags_the_sessions_above_the_tau_quantile(fit):
    events = conversations(100)
    pipeline = Pipeline(fit(events, method="paper", tau=0.8))
    pipeline.process(events)
    scores = np.array([each.score for each in pipeline.inspect(list(pipeline.sessions.values()))])
    assert (scores > 0.5).mean() == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("branch", ["text", "graph"])
def test_an_ablated_branch_has_no_say(fit, branch):
    model = fit(EVENTS, method="paper", **{f"use_{branch}": False})
    post = Post(START, "s", "owner", likes=3)
    other = (
        said("s", INSULTS)
        if branch == "text"
        else [Follow(START, "a", "owner"), *said("s", SMALL_TALK)]
    )
    assert score_of(model, [post, *other]) == score_of(model, [post, *said("s", SMALL_TALK)])


def test_a_model_holds_no_id_and_no_rare_word(fit):
    events = [
        msgspec.structs.replace(
            e, text=f"{e.text} glimmerwick {'zebulonquist' * (e.user_id == 'user7')} user12"
        )
        for e in conversations(40, users=30)
        if getattr(e, "text", None)
    ]
    model = fit(events)
    known = [
        model.tokenizer.rank(word) is not None for word in ("glimmerwick", "zebulonquist", "user12")
    ]
    assert known == [True, False, False]
    assert not any(
        word in b"".join(Bundle.of(model)) for word in (b"glimmerwick", b"zebulonquist", b"user12")
    )
