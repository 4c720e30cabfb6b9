"""From a session's point to its score, through mixtures frozen at the end of a fit."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ucd_core.arrays import Flags
from ucd_core.nn.han import indices
from ucd_core.nn.mixture import Density, Mixture
from ucd_core.nn.network import Network

MOST_ENERGY_SHIFT = 0.2
"""The most that the energy difference can move the head's logit.

Gaussian tails are not to be trusted far from the fitted sessions, and a bound lets the pipeline
skip sessions that cannot reach the threshold.
"""
PATTERNS = 4
"""A session may have a graph embedding or not, and likes or not."""


def patterns(has_graph: Flags, has_social: Flags) -> np.ndarray:
    return 2 * has_graph.astype(np.int64) + has_social


def every_pattern() -> tuple[Flags, Flags]:
    """The inverse of `patterns`: `has_graph` and `has_social` for each pattern in turn."""
    has_graph, has_social = np.divmod(np.arange(PATTERNS), 2)
    return has_graph > 0, has_social > 0


class Energies(NamedTuple):
    """How unusual each session is."""

    calm: Tensor  # [sessions]: under the calm mixture, which for the paper is the only one
    contrast: Tensor  # calm minus hostile energy; for the paper, the energy again


class FrozenMixtures:
    """A branch that a session lacks is integrated out, so each pattern has its own densities."""

    def __init__(self, network: Network, mixtures: list[Mixture], calibration: Tensor) -> None:
        """`calibration` [PATTERNS, 2] holds slopes and intercepts."""
        self.mixtures, self.calibration = mixtures, calibration
        self._present = network.present(*every_pattern())
        self._densities: dict[int, tuple[Tensor, list[Density]]] = {}

    def densities(self, pattern: int) -> tuple[Tensor, list[Density]]:
        """The dimensions that a pattern keeps, and each mixture over them."""
        if pattern not in self._densities:
            kept = indices(np.flatnonzero(self._present[pattern]), self.calibration)
            self._densities[pattern] = kept, [m.marginal(kept).factored() for m in self.mixtures]
        return self._densities[pattern]

    def energies(self, points: Tensor, pattern: np.ndarray) -> Energies:
        found = points.new_zeros(2, len(points), dtype=torch.float64)
        for each in np.unique(pattern).tolist():
            rows = indices(np.flatnonzero(pattern == each), points)
            kept, densities = self.densities(each)
            for at, density in enumerate(densities):
                found[at, rows] = density.energy(points[rows][:, kept])
        return Energies(found[0], found[0] - found[1])

    def calibrated(self, points: Tensor, pattern: np.ndarray) -> Tensor:
        """The energy contrast as a logit."""
        slope, intercept = self.calibration[indices(pattern, points)].T
        return torch.addcmul(intercept, slope, self.energies(points, pattern).contrast)

    def logits(self, points: Tensor, pattern: np.ndarray) -> Tensor:
        energy = self.calibrated(points, pattern)
        if len(self.mixtures) == 1:
            return energy.asinh()
        head = points[:, -1].double()
        return head + MOST_ENERGY_SHIFT * (energy - head).tanh()
