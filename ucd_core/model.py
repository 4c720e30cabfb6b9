"""A fitted model, ready to encode comments and score sessions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ucd_core.arrays import Flags, Floats, Halves, Ints, offsets, runs_within
from ucd_core.config import Config
from ucd_core.errors import UcdError
from ucd_core.nn.energy import MOST_ENERGY_SHIFT, FrozenMixtures, patterns
from ucd_core.nn.gae import Neighbourhoods
from ucd_core.nn.han import Segments
from ucd_core.nn.mixture import Mixture
from ucd_core.nn.network import MOST_HEAD_SHIFT, Network, Owners, Sessions
from ucd_core.nn.threads import Threads
from ucd_core.text.tokens import Tokenizer, Tokens

MOST_LOGIT_SHIFT = MOST_HEAD_SHIFT + MOST_ENERGY_SHIFT
"""Under the default method, a session's logit is within this of its pooled hostility."""
BATCH_TOKENS = {"cpu": 8_000, "cuda": 1_000_000}
"""Read at a time, which bounds memory: on a CPU they fit the cache, and on a GPU they fill it."""

Item = TypeVar("Item")
Result = TypeVar("Result")


class Facts(msgspec.Struct, frozen=True, kw_only=True):
    """What a fit saw. A branch that it did not see takes no part in scoring."""

    graph: bool = False
    social: bool = False
    sessions: int = 0
    comments: int = 0
    seed: int = 0
    language_mean: tuple[float, ...] = (0, 0, 0)  # of `ucd_core.language.SIGNALS`
    language_spread: tuple[float, ...] = (1, 1, 1)


class Encoded(NamedTuple):
    """Comments as the word level read them."""

    vectors: Halves  # [comments, 2 * word_hidden]
    cues: Floats  # probabilities [comments, CUES]; zeros for the paper's method
    unfamiliar: Floats  # [comments]: the share of tokens that the fit did not meet

    @property
    def hostility(self) -> Floats:
        return self.cues[:, 0]


@dataclass(slots=True)
class SessionBatch:
    """Sessions whose comments are already encoded, end to end."""

    vectors: Halves
    hostility: Floats  # [comments]
    pooled: Floats  # [sessions]
    threads: Threads
    has_graph: Flags  # [sessions]
    around: Neighbourhoods | None  # of the owners that `has_graph` marks


class Scored(NamedTuple):
    """Sessions as the network judged them."""

    scores: NDArray[np.float64]  # [sessions], 0 to 1
    points: Floats
    attention: Floats  # [comments]


def pick_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise UcdError("the device is set to cuda, but torch sees no GPU: set UCD_DEVICE=cpu")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def retry_on_oom(
    work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]
) -> list[Result]:
    """`work(items)`, retried on smaller and smaller parts while the device runs out of memory."""
    try:
        return work(items) if items else []
    except torch.OutOfMemoryError:
        if len(items) == 1:
            raise
    middle = len(items) // 2
    return retry_on_oom(work, items[:middle]) + retry_on_oom(work, items[middle:])


def _exact() -> AbstractContextManager[None]:
    """cuDNN's default TF32 would move GRU outputs by about 1e-3 between batch shapes."""
    return torch.backends.cudnn.flags(enabled=True, allow_tf32=False)


