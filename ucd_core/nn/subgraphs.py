"""Parts of the follow graph, as the graph encoder reads them."""

from dataclasses import dataclass

from ucd_core.arrays import Floats, Ints


@dataclass(slots=True)
class Nodes:
    """What the user encoder reads of each user."""

    counts: Floats  # [users, 2]: followers, following
    hashes: Ints  # [users]


@dataclass(slots=True)
class Hop:
    """One GCN layer as weighted edges: out[target] += weight * in[source]."""

    source: Ints
    target: Ints
    weight: Floats
    count: int


@dataclass(slots=True)
class Neighbourhoods:
    """`far` carries `nodes` to the owners' neighbours, and `near` carries those to the owners."""

    nodes: Nodes
    far: Hop
    near: Hop


@dataclass(slots=True)
class WholeGraph:
    """A graph that is small enough to train on at once."""

    nodes: Nodes
    edges: Ints  # [2, edges], each link once in each direction
