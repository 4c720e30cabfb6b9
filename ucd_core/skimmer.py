"""The small network's word level, run over texts. It sees every comment."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ucd_core.arrays import Flags, Floats, Halves, Ints, offsets, runs_within
from ucd_core.cues import SKIMMED, Cue
from ucd_core.nn.han import Segments, exactly
from ucd_core.nn.network import Network
from ucd_core.text.tokens import Tokenizer, Tokens

BATCH_TOKENS = {"cpu": 8_000, "cuda": 1_000_000}
"""Read at a time, which bounds memory: on a CPU they fit the cache, and on a GPU they fill it."""


class Skimmed(NamedTuple):
    """Comments as the small network read them."""

    vectors: Halves  # [comments, 2 * word_hidden]
    cues: Floats  # [comments, SKIMMED]; zero where the model has no such output
    unknown: Floats  # [comments]: the share of tokens that are not in the vocabulary
    unfamiliar: Floats  # the same, of tokens that the fit did not meet
    watched: Flags  # whether it may have one of the watched words


class Weighed(NamedTuple):
    """One comment's words."""

    words: list[str]
    attention: Floats  # scaled by the hostility of each word's segment
    hostility: Floats  # of each word by itself


class Skimmer:
    """The network with its vocabulary."""

    def __init__(
        self, network: Network, fingerprints: Ints, familiar: Flags, watched: Sequence[int] = ()
    ) -> None:
        self.network = network
        self.tokenizer = Tokenizer(fingerprints.tolist(), network.config.gram_buckets)
        # A row of what is true of each word, and a last one for unknown words.
        kinds = [np.zeros_like(familiar), ~familiar, np.isin(fingerprints, watched)]
        unknown = [True, True, not np.isin(watched, fingerprints).all()]
        self._kinds = np.vstack([np.stack(kinds, 1), unknown]).astype(np.float32)

    def __call__(self, texts: Sequence[str]) -> Skimmed:
        parts = [self._skim(tokens) for _, tokens in self._batches(texts)]
        return Skimmed(*map(np.concatenate, zip(*parts, strict=True)))

    def weigh(self, texts: Sequence[str]) -> Iterator[Weighed]:
        for part, tokens in self._batches(texts):
            starts = offsets(tokens.lengths)[1:]
            weights = (np.split(each, starts) for each in self._weigh(tokens))
            yield from map(Weighed, map(self.tokenizer.words, part), *weights)

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[Sequence[str], Tokens]]:
        """Characters bound what is tokenised at once, but one of them may be several tokens."""
        limit = BATCH_TOKENS[self.network.device.type]
        for run in runs_within(np.array(list(map(len, texts))) + 1, 16 * limit):
            part = texts[run[0] : run[-1] + 1]
            tokens = self.tokenizer(part)
            for rows in runs_within(tokens.lengths, limit):
                yield part[rows[0] : rows[-1] + 1], tokens.select(rows)

    @torch.inference_mode()
    def _skim(self, tokens: Tokens) -> Skimmed:
        with exactly():
            read = self.network.read(tokens)
        counts = np.add.reduceat(self._kinds[np.maximum(tokens.ids, -1)], offsets(tokens.lengths))
        unknown, unfamiliar, watched = (counts.T / tokens.lengths).astype(np.float32)
        cues = np.zeros((len(counts), SKIMMED), np.float32)
        if self.network.config.reads_hostility:
            cues[:, : read.cues.shape[1]] = read.cues.sigmoid().cpu().numpy()
        return Skimmed(read.vectors.half().cpu().numpy(), cues, unknown, unfamiliar, watched > 0)

    @torch.inference_mode()
    def _weigh(self, tokens: Tokens) -> Floats:
        """[2, tokens]. A GRU's state carries its neighbours, so attention often lands beside an
        insult. The default method therefore rates each word by itself too."""
        network, segments = self.network, Segments(tokens.lengths)
        with exactly():
            read = network.words(tokens, segments)
        packing, found = segments.packing, np.zeros((2, len(tokens.ids)), np.float32)
        found[0, packing.source] = np.exp(
            read.scores.cpu().numpy() - read.mass.cpu().numpy()[packing.sequence]
        )
        if network.config.taught:
            singly = Tokens(tokens.ids, np.ones_like(tokens.ids), tokens.grams)
            found[1] = network.read(singly).cues[:, Cue.HOSTILITY].sigmoid().cpu().numpy()
            of_segment = network.cues(read.vectors)[:, Cue.HOSTILITY].sigmoid().cpu().numpy()
            found[:, packing.source] *= of_segment[packing.sequence]
        return found
