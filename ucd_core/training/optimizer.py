"""Adam for a network whose embedding tables have sparse gradients."""

from collections.abc import Iterable

import torch
from torch import Tensor

from ucd_core.arrays import Ints, runs_within
from ucd_core.nn.network import Network

STEP_TOKENS = 100_000
"""Bounds the memory of one step. Only a batch of very long comments comes near it."""


def within_a_step(batches: Iterable[Ints], tokens: Ints) -> list[Ints]:
    """The batches of rows, with any that has too many tokens split into several."""
    return [rows[run] for rows in batches for run in runs_within(tokens[rows], STEP_TOKENS)]


class Optimizer:
    """The learning rates fall in a straight line to a tenth over `steps`."""

    def __init__(self, network: Network, rate: float, table_rate: float, steps: int) -> None:
        tables = [network.words.words.weight, network.words.grams.weight]
        self._dense = [p for p in network.parameters() if all(p is not table for table in tables)]
        self._optimizers = [
            torch.optim.Adam(self._dense, lr=rate),
            torch.optim.SparseAdam(tables, lr=table_rate),
        ]
        self._schedules = [
            torch.optim.lr_scheduler.LinearLR(each, 1, 0.1, steps) for each in self._optimizers
        ]

    def step(self, loss: Tensor) -> None:
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._dense, 1.0)
        for optimizer, schedule in zip(self._optimizers, self._schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
