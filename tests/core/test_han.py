import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence

from ucd_core.nn.gru import BiGru, Packing
from ucd_core.nn.han import SEGMENT, AttentiveGru, Segments, attend


def test_a_packed_batch_equals_equations_1_and_2_on_each_sequence_alone():
    torch.manual_seed(0)
    layer, lengths = AttentiveGru(6, 5), np.array([3, 1, 9, 3, 4])
    items, packing = torch.randn(lengths.sum(), 6), Packing(lengths)
    found = layer(items[packing.source], packing).vectors
    for vector, sequence in zip(found, items.split(lengths.tolist()), strict=True):
        states = layer.gru(sequence)[0]
        alpha = (layer.project(states).tanh() @ layer.context.weight[0]).softmax(0)
        torch.testing.assert_close(vector, alpha @ states)


def test_a_packed_batch_equals_a_padded_one():
    torch.manual_seed(0)
    layer, lengths = AttentiveGru(6, 5), np.array([2, 7, 4])
    items, packing = torch.randn(lengths.sum(), 6), Packing(lengths)
    rnn = torch.nn.utils.rnn
    padded = rnn.pad_sequence(items.split(lengths.tolist()))
    states = rnn.pad_packed_sequence(
        layer.gru(rnn.pack_padded_sequence(padded, lengths, enforce_sorted=False))[0]
    )[0]
    scores = layer.context(layer.project(states).tanh())
    scores[torch.arange(7)[:, None] >= torch.tensor(lengths)] = -torch.inf
    torch.testing.assert_close(
        layer(items[packing.source], packing).vectors, (scores.softmax(0) * states).sum(0)
    )


def test_segments_cover_each_comment_exactly():
    lengths = np.array([1, SEGMENT, SEGMENT + 1, 1000])
    segments = Segments(lengths)
    assert np.bincount(segments.comment, segments.lengths).tolist() == lengths.tolist()
    assert 1 <= segments.lengths.min() <= segments.lengths.max() <= SEGMENT


def test_a_comment_is_encoded_the_same_alone_and_in_company(starter):
    texts = ["hi", "you utter clown " * 40, "", "今天天气很好", "zzqxv 🙂"]
    together = starter.encode(texts)
    for at, text in enumerate(texts):
        alone = starter.encode([text])
        np.testing.assert_allclose(alone.vectors[0], together.vectors[at], atol=1e-3)
        np.testing.assert_allclose(alone.cues[0], together.cues[at], atol=1e-5)


def test_attention_is_pygs_softmax_and_scatter():
    from torch_geometric.utils import scatter, softmax

    torch.manual_seed(0)
    values, scores, groups = torch.randn(30, 4), 9 * torch.randn(30), torch.arange(30) % 7
    expected = scatter(values * softmax(scores, groups)[:, None], groups)
    torch.testing.assert_close(attend(values, scores, groups, 7)[0], expected)


def test_the_stepwise_gru_has_torchs_states_and_gradients():
    torch.manual_seed(0)
    gru, lengths = BiGru(6, 5), np.random.default_rng(0).integers(1, 12, 40)
    items, packing = torch.randn(lengths.sum(), 6, requires_grad=True), Packing(lengths)
    theirs = gru(PackedSequence(items, torch.from_numpy(packing.sizes)))[0].data
    ours, weights = gru.read(items, packing), torch.randn_like(theirs)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, [items, *gru.parameters()], weights) for each in (ours, theirs))
    )
