import os

import numpy as np
import pytest

from ucd_core import read_ahead
from ucd_core.bundle import load_model
from ucd_core.errors import UcdError
from ucd_core.read_ahead import ReadAhead
from ucd_core.seeds import generate

TEXTS = [each.text for each in generate(200, seed=5)]
BATCHES = [TEXTS[:90], TEXTS[90:93], [], TEXTS[60:]]


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(read_ahead, "PART", 1000)
    return load_model()


def test_other_processes_encode_what_was_foreseen_and_this_one_the_rest(model, starter):
    here, encode = [], model.cascade.encode
    model.cascade.encode = lambda texts: here.extend(texts) or encode(texts)
    for batch in ReadAhead(model, 2, list).over(BATCHES, ahead=2):
        texts = [*batch, "one more thing, you idiot", *batch[:2]]
        for found, expected in zip(model.encode(texts), starter.encode(texts), strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-3)
    assert set(here) == {*BATCHES[1], "one more thing, you idiot"}


@pytest.mark.parametrize("ahead", [0, 2])
def test_it_takes_only_so_many_ahead_and_a_fault_loses_none(model, ahead):
    taken, seen = [], []

    def batches():
        for batch in BATCHES:
            taken.append(batch)
            yield batch
        raise UcdError("cut off")

    with pytest.raises(UcdError, match="cut off"):
        for batch in ReadAhead(model, 2, list).over(batches(), ahead):
            seen.append(batch)
            assert len(taken) == min(len(seen) + ahead, len(BATCHES))
    assert seen == BATCHES


def test_a_process_that_dies_is_an_error_and_not_a_hang(model):
    model.cascade.encode = lambda texts: os._exit(9)
    with pytest.raises(UcdError, match="UCD_CORES"):
        list(ReadAhead(model, 2, list).over(BATCHES, 2))
