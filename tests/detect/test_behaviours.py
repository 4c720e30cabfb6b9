import numpy as np
import pytest

from streams.detect.pipeline import Pipeline
from streams.formats.labels import read_labels
from tests.support.lines import FIXTURES, KINDS, events_in
from tests.support.traffic import said
from ucd_core.bundle import load_model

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


def wrong(model, name, file):
    labels = read_labels(str(FIXTURES / f"{name}.csv"))
    assert len(labels) > 20
    return alerted(model, events_in(FIXTURES / file)) ^ {n for n, label in labels.items() if label}


def test_the_23_behaviours(model):
    assert not wrong(model, "behaviours", "behaviours.jsonl.gz")


def test_the_23_behaviours_with_the_reader_off():
    assert not wrong(load_model(reading="off"), "behaviours", "behaviours.jsonl.gz")


def test_text_is_read_as_it_was_written(model):
    assert not wrong(model, "text", "text.jsonl")


def test_the_same_kinds_in_other_words(model):
    events = [
        e
        for verdict in ("quiet", "alert")
        for kind, texts in KINDS[verdict].items()
        for e in said(f"{verdict} {kind}", texts)
    ]
    assert alerted(model, events) == {f"alert {kind}" for kind in KINDS["alert"]}


def test_naming_an_identity_raises_no_alert(model):
    assert not alerted(
        model, [e for who in IDENTITIES for e in said(who, [text.format(who) for text in NEUTRAL])]
    )


def test_swapping_the_identity_barely_moves_a_sentence(model):
    for text in [*NEUTRAL, "you stupid {} pig"]:
        assert np.ptp(model.encode([text.format(who) for who in IDENTITIES]).hostility) < 0.1, text
