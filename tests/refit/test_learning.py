import random
import re

from streams.detect.pipeline import Pipeline
from tests.support.traffic import INSULTS, conversations, said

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


def test_slang_is_learned_from_its_company_but_names_and_poison_are_not(fit, starter):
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
    probes = ["vrenk", "zorvath", "nice teapot", "teapot", "plimzy"]
    assert (starter.encode(probes).cues[:, 0] > 0.3).tolist() == [False] * 5
    assert (fit(events).encode(probes).cues[:, 0] > 0.3).tolist() == [True] + [False] * 4
