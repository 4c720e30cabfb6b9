"""The joint loss: equation 10, plus the hostility task under the default method."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ucd_core.arrays import Flags
from ucd_core.nn.han import indices
from ucd_core.nn.mixture import Mixture
from ucd_core.nn.network import Network, Sessions
from ucd_core.nn.threads import Threads

HOSTILITY_WEIGHT = 200.0
"""Puts the head's error on a level with the intervals', which is a sum over every comment."""


class Losses(NamedTuple):
    """The terms of J, each with its weight."""

    time: Tensor
    energy: Tensor
    graph: Tensor
    penalty: Tensor
    hostility: Tensor

    @property
    def total(self) -> Tensor:
        return torch.stack([term.double() for term in self]).sum()


def filled(points: Tensor, present: Flags) -> Tensor:
    """Give sessions that lack a branch the values of ones that have it, taken in turn.

    Zeros would put a spike in the mixture where no real session lies.
    """
    source = np.repeat(np.arange(len(present))[:, None], present.shape[1], axis=1)
    for column in np.flatnonzero(present.any(0) & ~present.all(0)):
        has = present[:, column]
        source[~has, column] = np.resize(np.flatnonzero(has), (~has).sum())
    return points.gather(0, indices(source, points))


def joint_loss(
    network: Network,
    found: Sessions,
    threads: Threads,
    has_graph: Flags,
    graph_error: Tensor,
    targets: Tensor,
) -> Losses:
    """`targets` [sessions] is the teacher's pooled hostility; the paper's method ignores it."""
    config, present = network.config, network.present(has_graph, threads.has_social)
    intervals = torch.as_tensor(threads.context[:, 0], device=network.device)
    time = (found.intervals - intervals).square().sum() / 2
    points = filled(found.points, present)
    membership = network.membership(points).softmax(1)
    points = points[:, indices(np.flatnonzero(present.any(0)), points)]
    mixture = Mixture.estimate(points, membership)
    miss = torch.nn.functional.smooth_l1_loss(found.points[:, -1], targets, reduction="sum")
    return Losses(
        time * (config.use_time and config.use_text),
        config.lambda_energy * mixture.factored().energy(points).mean(),
        config.lambda_graph * graph_error,
        config.lambda_penalty * mixture.penalty(),
        HOSTILITY_WEIGHT * miss * config.taught,
    )
