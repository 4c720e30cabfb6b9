"""Train the session level on the joint loss, then freeze the mixtures from a full pass."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ucd_core.arrays import Ints, offsets, spans
from ucd_core.nn.energy import PATTERNS, FrozenMixtures
from ucd_core.nn.han import indices
from ucd_core.nn.mixture import Mixture
from ucd_core.nn.network import Network, Owners, Sessions
from ucd_core.nn.pooling import pooled
from ucd_core.nn.threads import Threads
from ucd_core.progress import Progress
from ucd_core.text.tokens import Tokenizer
from ucd_core.training.corpus import Corpus
from ucd_core.training.graph import GraphTask
from ucd_core.training.objective import Losses, filled, joint_loss
from ucd_core.training.optimizer import Optimizer, within_a_step

BATCH = 64
RIDGE = 0.05
"""Variance added to every dimension but the head's, so that none sways the contrast by chance."""


class SessionTask:
    """Under the default method the word level is already taught, and stays as it is."""

    def __init__(
        self, network: Network, tokenizer: Tokenizer, corpus: Corpus, rated: Sequence[float] = ()
    ) -> None:
        """`rated` is the teacher's hostility for each comment; the paper's method has none."""
        self.network = network
        self._threads = Threads.of([conversation.thread for conversation in corpus.conversations])
        self._tokens = tokenizer(corpus.texts)
        self._owners = np.array([conversation.owner_node for conversation in corpus.conversations])
        self.graph = GraphTask(network.users, corpus.graph) if corpus.graph else None
        self.has_graph, self.has_social = self._owners >= 0, self._threads.has_social
        self._vectors: Tensor | None = None
        self._rated = torch.tensor(rated, device=network.device)
        self.targets = torch.zeros(len(self._owners), device=network.device)
        if network.config.taught:
            with torch.no_grad():
                batches = within_a_step(_parts(len(rated), 4096), self._tokens.lengths)
                parts = [network.read(self._tokens.select(rows)).vectors for rows in batches]
            self._vectors, self.targets = torch.cat(parts), self._pool(np.asarray(rated))

    def _bounded(self, batches: list[Ints]) -> list[Ints]:
        """Only the paper's method reads the sessions' words at each step."""
        if self._vectors is not None:
            return batches
        tokens = np.add.reduceat(self._tokens.lengths, offsets(self._threads.lengths))
        return within_a_step(batches, tokens)

    def _pool(self, hostility: np.ndarray) -> Tensor:
        parts = np.split(hostility, offsets(self._threads.lengths)[1:])
        return torch.tensor([pooled(part.tolist()) for part in parts], device=self.network.device)

    def _forward(self, rows: Ints, users: Tensor | None) -> tuple[Sessions, Threads]:
        every, network = self._threads, self.network
        comments = spans(offsets(every.lengths)[rows], every.lengths[rows])
        threads = Threads(
            every.lengths[rows], every.context[comments], every.social[rows], every.has_social[rows]
        )
        if self._vectors is None:
            vectors = network.read(self._tokens.select(comments)).vectors
            hostility = vectors.new_zeros(len(vectors))
        else:
            vectors, hostility = (x[indices(comments, x)] for x in (self._vectors, self._rated))
        if users is None:
            users = vectors.new_zeros(1, network.config.graph)
        owners = Owners(users[indices(self._owners[rows], users)], self.has_graph[rows])
        pools = self.targets[indices(rows, users)]
        return network(vectors, hostility, pools, threads, owners), threads

    def losses(self, rows: Ints) -> Losses:
        users = self.graph.embed() if self.graph else None
        found, threads = self._forward(rows, users)
        error = (
            self.graph.loss(users)
            if self.graph and users is not None
            else found.points.new_zeros(())
        )
        targets = self.targets[indices(rows, self.targets)]
        return joint_loss(self.network, found, threads, self.has_graph[rows], error, targets)

    def train(self, epochs: int, rng: np.random.Generator, progress: Progress) -> None:
        count = len(self._owners)
        batches = [
            order[part]
            for order in (rng.permutation(count) for _ in range(epochs))
            for part in _parts(count, BATCH)
        ]
        batches = self._bounded(batches)
        optimizer = Optimizer(self.network, 2e-3, 2e-3, len(batches))
        for step, batch in enumerate(batches):
            optimizer.step(self.losses(batch).total)
            progress("sessions", step + 1, len(batches))

    @torch.no_grad()
    def freeze(self) -> tuple[list[Mixture], Tensor]:
        """The mixtures, and for each pattern of branches the line from their energy to a logit."""
        network, users = self.network, self.graph.embed() if self.graph else None
        batches = self._bounded(_parts(len(self._owners), 256))
        found = [self._forward(rows, users)[0].points for rows in batches]
        points = filled(torch.cat(found), network.present(self.has_graph, self.has_social))
        membership = network.membership(points).softmax(1)
        if network.config.taught:
            mixtures = _calm_and_hostile(points, membership, self.targets)
        else:
            mixtures = [Mixture.estimate(points, membership)]
        frozen = FrozenMixtures(network, mixtures, points.new_zeros(PATTERNS, 2))
        lines = [
            self._line(frozen.energies(points, np.full(len(points), pattern)).contrast)
            for pattern in range(PATTERNS)
        ]
        return mixtures, torch.stack(lines)

    def _line(self, contrast: Tensor) -> Tensor:
        """Least squares against the teacher; for the paper, zero at the tau quantile."""
        if self.network.config.taught:
            centred, targets = contrast - contrast.mean(), self.targets.double()
            slope = (centred * targets).sum() / (centred.square().sum() + 1e-9)
            return torch.stack([slope, targets.mean() - slope * contrast.mean()])
        low, tau, high = contrast.quantile(
            contrast.new_tensor([0.25, self.network.config.tau, 0.75])
        )
        slope = 2 / (high - low + 1e-6)
        return torch.stack([slope, -slope * tau])


def _parts(count: int, size: int) -> list[Ints]:
    return np.array_split(np.arange(count), -(-count // size))


def _calm_and_hostile(points: Tensor, membership: Tensor, targets: Tensor) -> list[Mixture]:
    """Two mixtures that share covariances, so their contrast grows with hostility in every tail."""
    hostile = targets.sigmoid()[:, None]
    pair = [Mixture.estimate(points, membership * side) for side in (1 - hostile, hostile)]
    ridge = torch.full_like(points[0], RIDGE).double()
    ridge[-1] = 0
    shared = (pair[0].covariances + pair[1].covariances) / 2 + ridge.diag()
    return [mixture._replace(covariances=shared) for mixture in pair]
