"""The graph auto-encoder on a whole graph: equation 3, with torch-geometric."""

import warnings

import torch
from torch import Tensor, nn

from ucd_core.nn.gae import UserEncoder
from ucd_core.nn.han import indices
from ucd_core.nn.subgraphs import WholeGraph
from ucd_core.progress import Progress, silent

with warnings.catch_warnings(action="ignore", category=FutureWarning):
    from torch_geometric.nn import APPNP, GAE, GCNConv
    from torch_geometric.utils import to_dense_adj

EXACT_NODES = 256
"""Up to this many users the loss covers the whole adjacency matrix. Beyond, it is sampled."""
SAMPLED_PAIRS = 16384
OFFSET = 3.0
"""Taken from the sampled logits under the default method. Without it, two strangers with small
embeddings come out as likely friends as not, and the encoder ranks links worse than degrees do."""
BUCKET_DECAY = 0.02


class _Convolutions(nn.Module):
    """Two `GCNConv` layers that share their weights with a `UserEncoder`."""

    def __init__(self, users: UserEncoder) -> None:
        super().__init__()
        self.layers, self.smooth = nn.ModuleList(), APPNP(K=2, alpha=0, cached=True)
        for linear in (users.first, users.second):
            layer = GCNConv(linear.in_features, linear.out_features, cached=True)
            layer.lin.weight, layer.bias = linear.weight, linear.bias
            self.layers.append(layer)

    def forward(self, counts: Tensor, learned: Tensor, edges: Tensor) -> Tensor:
        embedded: Tensor = self.layers[1](self.layers[0](counts, edges).relu(), edges)
        smoothed: Tensor = self.smooth(learned, edges)
        return embedded + smoothed


class GraphTask:
    """Trains the user encoder to reconstruct the graph's edges."""

    def __init__(self, users: UserEncoder, graph: WholeGraph) -> None:
        self._users, self._nodes = users, graph.nodes
        self._edges = indices(graph.edges, users.buckets)
        weights = {name: value.clone() for name, value in users.state_dict().items()}
        self._gae = GAE(_Convolutions(users))
        users.load_state_dict(weights)  # GAE's constructor may draw new ones

    def embed(self) -> Tensor:
        """Z [users, graph]."""
        embedded: Tensor = self._gae.encode(*self._users.features(self._nodes), self._edges)
        return embedded

    def loss(self, embedded: Tensor) -> Tensor:
        """g = ||A - sigmoid(Z Z^T)||^2 / 2; sampled, as many links as random pairs."""
        count, decoder, edges = len(embedded), self._gae.decoder, self._edges
        if count <= EXACT_NODES or not edges.numel():
            some = embedded[:EXACT_NODES]
            errors: Tensor = to_dense_adj(edges, max_num_nodes=len(some))[0] - decoder.forward_all(
                some
            )
            return errors.square().sum() / 2
        links = edges[:, torch.randint(edges.shape[1], (SAMPLED_PAIRS,), device=edges.device)]
        pairs = torch.randint(count, (2, SAMPLED_PAIRS), device=edges.device)
        offset = OFFSET * self._users.communities
        linked, unlinked = (
            (decoder(embedded, each, sigmoid=False) - offset).sigmoid() for each in (links, pairs)
        )
        errors = torch.cat([1 - linked, unlinked])
        return errors.square().sum() / 2 + BUCKET_DECAY * self._users.buckets.square().sum()

    def warm_up(self, steps: int = 120, progress: Progress = silent) -> None:
        """Train on the graph alone: the joint loss takes too few steps to learn a large one."""
        users = self._users
        nn.init.normal_(users.buckets, std=0.3)
        layers = [*users.first.parameters(), *users.second.parameters()]
        optimizer = torch.optim.Adam(layers, lr=0.01)
        optimizer.add_param_group({"params": [users.buckets], "lr": 0.1})
        for step in range(steps):
            optimizer.zero_grad()
            self.loss(self.embed()).backward()
            optimizer.step()
            progress("graph", step + 1, steps)
