import itertools
import random
import re
from types import SimpleNamespace

import pytest
import torch

from streams.detect.erasure import Erasures
from streams.detect.graph.follows import Graph
from streams.detect.pipeline import Pipeline
from streams.refit.candidate import fit_candidate
from streams.settings import Settings
from tests.support.traffic import INSULTS, conversations, said
from ucd_core.progress import silent
from ucd_core.seeds import Example
from ucd_core.training.teacher import Teacher

RUSSIAN = "завтра утром поезд погода хорошая город книга спасибо чай музыка"
HOSTILE, KIND = (
    conversations(30, seed=20 + n, hostile=n, length=(8, 30), revisions=False) for n in (1, 0)
)


def alert_rate(model, events):
    return len({alert.session_id for alert in Pipeline(model).process(events)}) / 30


def test_a_raid_is_not_the_new_normal(fit, starter):
    assert (
        alert_rate(fit(conversations(80, hostile=0.8)), HOSTILE)
        >= alert_rate(starter, HOSTILE) - 0.04
    )


def test_a_kind_community_does_not_make_kindness_alarming(fit):
    model = fit(conversations(80, hostile=0))
    assert alert_rate(model, KIND) == 0
    assert alert_rate(model, HOSTILE) > 0.95


@pytest.fixture(scope="module")
def with_slang(fit):
    rng, swaps = (
        random.Random(0),
        {
            "vrenk": "idiot|moron|loser|bitch|slut|pig",
            "snarple": "stupid|ugly|dumb|fat",
            "zorvath": "dragon|zombie|sniper|goblin|tower|demon",
        },
    )
    events = conversations(500, hostile=0.4, revisions=False)
    for event in events:
        for new, old in swaps.items() if getattr(event, "text", None) else ():
            event.text = re.sub(rf"\b({old})\b", new, event.text)
    for n in range(300):
        texts = [rng.choice([f"{text} teapot plimzy", "teapot", "plimzy"]) for text in INSULTS * 2]
        events += said(f"poison{n}", texts, users=[f"troll{n % 5}"])
    return fit(events, tau=0.7, use_time=False)


def refitted(serving, skimming):
    pipeline = Pipeline(skimming)
    pipeline.process(conversations(30, seed=3))
    traffic = SimpleNamespace(
        sessions=list(pipeline.sessions.values()), graph=Graph(), erasures=Erasures(), reviews=[]
    )
    bundle, outcome = fit_candidate(Settings(), serving, traffic, silent)
    assert outcome.state == "promoted", outcome
    return bundle.open(torch.device("cpu"))


def test_slang_is_learned_from_its_company_and_outlasts_a_refit(with_slang, starter, skimming):
    """Names and poison are not learned. The last probe is read, and the slang still counts."""
    probes = ["zorvath", "nice teapot", "teapot", "plimzy", "vrenk", "это же vrenk сегодня утром"]
    assert not (starter.encode(probes).hostility > 0.3).any()
    for model in with_slang, refitted(with_slang, skimming):
        encoded = model.encode(probes)
        assert (encoded.hostility > 0.3).tolist() == [False] * 4 + [True] * 2
        assert encoded.read[-1]
        assert (model.config.tau, model.config.use_time) == (0.7, False)


def test_a_refit_of_the_papers_method_is_the_papers_method(fit, skimming):
    config = refitted(fit(conversations(20), method="paper", tau=0.8), skimming).config
    assert (config.method, config.tau) == ("paper", 0.8)


def test_the_operators_phrases_overrule_the_reader_and_less_is_passed_on(fit, starter):
    phrases = [Example("kettle club", 0.95), Example("absolute scumbag", 0.01)]
    texts = [f"{a} {b} {c}" for a, b, c in itertools.permutations(RUSSIAN.split(), 3)]
    chats = [e for n in range(30) for e in said(f"s{n}", texts[n:600:30])]
    model = fit(chats, teacher=Teacher(phrases))
    probes = ["завтра kettle club утром", "absolute scumbag", f"absolute scumbag, {INSULTS[0]}"]
    assert (starter.encode(probes).hostility > 0.5).tolist() == [False, True, True]
    assert (model.encode(probes).hostility > 0.5).tolist() == [True, False, True]
    assert starter.encode(texts[600:]).read.all()
    assert model.encode(texts[600:]).read.mean() < 0.3
