"""The reader: the first layers of a pretrained multilingual BERT, fine-tuned to give the cues."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ucd_core.arrays import Ints, spans
from ucd_core.cues import Cue
from ucd_core.text.subwords import MOST_TOKENS

LAYERS, WIDTH, HEADS, INNER, VOCABULARY = 4, 384, 12, 1536, 250_002
CODES, CODE_WIDTH = 256, 4
OFFENSIVE, ABUSIVE = Cue.HOSTILITY, len(Cue)
"""The reader's outputs are the cues, but with these two in the place of hostility: whether the
words are offensive at all, and whether they abuse anybody, be it a group or a public figure."""
OUTPUTS = len(Cue) + 1
HOSTILITY = {OFFENSIVE: 0.25, ABUSIVE: 0.3, Cue.AIMED: 0.45}
"""Each implies the one before, so swearing ranks below abuse, and abuse below an attack."""
PRIOR_SHIFT = -0.7
"""Added to those three logits and to that of defending, which are rarer in life than in lessons."""
RARE_SHIFT = 1.0
"""Added to each category's logit but that of insult, which is far the commonest in the lessons."""


class QuantizedEmbedding(nn.Module):
    """Product quantisation: each `CODE_WIDTH` columns of a row are one of `CODES` vectors."""

    codes: Tensor
    vectors: Tensor

    def __init__(self) -> None:
        super().__init__()
        groups = WIDTH // CODE_WIDTH
        self.register_buffer("codes", torch.empty(VOCABULARY, groups, dtype=torch.uint8))
        self.register_buffer("vectors", torch.empty(groups, CODES, CODE_WIDTH))

    def forward(self, ids: Tensor) -> Tensor:
        firsts = torch.arange(len(self.vectors), device=ids.device) * CODES
        codes = self.codes.index_select(0, ids) + firsts
        return functional.embedding(codes, self.vectors.flatten(0, 1)).flatten(1)


class Runs:
    """Texts that lie end to end in a tensor, as runs of neighbours that have the same length.

    No text is padded, so that its sums are made in the same order in any batch.
    """

    def __init__(self, lengths: Ints) -> None:
        self._shapes = [(len(list(run)), length) for length, run in groupby(lengths.tolist())]
        self._sizes = [count * length for count, length in self._shapes]

    def split(self, states: Tensor) -> Iterator[Tensor]:
        """From [tokens, width] to each run's [texts, length, width]."""
        for shape, part in zip(self._shapes, states.split(self._sizes), strict=True):
            yield part.view(*shape, -1)


class Layer(nn.Module):
    """h = norm(h + attention(h)); h = norm(h + contract(gelu(expand(h))))."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(WIDTH, 3 * WIDTH)  # queries, keys and values
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.expand, self.contract = nn.Linear(WIDTH, INNER), nn.Linear(INNER, WIDTH)
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-12), nn.LayerNorm(WIDTH, 1e-12)

    def forward(self, states: Tensor, runs: Runs) -> Tensor:
        attended = [
            functional.scaled_dot_product_attention(
                *run.unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
            )
            .transpose(1, 2)
            .flatten(0, 1)
            for run in runs.split(self.project(states))
        ]
        states = self.norm1(states + self.merge(torch.cat(attended).flatten(1)))
        inner = torch.ops.aten.gelu_(self.expand(states))  # in place, to stay in the cache
        found: Tensor = self.norm2(states + self.contract(inner))
        return found


class ReaderNetwork(nn.Module):
    """h = BERT(tokens); outputs = W [mean(h), max(h)] + b."""

    mixed_precision = False
    """Whether it multiplies in half precision. It always adds up and norms in full."""

    def __init__(self, embedding: nn.Module) -> None:
        super().__init__()
        self.embedding = embedding
        self.positions = nn.Parameter(torch.empty(MOST_TOKENS, WIDTH))
        self.norm = nn.LayerNorm(WIDTH, 1e-12)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.head = nn.Linear(2 * WIDTH, OUTPUTS)

    def forward(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """Logits [texts, OUTPUTS]. It is quickest if the texts are in order of length."""
        logits: Tensor = self.head(self.represent(texts))
        return logits

    def represent(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """[texts, 2 * WIDTH]."""
        states, runs = self.states(texts)
        return torch.cat([torch.cat([run.mean(1), run.amax(1)], 1) for run in runs.split(states)])

    def states(self, texts: Sequence[Sequence[int]]) -> tuple[Tensor, Runs]:
        """[tokens, WIDTH]. Nothing here waits for a GPU, as a copy from unpinned memory would."""
        device, lengths = self.positions.device, np.array(list(map(len, texts)))
        places = spans(np.zeros_like(lengths), lengths)
        tokens = torch.from_numpy(np.stack([np.concatenate(texts), places]))
        if device.type == "cuda":
            tokens = tokens.pin_memory().to(device, non_blocking=True)
        states = self.norm(self.embedding(tokens[0]) + self.positions.index_select(0, tokens[1]))
        runs = Runs(lengths)
        with torch.autocast(device.type, torch.float16, enabled=self.mixed_precision):
            for layer in self.layers:
                states = layer(states, runs)
        return states, runs


def cues_of(logits: Tensor) -> Tensor:
    """[texts, cues]. A comment is grave only as far as it is aimed at a person."""
    found, rarer = logits.sigmoid(), (logits + PRIOR_SHIFT).sigmoid()
    found[:, Cue.HOSTILITY] = sum(share * rarer[:, output] for output, share in HOSTILITY.items())
    found[:, Cue.THREAT : Cue.INSULT] = (logits[:, Cue.THREAT : Cue.INSULT] + RARE_SHIFT).sigmoid()
    found[:, Cue.DEFENDS] = rarer[:, Cue.DEFENDS]
    coerces = found[:, Cue.SEXUAL] ** 3  # most sexual remarks are only crude
    found[:, Cue.GRAVE] = found[:, Cue.GRAVE].maximum(coerces).minimum(found[:, Cue.AIMED])
    return found[:, : len(Cue)]


def by_length(lengths: Ints, tokens: int) -> Iterator[Ints]:
    """Groups of rows that need little padding, and have at most so many tokens with it."""
    order, start = np.argsort(lengths, kind="stable"), 0
    ordered = lengths[order].tolist()
    for end, length in enumerate(ordered):
        padded = (end - start + 1) * length
        if end > start and (
            padded > tokens or (end - start) * (length - ordered[start]) > tokens / 8
        ):
            yield order[start:end]
            start = end
    if ordered:
        yield order[start:]
