"""The cascade: the small network skims every comment, and the reader reads those that it doubts.

What is read depends on each comment's text alone.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ucd_core.arrays import Flags, Floats, Halves, offsets
from ucd_core.config import Reading
from ucd_core.cues import DOUBT, ENGLISH, HOSTILE_CUES, Cue
from ucd_core.nn.network import LENGTH_DISCOUNT
from ucd_core.reader import load_reader
from ucd_core.skimmer import Skimmed, Skimmer
from ucd_core.text.disguises import undisguised
from ucd_core.text.glossary import Glossary
from ucd_core.text.identities import with_stand_in
from ucd_core.text.markup import own_words
from ucd_core.text.subwords import passages

CUT = 0.25
"""The doubt, or the hostility, from which the small network passes a comment on."""
MOST_UNKNOWN = 0.5
"""It also passes on any comment with more than this share of unknown words."""
SMALL_SHARE = 0.55
"""The small network's share in the hostility of an English comment that is read."""
AGREEMENT = (0.35, 0.55)
"""Over this range of its own hostility, the reader comes to agree that a comment is hostile."""
MOST_WEIGHED = 64
"""Unknown words of one comment that the reader rates by themselves, for evidence."""


class Encoded(NamedTuple):
    """Comments as the cascade read them."""

    vectors: Halves  # the small network's [comments, 2 * word_hidden]
    cues: Floats  # [comments, cues]; zeros for the paper's method
    unfamiliar: Floats  # [comments]: the share of tokens that the fit did not meet
    read: Flags  # [comments]: by the reader

    @property
    def hostility(self) -> Floats:
        return self.cues[:, Cue.HOSTILITY]

    def select(self, rows: Sequence[int]) -> "Encoded":
        places = np.array(rows)
        return Encoded(*(column[places] for column in self))


def _second_opinion(skimmed: Floats, read: Floats) -> Floats:
    """What to add to the reader's hostility. The small network has more English words. Where both
    find a comment hostile, the higher rating stands. It cannot see cruelty in clean words, so it
    may not talk down what the reader is sure is an attack."""
    gap = skimmed[:, Cue.HOSTILITY] - read[:, Cue.HOSTILITY]
    up = np.interp(read[:, Cue.HOSTILITY], AGREEMENT, (SMALL_SHARE, 1))
    down = SMALL_SHARE * (1 - read[:, Cue.AIMED] ** 4)
    shift: Floats = (skimmed[:, ENGLISH] * np.where(gap < 0, down, up) * gap).astype(np.float32)
    return shift


class Cascade:
    """A model that was not made for the reader takes each text as it is, and reads none."""

    def __init__(self, skimmer: Skimmer, glossary: Glossary, reading: Reading) -> None:
        self._skim, self._glossary = skimmer, glossary
        config = skimmer.network.config
        self._cleans = config.with_reader
        self.reading = reading if config.reads_cues else "off"
        if self.reading != "off":
            self._reader = load_reader(skimmer.network.device)

    def own_words(self, texts: Sequence[str]) -> list[str]:
        return list(map(own_words, texts) if self._cleans else texts)

    def encode(self, texts: Sequence[str]) -> Encoded:
        texts = self.own_words(texts)
        skimmed = self._skim(texts)
        cues, read = skimmed.cues[:, :DOUBT].copy(), self._passed_on(skimmed)
        floors = np.zeros(len(texts), np.float32)
        for at in np.flatnonzero(skimmed.watched).tolist():
            words = self._skim.tokenizer.words(texts[at])
            rest, floors[at] = self._glossary.look_up(words)
            texts[at] = texts[at] if rest == words else " ".join(rest)
        if read.any():
            cues[read] = self._read([texts[at] for at in np.flatnonzero(read).tolist()])
            cues[:, Cue.HOSTILITY] += _second_opinion(skimmed.cues, cues)
        cues[:, HOSTILE_CUES] = np.maximum(cues[:, HOSTILE_CUES], floors[:, None])
        return Encoded(skimmed.vectors, cues, skimmed.unfamiliar, read)

    def _passed_on(self, skimmed: Skimmed) -> Flags:
        if self.reading != "auto":
            return np.full(len(skimmed.cues), self.reading == "always")
        doubt = np.maximum(skimmed.cues[:, DOUBT], skimmed.cues[:, Cue.HOSTILITY])
        return (doubt >= CUT) | (skimmed.unknown > MOST_UNKNOWN)

    def _read(self, texts: list[str]) -> Floats:
        """Each passage of a long comment goes through the cascade, and the strongest counts."""
        split = [passages(undisguised(text, self._skim.tokenizer.rank)) for text in texts]
        counts, parts = np.array(list(map(len, split))), [p for each in split for p in each]
        cues, read = np.empty((len(parts), DOUBT), np.float32), np.repeat(counts == 1, counts)
        if (long := np.flatnonzero(~read)).size:
            skimmed = self._skim([parts[at] for at in long.tolist()])
            cues[long], read[long] = skimmed.cues[:, :DOUBT], self._passed_on(skimmed)
        cues[read] = self._even_handed([parts[at] for at in np.flatnonzero(read).tolist()])
        strongest = np.maximum.reduceat(cues, offsets(counts))
        odds = strongest / (counts**LENGTH_DISCOUNT)[:, None]
        discounted: Floats = odds / (odds + 1 - strongest)
        return discounted

    def _even_handed(self, texts: list[str]) -> Floats:
        """The mean of each text and of its copy with another identity, which halves any bias."""
        own, other = np.split(self._reader([*texts, *map(with_stand_in, texts)]), 2)
        mean: Floats = (own + other) / 2
        return mean

    def weigh_words(self, texts: Sequence[str]) -> Iterator[list[tuple[str, float]]]:
        """Each text's words, with their shares in its hostility."""
        weighed = list(self._skim.weigh(self.own_words(texts)))
        unknown = [self._unknown(each.words) for each in weighed]
        asked = [each.words[at] for each, own in zip(weighed, unknown, strict=True) for at in own]
        rated = iter(self._reader(asked)[:, Cue.HOSTILITY].tolist() if asked else ())
        for (words, attention, hostility), own in zip(weighed, unknown, strict=True):
            hostility[own] = list(islice(rated, len(own)))
            weights = attention + 2 * hostility
            yield list(zip(words, (weights / weights.sum()).tolist(), strict=True))

    def _unknown(self, words: list[str]) -> list[int]:
        """The places of the words that are the reader's to rate."""
        rank = self._skim.tokenizer.rank
        found = (at for at, word in enumerate(words) if not word.isascii() or rank(word) is None)
        return list(islice(found, 0 if self.reading == "off" else MOST_WEIGHED))
