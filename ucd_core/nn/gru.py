"""A bidirectional GRU over sequences that lie end to end in one tensor."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from ucd_core.arrays import Ints, offsets

WIDE = 64
"""The mean number of sequences at each step from which `BiGru` beats torch's own on a CPU."""


class Packing:
    """The time-major order in which a GRU reads sequences of the given lengths."""

    def __init__(self, lengths: Ints) -> None:
        longest_first = np.argsort(-lengths, kind="stable")
        self.count = len(lengths)
        self.sizes = self.count - np.cumsum(np.bincount(lengths))[:-1]
        starts, step = offsets(self.sizes), np.repeat(np.arange(len(self.sizes)), self.sizes)
        place = np.arange(len(step)) - starts[step]
        self.sequence = longest_first[place]
        self.source = offsets(lengths)[self.sequence] + step
        self.mirror = starts[lengths[self.sequence] - 1 - step] + place  # reverses each sequence


def tanh(x: Tensor) -> Tensor:
    """On a CPU, torch's sigmoid is several times as fast as its tanh."""
    return (2 * x).sigmoid_() * 2 - 1


class BiGru(nn.GRU):
    """The weights and results of `nn.GRU`, whose gradient on a CPU fills a tensor the size of the
    whole batch at every step. Here both directions take each step together."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden, bidirectional=True)

    def read(self, packed: Tensor, packing: Packing) -> Tensor:
        """From [items, inputs] to [items, 2 * hidden], both in the packing's order."""
        if packed.is_cuda or not (packed.requires_grad or packing.sizes.mean() >= WIDE):
            states: Tensor = self(PackedSequence(packed, torch.from_numpy(packing.sizes)))[0].data
            return states
        mirror, gates = torch.from_numpy(packing.mirror), [2 * self.hidden_size, self.hidden_size]
        of_input, of_state, input_bias, state_bias = (
            torch.stack([weight.t() for weight in pair]).view(2, -1, sum(gates))
            for pair in zip(*self.all_weights, strict=True)
        )
        state, steps = packed.new_zeros(2, packing.count, self.hidden_size), []
        both = torch.stack([packed, packed.index_select(0, mirror)])
        for items in both.split(packing.sizes.tolist(), 1):
            state = state[:, : items.shape[1]]
            fed, fed_new = torch.baddbmm(input_bias, items, of_input).split(gates, 2)
            held, held_new = torch.baddbmm(state_bias, state, of_state).split(gates, 2)
            reset, keep = (fed + held).sigmoid_().chunk(2, 2)
            steps.append(state := torch.lerp(tanh(fed_new.addcmul(reset, held_new)), state, keep))
        forward, backward = torch.cat(steps, 1)
        return torch.cat([forward, backward.index_select(0, mirror)], 1)
