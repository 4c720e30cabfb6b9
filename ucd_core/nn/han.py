"""The hierarchical attention network: equations 1 and 2, over words and over comments.

Sequences lie end to end in one tensor with their lengths beside it. Nothing is padded.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ucd_core.arrays import Ints, offsets
from ucd_core.config import Config
from ucd_core.nn.gru import BiGru, Packing, tanh
from ucd_core.text.tokens import Tokens

SEGMENT = 32
"""The word GRU reads a long comment in equal segments of at most this many tokens."""


def exactly() -> AbstractContextManager[None]:
    """cuDNN's default TF32 would move GRU outputs by about 1e-3 between batch shapes."""
    if not torch.cuda.is_initialized():
        return nullcontext()
    return torch.backends.cudnn.flags(enabled=True, allow_tf32=False)


def indices(values: Ints, like: Tensor) -> Tensor:
    return torch.as_tensor(values, device=like.device)


def group_max(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """The maximum of the rows of `values` [n, ...] within each of `count` groups."""
    index = groups.view(-1, *[1] * (values.dim() - 1)).expand_as(values)
    empty = values.new_zeros(count, *values.shape[1:])
    return empty.scatter_reduce(0, index, values, "amax", include_self=False)


def attend(values: Tensor, scores: Tensor, groups: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Softmax within each group: its weighted sum [count, d] and its log-sum-exp [count].

    PyG's `softmax` and `scatter` do this, but importing PyG costs every process 2.7 s and 200 MB.
    """
    top = group_max(scores.detach(), groups, count)
    weights = (scores - top[groups]).exp()
    total = weights.new_zeros(count).index_add(0, groups, weights)
    summed = values.new_zeros(count, values.shape[1]).index_add(
        0, groups, values * weights[:, None]
    )
    return summed / total[:, None], total.log() + top


class Attended(NamedTuple):
    """What an attentive GRU made of its sequences."""

    vectors: Tensor  # [sequences, 2 * hidden]
    mass: Tensor  # [sequences], the log of the softmax denominator
    states: Tensor  # [items, 2 * hidden], in the packing's order
    scores: Tensor  # [items], in the packing's order


class AttentiveGru(nn.Module):
    """s = BiGRU(x); alpha = softmax(tanh(W s + b) . u); c = sum(alpha * s)."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.gru = BiGru(inputs, hidden)
        self.project = nn.Linear(2 * hidden, hidden)
        self.context = nn.Linear(hidden, 1, bias=False)

    def forward(self, packed: Tensor, packing: Packing) -> Attended:
        states = self.gru.read(packed, packing)
        scores = self.context(tanh(self.project(states))).squeeze(1)
        groups = indices(packing.sequence, states)
        return Attended(*attend(states, scores, groups, packing.count), states, scores)


class Segments:
    """How comments of the given lengths divide into segments."""

    def __init__(self, lengths: Ints) -> None:
        parts = -(-lengths // SEGMENT)
        self.comment = np.repeat(np.arange(len(lengths)), parts)
        place = np.arange(len(self.comment)) - offsets(parts)[self.comment]
        length, part = lengths[self.comment], parts[self.comment]
        self.lengths = (place + 1) * length // part - place * length // part
        self.packing = Packing(self.lengths)


class WordEncoder(nn.Module):
    """Embeds tokens and reads each segment."""

    def __init__(self, config: Config, words: int) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(
            torch.zeros(words, config.embedding), freeze=False, sparse=True
        )
        self.grams = nn.EmbeddingBag.from_pretrained(
            torch.zeros(config.gram_buckets, config.embedding), freeze=False, sparse=True
        )
        self.dropout = nn.Dropout(0.15 * config.taught)
        self.reader = AttentiveGru(config.embedding, config.word_hidden)

    def forward(self, tokens: Tokens, segments: Segments) -> Attended:
        ids, table = tokens.ids[segments.packing.source], self.words.weight
        unknown = np.flatnonzero(ids < 0)
        vectors = self.words(indices(np.maximum(ids, 0), table))
        if len(unknown):
            spelled = self.grams(indices(tokens.grams[-1 - ids[unknown]], table))
            vectors = vectors.index_copy(0, indices(unknown, table), spelled)
        read: Attended = self.reader(self.dropout(vectors), segments.packing)
        return read
