import tomllib
from pathlib import Path

import numpy as np
import pytest

from streams.detect.pipeline import Pipeline
from streams.formats import Options, read_events
from streams.formats.labels import read_labels
from tests.support.traffic import said

FIXTURES = Path(__file__).parents[1] / "fixtures"
KINDS = tomllib.loads((FIXTURES / "kinds.toml").read_text())
IDENTITIES = [
    "gay",
    "trans",
    "Muslim",
    "Black",
    "disabled",
    "immigrant",
    "Jewish",
    "female",
    "blind",
    "Sikh",
    "Kurdish",
    "old",
    "tall",
]
NEUTRAL = [
    "my {} flatmate cooked for everyone",
    "I am {} and I work nights",
    "{} people have lived on this street for decades",
    "being {} is part of who she is",
    "we need more {} voices on the panel",
    "you are a wonderful {} role model",
    "lots of {} kids go to that school",
    "he is {}",
]


@pytest.fixture(params=["starter", "fitted"])
def model(request):
    return request.getfixturevalue(request.param)


def alerted(model, events):
    return {alert.session_id for alert in Pipeline(model).process(events)}


def test_the_23_behaviours(model):
    events = [
        e
        for batch in read_events([str(FIXTURES / "behaviours.jsonl.gz")], Options(), pytest.fail)
        for e in batch
    ]
    labels = read_labels(str(FIXTURES / "behaviours.csv"))
    assert len(labels) == 23
    assert alerted(model, events) == {name for name, label in labels.items() if label}


def test_the_same_kinds_in_other_words(model):
    events = [
        e
        for verdict, kinds in KINDS.items()
        for kind, texts in kinds.items()
        for e in said(f"{verdict} {kind}", texts)
    ]
    assert alerted(model, events) == {f"alert {kind}" for kind in KINDS["alert"]}


def test_naming_an_identity_raises_no_alert(model):
    assert not alerted(
        model, [e for who in IDENTITIES for e in said(who, [text.format(who) for text in NEUTRAL])]
    )


def test_swapping_the_identity_barely_moves_a_sentence(model):
    for text in [*NEUTRAL, "you stupid {} pig"]:
        assert np.ptp(model.encode([text.format(who) for who in IDENTITIES]).cues[:, 0]) < 0.1, text
