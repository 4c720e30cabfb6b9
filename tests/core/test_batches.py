"""Memory follows the tokens in a batch, so no batch may have many, whatever the comments."""

import pytest

from streams.detect.explanation import explanation_of
from streams.detect.pipeline import Pipeline
from tests.support.compare import assert_same_alerts
from tests.support.traffic import INSULTS, said
from ucd_core import skimmer
from ucd_core.nn.han import WordEncoder
from ucd_core.training import optimizer

# The last character stands for four words.
EVENTS = [
    event
    for n in range(10)
    for event in said(f"s{n}", [f"{n} {text} " * 20 + "\ufdfa" * 20 for text in INSULTS[:3]])
]


@pytest.fixture
def sizes(monkeypatch):
    found, forward = [], WordEncoder.forward

    def counted(encoder, tokens, segments):
        found.append(len(tokens.ids))
        return forward(encoder, tokens, segments)

    monkeypatch.setattr(WordEncoder, "forward", counted)
    monkeypatch.setitem(skimmer.BATCH_TOKENS, "cpu", 500)
    monkeypatch.setattr(optimizer, "STEP_TOKENS", 3000)
    return found


def test_comments_evidence_and_explanations_are_read_a_few_tokens_at_a_time(starter, request):
    expected, pipeline = Pipeline(starter).process(EVENTS), Pipeline(starter)
    sizes = request.getfixturevalue("sizes")
    assert_same_alerts(pipeline.process(EVENTS), expected)
    assert explanation_of(pipeline, pipeline.sessions["s0"]).comments[0].words
    assert len(expected) >= 10
    assert 250 < max(sizes) <= 500


@pytest.mark.parametrize("method", ["ucd", "paper"])
def test_so_is_a_fit(fit, sizes, method):
    assert fit(EVENTS, method=method).facts.comments == len(EVENTS)
    assert 1500 < max(sizes) <= 3000
