"""The paper's baselines, on each session's bag of words.

Each takes the training and test matrices, the training labels and a seed, and returns a score and
a decision for each test session. Only the supervised ones look at the labels.
"""

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB
from torch import nn

from ucd_core.nn.mixture import Mixture


def k_means(train, test, labels, seed):
    """As in the paper, the smaller of two clusters is called bullying."""
    clusters = KMeans(2, n_init=3, random_state=seed).fit(train)
    small, distances = np.bincount(clusters.labels_).argmin(), clusters.transform(test)
    scores = distances[:, 1 - small] - distances[:, small]
    return scores, scores > 0


def _auto_encoder(train, test, seed, size):
    torch.manual_seed(seed)
    reducer = TruncatedSVD(100, random_state=seed).fit(train)
    encoder = nn.Sequential(nn.Linear(100, 60), nn.Tanh(), nn.Linear(60, size))
    decoder = nn.Sequential(nn.Linear(size, 60), nn.Tanh(), nn.Linear(60, 100))
    return (
        encoder,
        decoder,
        *(torch.tensor(reducer.transform(x) * 10).float() for x in (train, test)),
    )


def _minimise(loss, modules, steps=200):
    optimizer = torch.optim.Adam(nn.ModuleList(modules).parameters(), 3e-3)
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()


def dcn(train, test, labels, seed):
    """An auto-encoder whose codes are drawn towards their k-means centres, in alternation."""
    encoder, decoder, x, held_out = _auto_encoder(train, test, seed, 10)
    _minimise(lambda: (decoder(encoder(x)) - x).square().mean(), [encoder, decoder])
    for _ in range(5):
        clusters = KMeans(2, n_init=3, random_state=seed).fit(encoder(x).detach())
        centres = torch.tensor(clusters.cluster_centers_[clusters.labels_])

        def loss(centres=centres):
            return (decoder(encoder(x)) - x).square().mean() + 0.05 * (
                encoder(x) - centres
            ).square().mean()

        _minimise(loss, [encoder, decoder], 30)
    return k_means(encoder(x).detach().numpy(), encoder(held_out).detach().numpy(), labels, seed)


def dagmm(train, test, labels, seed):
    encoder, decoder, x, held_out = _auto_encoder(train, test, seed, 4)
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


def _supervised(make):
    def run(train, test, labels, seed):
        scores = make(seed).fit(train, labels).predict_proba(test)[:, 1]
        return scores, scores > 0.5

    return run


BASELINES = {
    "k-means": k_means,
    "DCN": dcn,
    "DAGMM": dagmm,
    "Naive Bayes, with labels": _supervised(lambda seed: ComplementNB(alpha=0.1)),
    "random forest, with labels": _supervised(
        lambda seed: RandomForestClassifier(random_state=seed, class_weight="balanced")
    ),
    "logistic regression, with labels": _supervised(
        lambda seed: LogisticRegression(C=10, class_weight="balanced")
    ),
}
