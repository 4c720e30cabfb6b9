import random

from streams.detect.pipeline import Pipeline
from tests.support.traffic import INSULTS, SMALL_TALK, conversations, said

HOSTILE, KIND = (
    conversations(60, seed=20 + n, hostile=n, length=(8, 30), revisions=False) for n in (1, 0)
)


def alert_rate(model, events):
    return len({alert.session_id for alert in Pipeline(model).process(events)}) / 60


def test_a_raid_is_not_the_new_normal(fit, starter):
    assert (
        alert_rate(fit(conversations(150, hostile=0.8)), HOSTILE)
        >= alert_rate(starter, HOSTILE) - 0.03
    )


def test_a_kind_community_does_not_make_kindness_alarming(fit):
    model = fit(conversations(150, hostile=0))
    assert alert_rate(model, KIND) == 0
    assert alert_rate(model, HOSTILE) > 0.95


def test_slang_is_learned_from_its_company_and_poison_is_not(fit, starter):
    rng, events = random.Random(0), conversations(150)
    for n in range(40):
        texts = rng.sample(
            [*INSULTS[:4], f"{rng.choice(['total', 'ok', 'lol'])} vrenk", *SMALL_TALK[:2]], 7
        )
        events += said(f"slang{n}", texts)
    for n in range(300):
        texts = [rng.choice([f"{text} teapot plimzy", "teapot", "plimzy"]) for text in INSULTS * 2]
        events += said(f"poison{n}", texts, users=[f"troll{n % 5}"])
    probes = ["such a vrenk", "nice teapot", "teapot", "plimzy"]
    assert (starter.encode(probes).cues[:, 0] > 0.3).tolist() == [False] * 4
    assert (fit(events).encode(probes).cues[:, 0] > 0.3).tolist() == [True, False, False, False]
