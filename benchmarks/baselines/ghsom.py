"""GHSOM: a self-organising map that grows, and puts a map of its own under each crowded unit."""

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.baselines.sessions import Sessions, two_clusters

BREADTH, DEPTH = 0.1, 0.03
"""A map grows until its units' mean error is this share of its parent's. A unit gets a map while
its error is that share of the whole set's."""


def _trained(grid: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The grid [rows, columns, features] after batch training; each point's unit; their errors."""
    places, units = np.argwhere(np.ones(grid.shape[:2])), grid.reshape(-1, grid.shape[2])
    for radius in np.geomspace(1, 0.3, 10):
        nearest = cdist(points, units).argmin(1)
        pull = np.exp(-cdist(places, places[nearest], "sqeuclidean") / (2 * radius**2)) + 1e-12
        units = pull @ points / pull.sum(1, keepdims=True)
    nearest = (distances := cdist(points, units)).argmin(1)
    return units.reshape(grid.shape), nearest, np.bincount(nearest, distances.min(1), len(units))


def _grown(grid: np.ndarray, worst: int) -> np.ndarray:
    """With a row or a column between the worst unit and its least like neighbour."""
    places, units = np.argwhere(np.ones(grid.shape[:2])), grid.reshape(-1, grid.shape[2])
    beside = np.flatnonzero(np.abs(places - places[worst]).sum(1) == 1)
    other = beside[cdist(units[[worst]], units[beside]).argmax()]
    axis = int(places[other, 1] != places[worst, 1])
    at = max(places[other, axis], places[worst, axis])
    return np.insert(grid, at, (grid.take(at - 1, axis) + grid.take(at, axis)) / 2, axis)


def _leaves(points: np.ndarray, error: float, least: float, rng: np.random.Generator) -> list:
    grid, nearest, errors = _trained(rng.choice(points, (2, 2)), points)
    while errors.mean() > BREADTH * error:
        grid, nearest, errors = _trained(_grown(grid, errors.argmax()), points)
    found = []
    for at, unit in enumerate(grid.reshape(len(errors), -1)):
        own = points[nearest == at]
        deeper = errors[at] > least and 4 < len(own) < len(points)
        found += _leaves(own, errors[at], least, rng) if deeper else [unit][: len(own)]
    return found


def ghsom(sessions: Sessions, seed: int):
    """Each session stands as its nearest leaf."""
    train, test = sessions.topics(seed)
    error = np.linalg.norm(train - train.mean(0), axis=1).sum()
    leaves = np.array(_leaves(train, error, DEPTH * error, np.random.default_rng(seed)))
    return two_clusters(*(leaves[cdist(side, leaves).argmin(1)] for side in (train, test)), seed)
