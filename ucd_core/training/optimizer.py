"""Adam for a network whose embedding tables have sparse gradients."""

import torch
from torch import Tensor

from ucd_core.network import Network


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