class Model:
    """The network with its vocabulary and its frozen mixtures."""

    def __init__(
        self,
        network: Network,
        fingerprints: Ints,
        familiar: Flags,
        mixtures: list[Mixture],
        calibration: Tensor,
        facts: Facts,
        version: str = "unsaved",
    ) -> None:
        self.network, self.fingerprints, self.familiar = network, fingerprints, familiar
        self.facts, self.version = facts, version
        self.tokenizer = Tokenizer(fingerprints.tolist(), self.config.gram_buckets)
        self.frozen = FrozenMixtures(network, mixtures, calibration)

    @property
    def config(self) -> Config:
        return self.network.config

    @property
    def reads_hostility(self) -> bool:
        return self.config.taught and self.config.use_text

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[Sequence[str], Tokens]]:
        """Characters bound what is tokenised at once, but one of them may be several tokens."""
        limit = BATCH_TOKENS[self.network.device.type]
        for run in runs_within(np.array(list(map(len, texts))) + 1, 16 * limit):
            part = texts[run[0] : run[-1] + 1]
            tokens = self.tokenizer(part)
            for rows in runs_within(tokens.lengths, limit):
                yield part[rows[0] : rows[-1] + 1], tokens.select(rows)

    def encode(self, texts: Sequence[str]) -> Encoded:
        parts = [self._encode(tokens) for _, tokens in self._batches(texts)]
        return Encoded(*map(np.concatenate, zip(*parts, strict=True)))

    @torch.inference_mode()
    def _encode(self, tokens: Tokens) -> Encoded:
        with _exact():
            read = self.network.read(tokens)
        strange = (tokens.ids < 0) | ~self.familiar[np.maximum(tokens.ids, 0)]
        unfamiliar = np.add.reduceat(strange.astype(np.float32), offsets(tokens.lengths))
        cues = read.cues.sigmoid() * self.reads_hostility
        return Encoded(
            read.vectors.half().cpu().numpy(),
            cues.cpu().numpy(),
            (unfamiliar / tokens.lengths).astype(np.float32),
        )

    @torch.inference_mode()
    def sessions(self, batch: SessionBatch) -> tuple[Sessions, np.ndarray]:
        """The network's outputs, and each session's pattern of branches."""
        device, threads = self.network.device, batch.threads
        threads.has_social &= self.facts.social
        threads.context[:, -1] *= self.facts.graph
        has_graph = batch.has_graph & self.facts.graph
        embeddings = torch.zeros(len(has_graph), self.config.graph, device=device)
        if batch.around is not None and self.facts.graph:
            rows = torch.as_tensor(np.flatnonzero(has_graph), device=device)
            embeddings[rows] = self.network.users(batch.around)
        vectors, hostility, pooled = (
            torch.tensor(values, device=device).float()
            for values in (batch.vectors, batch.hostility, batch.pooled)
        )
        with _exact():
            found = self.network(vectors, hostility, pooled, threads, Owners(embeddings, has_graph))
        return found, patterns(has_graph, threads.has_social)

    @torch.inference_mode()
    def score(self, batch: SessionBatch) -> Scored:
        found, pattern = self.sessions(batch)
        scores = self.frozen.logits(found.points, pattern).sigmoid()
        return Scored(*(part.cpu().numpy() for part in (scores, found.points, found.attention)))

    def weigh_words(self, texts: Sequence[str]) -> Iterator[list[tuple[str, float]]]:
        """Each text's words, with the attention that they got."""
        for part, tokens in self._batches(texts):
            for text, weights in zip(part, self._weigh(tokens), strict=True):
                shares = (weights / weights.sum()).tolist()
                yield list(zip(self.tokenizer.words(text), shares, strict=True))

    @torch.inference_mode()
    def _weigh(self, tokens: Tokens) -> list[Floats]:
        """A GRU's state carries its neighbours, so attention often lands beside an insult. The
        default method adds each word's hostility by itself, and scales by its segment's.
        """
        segments = Segments(tokens.lengths)
        with _exact():
            read = self.network.words(tokens, segments)
        packing = segments.packing
        share = np.exp(read.scores.cpu().numpy() - read.mass.cpu().numpy()[packing.sequence])
        if self.config.taught:
            singly = Tokens(tokens.ids, np.ones_like(tokens.ids), tokens.grams)
            share += (
                2 * self.network.read(singly).cues[:, 0].sigmoid().cpu().numpy()[packing.source]
            )
            share *= self.network.cues(read.vectors)[:, 0].sigmoid().cpu().numpy()[packing.sequence]
        weights = np.empty_like(share)
        weights[packing.source] = share
        return np.split(weights, offsets(tokens.lengths)[1:])
