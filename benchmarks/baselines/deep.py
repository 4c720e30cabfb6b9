"""DCN and DAGMM, on auto-encoders of each session's bag of words."""

import torch
from sklearn.cluster import KMeans
from torch import nn

from benchmarks.baselines.sessions import Sessions, two_clusters
from ucd_core.nn.mixture import Mixture


def _auto_encoder(sessions: Sessions, seed: int, size: int):
    torch.manual_seed(seed)
    encoder = nn.Sequential(nn.Linear(100, 60), nn.Tanh(), nn.Linear(60, size))
    decoder = nn.Sequential(nn.Linear(size, 60), nn.Tanh(), nn.Linear(60, 100))
    return encoder, decoder, *map(torch.tensor, sessions.topics(seed))


def _minimise(loss, modules, steps=200):
    optimizer = torch.optim.Adam(nn.ModuleList(modules).parameters(), 3e-3)
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()


def dcn(sessions: Sessions, seed: int):
    """An auto-encoder whose codes are drawn towards their k-means centres, in alternation."""
    encoder, decoder, x, held_out = _auto_encoder(sessions, seed, 10)
    _minimise(lambda: (decoder(encoder(x)) - x).square().mean(), [encoder, decoder])
    for _ in range(5):
        clusters = KMeans(2, n_init=3, random_state=seed).fit(encoder(x).detach())
        centres = torch.tensor(clusters.cluster_centers_[clusters.labels_])

        def loss(centres=centres):
            return (decoder(encoder(x)) - x).square().mean() + 0.05 * (
                encoder(x) - centres
            ).square().mean()

        _minimise(loss, [encoder, decoder], 30)
    return two_clusters(encoder(x).detach().numpy(), encoder(held_out).detach().numpy(), seed)


def dagmm(sessions: Sessions, seed: int):
    encoder, decoder, x, held_out = _auto_encoder(sessions, seed, 4)
    estimator = nn.Sequential(nn.Linear(6, 10), nn.Tanh(), nn.Linear(10, 5), nn.Softmax(1))

    def points(rows):
        code = encoder(rows)
        error = (decoder(code) - rows).norm(dim=1) / (rows.norm(dim=1) + 1e-6)
        return torch.cat(
            [code, error[:, None], torch.cosine_similarity(decoder(code), rows)[:, None]], 1
        )

    def loss():
        z = points(x)
        mixture = Mixture.estimate(z, estimator(z))
        error = (decoder(encoder(x)) - x).square().sum(1).mean()
        return error + 0.1 * mixture.factored().energy(z).mean() + 0.005 * mixture.penalty()

    _minimise(loss, [encoder, decoder, estimator])
    with torch.no_grad():
        density = Mixture.estimate(points(x), estimator(points(x))).factored()
        energy = density.energy(points(held_out))
        return energy.numpy(), (energy > density.energy(points(x)).quantile(0.65)).numpy()
