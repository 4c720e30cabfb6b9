"""The reader: the first layers of a pretrained multilingual BERT, fine-tuned to give the cues."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ucd_core.arrays import Ints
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
        groups = torch.arange(len(self.vectors), device=ids.device)
        return self.vectors[groups, self.codes[ids].long()].flatten(-2)


class ReaderNetwork(nn.Module):
    """h = BERT(tokens); outputs = W [mean(h), max(h)] + b."""

    def __init__(self, embedding: nn.Module) -> None:
        super().__init__()
        self.embedding = embedding
        self.positions = nn.Parameter(torch.empty(MOST_TOKENS, WIDTH))
        self.norm = nn.LayerNorm(WIDTH, 1e-12)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, HEADS, INNER, 0, "gelu", 1e-12, batch_first=True)
            for _ in range(LAYERS)
        )
        self.head = nn.Linear(2 * WIDTH, OUTPUTS)

    def forward(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """Logits [texts, OUTPUTS], for texts of about the same length."""
        logits: Tensor = self.head(self.represent(texts))
        return logits

    def represent(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """[texts, 2 * WIDTH]."""
        lengths = np.array(list(map(len, texts)))
        present = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(present.shape, np.int64)
        ids[present] = np.concatenate(texts)
        tokens, padding = (
            torch.as_tensor(a, device=self.positions.device) for a in (ids, ~present)
        )
        states = self.norm(self.embedding(tokens) + self.positions[: lengths.max()])
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=None if present.all() else padding)
        padding = padding[..., None]
        mean = states.masked_fill(padding, 0).sum(1) / (~padding).sum(1)
        return torch.cat([mean, states.masked_fill(padding, -9).amax(1)], 1)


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
