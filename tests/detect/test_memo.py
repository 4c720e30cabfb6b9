import pytest

from streams.detect.graph.follows import Graph
from streams.detect.scoring import memo
from streams.detect.scoring.batches import Batch
from streams.detect.scoring.scorer import Scorer
from tests.support.traffic import INSULTS, SMALL_TALK
from ucd_core.model import Model

A, B, C = SMALL_TALK[0], *INSULTS[:2]


@pytest.fixture
def encoded(monkeypatch):
    seen, encode = [], Model.encode
    monkeypatch.setattr(Model, "encode", lambda m, texts: seen.extend(texts) or encode(m, texts))
    return seen


def test_a_text_is_encoded_once_and_a_change_to_one_use_reaches_no_other(starter, encoded):
    scorer = Scorer(starter, Graph())
    changed, _, twin = scorer.score(Batch([A, B, A])).encodings
    changed.raise_to(0.95)
    later = scorer.score(Batch([C, A])).encodings
    assert encoded == [A, B, C]
    assert [each.text for each in later] == [C, A]
    assert later[1] == twin
    assert twin.hostility < 0.5


def test_it_is_encoded_again_after_an_erasure_a_new_model_or_a_full_memo(
    starter, skimming, encoded, monkeypatch
):
    monkeypatch.setattr(memo, "MOST_BYTES", 2 * memo.ENCODING_BYTES)
    scorer = Scorer(starter, Graph())
    for step, times in (
        (lambda: None, 1),
        (lambda: setattr(scorer, "model", starter), 1),
        (scorer.forget, 2),
        (lambda: setattr(scorer, "model", skimming), 3),
        (lambda: scorer.score(Batch([A, C])), 4),
    ):
        step()
        assert scorer.score(Batch([B])).encodings[0].read == (scorer.model is starter)
        assert encoded.count(B) == times
