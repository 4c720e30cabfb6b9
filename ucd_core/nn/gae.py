"""The graph encoder's weights, and one user's embedding from their two-hop neighbourhood.

`ucd_core.training.graph` trains the same weights on a whole graph with torch-geometric. Serving
only gathers and multiplies, and never pays for that library's import.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ucd_core.config import Config
from ucd_core.nn.han import indices
from ucd_core.nn.subgraphs import Hop, Neighbourhoods, Nodes


class UserEncoder(nn.Module):
    """Z = N relu(N X W1 + b1) W2 + b2, with N the normalised adjacency matrix.

    X holds follower and following counts, which cannot tell communities apart. The default method
    therefore adds N N B, where B has a learned row for each hash bucket of users and stores no id.
    """

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.communities = config.taught
        self.buckets = nn.Parameter(
            torch.zeros(config.user_buckets if config.taught else 1, config.graph)
        )
        self.first = nn.Linear(2, config.graph_hidden)
        self.second = nn.Linear(config.graph_hidden, config.graph)

    def features(self, nodes: Nodes) -> tuple[Tensor, Tensor]:
        """The nodes' rows of X and of B."""
        counts = torch.as_tensor(nodes.counts, device=self.buckets.device).log1p() / 2
        learned = self.buckets.index_select(0, indices(nodes.hashes % len(self.buckets), counts))
        return counts, learned * self.communities

    def forward(self, around: Neighbourhoods) -> Tensor:
        counts, learned = (_propagate(each, around.far) for each in self.features(around.nodes))
        embedded: Tensor = self.second(_propagate(self.first(counts).relu(), around.near))
        return embedded + _propagate(learned, around.near)


def _propagate(values: Tensor, hop: Hop) -> Tensor:
    """N X, for the rows of N that the hop holds."""
    places = indices(np.stack([hop.target, hop.source]), values)
    weights = torch.as_tensor(hop.weight, device=values.device)
    shape = hop.count, len(values)
    adjacency = torch.sparse_coo_tensor(
        places, weights, shape, device=values.device, check_invariants=False
    )
    return adjacency @ values
