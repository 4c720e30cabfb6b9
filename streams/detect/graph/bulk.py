"""Many edges at once, as arrays, for a graph that is being loaded. `count` is of its nodes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ucd_core.arrays import Ints


class Edges(NamedTuple):
    """In order of user, then of target."""

    users: Ints
    targets: Ints
    stamps: Ints


def _firsts(ordered: Ints) -> Ints:
    return np.flatnonzero(np.diff(ordered, prepend=-1))


def settled(parts: list[Ints], count: int) -> Edges:
    """Each edge once, with the greatest of its stamps."""
    users, targets, stamps = np.hstack([np.empty((3, 0), np.int64), *parts])
    order = np.argsort(keys := users * count + targets)
    firsts = _firsts(keys[order])
    kept = order[firsts]
    return Edges(users[kept], targets[kept], np.maximum.reduceat(stamps[order], firsts))


def both_ways(users: Ints, targets: Ints, count: int) -> tuple[Ints, Ints]:
    """Each pair once in each direction, in the same order as `Edges`."""
    keys = np.sort(np.concatenate([users * count + targets, targets * count + users]))
    return np.divmod(keys[_firsts(keys)], max(count, 1))


def by_user(edges: Edges, count: int, absent: int) -> list[dict[int, int]]:
    """[a][b] is the stamp of that edge, or `absent` if there is only the opposite one."""
    nodes, others = both_ways(edges.users, edges.targets, count)
    stamps = np.empty(len(nodes), object)
    stamps.fill(absent)
    places = np.searchsorted(nodes * count + others, edges.users * count + edges.targets)
    stamps[places] = edges.stamps
    keys = np.arange(count).astype(object)[others].tolist()  # so that a node is one object
    values, bounds = stamps.tolist(), np.searchsorted(nodes, np.arange(count + 1)).tolist()
    return [dict(zip(keys[a:b], values[a:b], strict=True)) for a, b in pairwise(bounds)]
