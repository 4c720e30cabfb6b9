import numpy as np
import pytest
import torch
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from ucd_core.nn.mixture import JITTER, Mixture


@pytest.fixture
def points():
    rng = np.random.default_rng(0)
    return np.concatenate(
        [rng.normal(centre, 1, (150, 4)) @ rng.normal(size=(4, 4)) for centre in (-2, 0, 3)]
    )


def test_parameters_and_energy_match_scikit_learn_at_its_fixed_point(points):
    reference = GaussianMixture(3, reg_covar=JITTER, tol=1e-13, max_iter=5000, random_state=0).fit(
        points
    )
    mixture = Mixture.estimate(torch.tensor(points), torch.tensor(reference.predict_proba(points)))
    np.testing.assert_allclose(mixture.weights, reference.weights_, atol=1e-5)
    np.testing.assert_allclose(mixture.means, reference.means_, atol=1e-4)
    np.testing.assert_allclose(mixture.covariances, reference.covariances_, atol=1e-3)
    energy = mixture.factored().energy(torch.tensor(points))
    np.testing.assert_allclose(energy, -reference.score_samples(points), atol=1e-3)


def test_a_marginal_is_the_mixture_of_the_kept_columns(points):
    membership = np.random.default_rng(1).dirichlet([1, 1], len(points))
    kept = [0, 3]
    whole = Mixture.estimate(torch.tensor(points), torch.tensor(membership))
    found = whole.marginal(torch.tensor(kept)).factored().energy(torch.tensor(points[:, kept]))
    logs = [
        np.log(share.mean())
        + multivariate_normal(
            np.average(points[:, kept], 0, share),
            np.cov(points[:, kept].T, aweights=share, bias=True) + JITTER * np.eye(2),
        ).logpdf(points[:, kept])
        for share in membership.T
    ]
    np.testing.assert_allclose(found, -logsumexp(logs, 0), rtol=1e-8)


def test_the_penalty_sums_the_reciprocal_diagonals():
    covariances = torch.stack(
        [torch.tensor([2.0, 4.0]).diag(), torch.tensor([[0.5, 0.1], [0.1, 1.0]])]
    )
    mixture = Mixture(torch.ones(2) / 2, torch.zeros(2, 2), covariances)
    assert mixture.penalty().item() == pytest.approx(0.5 + 0.25 + 2 + 1, rel=1e-4)
