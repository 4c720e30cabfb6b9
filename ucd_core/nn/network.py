"""The UCD network (the paper's figure 2), with the hostility task that the default method adds."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ucd_core.arrays import Flags
from ucd_core.config import Config
from ucd_core.cues import SKIMMED, Cue
from ucd_core.nn.gae import UserEncoder
from ucd_core.nn.gru import Packing
from ucd_core.nn.han import AttentiveGru, Segments, WordEncoder, attend, group_max, indices
from ucd_core.nn.threads import CONTEXT, Threads
from ucd_core.nn.turns import TurnNetwork
from ucd_core.text.tokens import Tokens

LENGTH_DISCOUNT = 0.4
"""The more segments a comment has, the higher its strongest one scores by chance."""
MOST_HEAD_SHIFT = 0.4
"""The most that timing, likes and the graph can move a session's logit."""


class Comments(NamedTuple):
    """The word level's output."""

    vectors: Tensor  # c [comments, 2 * word_hidden]
    cues: Tensor  # logits [comments, SKIMMED]


class Owners(NamedTuple):
    """Each session's owner in the graph, where the graph has them."""

    embeddings: Tensor  # z [sessions, graph]
    present: Flags  # [sessions]


class Sessions(NamedTuple):
    """The session level's output."""

    points: Tensor  # ss = [z, v, p], then the head's logit under the default method
    intervals: Tensor  # predicted log1p seconds [comments]
    attention: Tensor  # [comments], adding up to 1 in each session


class Network(nn.Module):
    """Words to comments, then comments, owner and counts to a point for each session."""

    def __init__(self, config: Config, words: int) -> None:
        super().__init__()
        self.config = config
        comment, text = 2 * config.word_hidden, 2 * config.comment_hidden
        self.size = config.graph + text + config.social + config.taught
        self.words = WordEncoder(config, words)
        outputs = SKIMMED if config.with_reader else Cue.ADDRESSED + 1
        self.cues = _perceptron(comment, 32, outputs)
        extra = CONTEXT + 1 if config.taught else 0
        self.comments = AttentiveGru(comment + extra, config.comment_hidden)
        self.social = nn.Linear(2, config.social)
        self.users = UserEncoder(config)
        self.interval = nn.Linear(text, 1)
        self.head = _perceptron(config.graph + text + config.social, 16, 1)
        self.membership = _perceptron(self.size, 16, config.components)
        self.turns = TurnNetwork() if config.with_reader else None

    @property
    def device(self) -> torch.device:
        return self.social.weight.device

    def read(self, tokens: Tokens) -> Comments:
        """The word level. A long comment has the cues of its strongest segment."""
        segments = Segments(tokens.lengths)
        read = self.words(tokens, segments)
        vectors, cues, count = read.vectors, self.cues(read.vectors), len(tokens.lengths)
        if len(vectors) == count:
            return Comments(vectors, cues)
        owner = indices(segments.comment, vectors)
        parts = indices(np.bincount(segments.comment), vectors)[:, None]
        strongest = group_max(cues, owner, count) - LENGTH_DISCOUNT * parts.log()
        return Comments(attend(vectors, read.mass, owner, count)[0], strongest)

    def forward(
        self, vectors: Tensor, hostility: Tensor, pooled: Tensor, threads: Threads, owners: Owners
    ) -> Sessions:
        """The session level, from comment vectors and, if taught, their hostility and its pool."""
        config, packing = self.config, Packing(threads.lengths)
        if config.taught:
            scale = np.array([0.2 * config.use_time, 1, 1, 1, config.use_graph], np.float32)
            context = torch.as_tensor(threads.context * scale, device=self.device)
            vectors = torch.cat([vectors, context, hostility[:, None]], 1)
        source = indices(packing.source, vectors)
        read = self.comments(vectors[source], packing)
        social = self.social(torch.as_tensor(threads.social / 4, device=self.device)).tanh()
        points = torch.cat(
            [
                owners.embeddings.tanh() if config.taught else owners.embeddings,
                read.vectors,
                social,
            ],
            1,
        )
        present = self.present(owners.present, threads.has_social)
        points = points * torch.as_tensor(present[:, : points.shape[1]], device=self.device)
        if config.taught:
            logit = self.head(points)
            if config.use_text:
                logit = pooled[:, None] + MOST_HEAD_SHIFT * logit.tanh()
            points = torch.cat([points, logit], 1)
        weights = (read.scores - read.mass[indices(packing.sequence, vectors)]).exp()
        intervals = self.interval(read.states).squeeze(1)
        in_order = torch.empty_like(weights)
        return Sessions(
            points,
            in_order.index_copy(0, source, intervals),
            in_order.index_copy(0, source, weights),
        )

    def present(self, has_graph: Flags, has_social: Flags) -> Flags:
        """Which dimensions of each session's point hold anything [sessions, size]."""
        config, always = self.config, np.ones_like(has_graph)
        branches = [has_graph & config.use_graph, always & config.use_text, has_social, always]
        sizes = [config.graph, 2 * config.comment_hidden, config.social, int(config.taught)]
        return np.repeat(np.stack(branches, 1), sizes, axis=1)


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, outputs))
