"""The Gaussian mixture: equations 6 to 8, and the covariance penalty of equation 10."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

JITTER = 1e-5
"""Added to each covariance's diagonal before it is factored, as in the authors' code."""


class Mixture(NamedTuple):
    """The parameters of K Gaussians."""

    weights: Tensor  # phi [K]
    means: Tensor  # mu [K, d]
    covariances: Tensor  # Sigma [K, d, d]

    @classmethod
    def estimate(cls, points: Tensor, membership: Tensor) -> "Mixture":
        """Equations 6 and 7, from points [N, d] and their memberships [N, K], in float64."""
        points, membership = points.double(), membership.double() + 1e-12
        share = membership.sum(0)
        means = membership.T @ points / share[:, None]
        centred = points[None] - means[:, None]
        scatter = (centred * membership.T[..., None]).transpose(1, 2) @ centred
        return cls(share / share.sum(), means, scatter / share[:, None, None])

    def marginal(self, kept: Tensor) -> "Mixture":
        """The mixture over the dimensions in `kept`, with the others integrated out."""
        return Mixture(self.weights, self.means[:, kept], self.covariances[:, kept][:, :, kept])

    def penalty(self) -> Tensor:
        """P(Sigma): the sum of the reciprocals of the diagonals."""
        return (self.covariances.diagonal(dim1=1, dim2=2) + JITTER).reciprocal().sum()

    def factored(self) -> "Density":
        size = self.means.shape[1]
        eye = torch.eye(size, dtype=self.means.dtype, device=self.means.device)
        lower = torch.linalg.cholesky(self.covariances + JITTER * eye)
        half_log_det = lower.diagonal(dim1=1, dim2=2).log().sum(1)
        constant = self.weights.log() - half_log_det - size * math.log(2 * math.pi) / 2
        whiten = torch.linalg.solve_triangular(lower, eye.expand_as(lower), upper=False)
        return Density(constant, self.means, whiten.transpose(1, 2))


class Density(NamedTuple):
    """A mixture with its covariances factored once, ready for many points."""

    constant: Tensor  # [K]
    means: Tensor  # [K, d]
    whiten: Tensor  # [K, d, d]

    def distances(self, points: Tensor) -> Tensor:
        """Squared Mahalanobis distances [K, N]."""
        return ((points.double()[None] - self.means[:, None]) @ self.whiten).square().sum(2)

    def energy(self, points: Tensor) -> Tensor:
        """Equation 8: E = -log sum_k phi_k N(x; mu_k, Sigma_k), for points [N, d]."""
        return -(self.constant[:, None] - self.distances(points) / 2).logsumexp(0)
