from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from tests.support.lines import judged_lines
from ucd_core import reader as reading
from ucd_core.nn.int8 import Int8Linear
from ucd_core.nn.reader import HEADS, INNER, WIDTH, Layer, Runs
from ucd_core.reader import Reader, load_reader

CPU = torch.device("cpu")
TEXTS = [text.lower() for text in judged_lines()]


def test_a_layer_is_torchs_on_each_text_alone():
    torch.manual_seed(0)
    ours, lengths = Layer(), [3, 3, 7, 2, 3]
    theirs = nn.TransformerEncoderLayer(WIDTH, HEADS, INNER, 0, "gelu", 1e-12)
    theirs.load_state_dict(dict(zip(theirs.state_dict(), ours.state_dict().values(), strict=True)))
    states = torch.randn(sum(lengths), WIDTH)
    expected = torch.cat([theirs(text) for text in states.split(lengths)])
    torch.testing.assert_close(ours(states, Runs(np.array(lengths))), expected)


def test_the_largest_products_do_not_overflow():
    linear = nn.Linear(64, 4)
    linear.weight.data = torch.tensor([1.0, -1, 0.5, -2])[:, None].repeat(1, 64)
    rows = torch.ones(3, 64).index_fill(1, torch.tensor([0]), 0) * torch.tensor([[1], [-9], [0]])
    torch.testing.assert_close(Int8Linear(linear)(rows), linear(rows), atol=1e-3, rtol=1e-4)


def test_in_integers_a_text_has_the_same_states_to_the_bit_in_any_batch():
    """One different bit would round another way, and grow into a different score."""
    reader = load_reader(CPU)
    assert isinstance(reader.network.layers[0].expand, Int8Linear)
    tokens = sorted(reader.subwords([*TEXTS[::3], " ".join(TEXTS), ""]), key=len)
    with torch.inference_mode():
        alone = torch.cat([reader.network.states([text])[0] for text in tokens])
        assert torch.equal(reader.network.states(tokens)[0], alone)


def test_texts_come_back_in_their_order_from_many_parts(monkeypatch):
    expected = np.vstack([load_reader(CPU)([text]) for text in TEXTS[:60]])
    monkeypatch.setitem(reading.BATCH_TOKENS, "cpu", 30)
    np.testing.assert_allclose(load_reader(CPU)(TEXTS[:60]), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("precision", "mean", "most"), [("int8", 0.002, 0.08), ("half", 5e-4, 0.01)]
)
def test_each_precision_stays_near_float32(precision, mean, most):
    exact = load_reader(CPU, in_integers=False)
    half = Reader(deepcopy(exact.network), exact.subwords)
    half.network.mixed_precision = True
    texts = TEXTS if precision == "int8" else TEXTS[::20]  # few CPUs are quick at halves
    errors = np.abs({"int8": load_reader(CPU), "half": half}[precision](texts) - exact(texts))
    assert 0 < errors.mean() < mean
    assert errors.max() < most
