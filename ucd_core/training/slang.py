"""Learn new words from their company: the words beside them, and the comments around them.

How much either says is learned from the corpus itself, on the words that the starter already knows.
Where company does not give those away, nothing is learned about new ones.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from ucd_core.arrays import Floats, offsets
from ucd_core.cues import Cue
from ucd_core.model import Model
from ucd_core.seeds import generate
from ucd_core.text.glossary import Phrase
from ucd_core.text.tokens import Tokens, fingerprint, token_of
from ucd_core.training.corpus import Corpus
from ucd_core.training.vocabulary import Usage

RUDE_WORD, HOSTILE_COMMENT = 0.15, 0.5
LEAST_VOTES = 8
"""Each user and each session has one vote on a word, and a comment that is hostile anyway has
none, so a few accounts cannot taint a word by posting it beside insults."""
LEAST_BELIEF, MOST_HOSTILITY = 0.4, 0.8
FORGOTTEN_BELOW = 0.02
"""Slang from an earlier fit stays, unless its use now leaves less belief than this."""
PRIOR_WORDS = 10
"""The weight, in words, of the assumption that new words are rude no more often than known ones."""

Slot = tuple[int, str]  # a distance from the word, and the word that stands there


def _slots(words: list[str], at: int) -> Iterator[Slot]:
    for distance in -2, -1, 1, 2:
        yield distance, words[at + distance] if 0 <= at + distance < len(words) else ""


class _Neighbours:
    """How much likelier than usual a rude word is, given one of its neighbours."""

    def __init__(self, sentences: list[list[str]], rude: dict[str, bool]) -> None:
        self._rude = rude
        self._own: Counter[tuple[Slot, str]] = Counter(
            (slot, word)
            for words in sentences
            for at, word in enumerate(words)
            if word in rude
            for slot in _slots(words, at)
        )
        self._counts: dict[Slot, list[int]] = defaultdict(lambda: [0, 0])
        for (slot, word), count in self._own.items():
            self._counts[slot][rude[word]] += count
        calm, hostile = np.sum(list(self._counts.values()), 0) + 1
        self._usual = float(hostile / (calm + hostile))

    def evidence(self, words: list[str], word: str) -> float:
        """A log ratio. A known word's own uses are left out, to judge it like a new one."""
        total = 0.0
        for slot in _slots(words, words.index(word)):
            counts = list(self._counts.get(slot, (0, 0)))
            counts[self._rude.get(word, False)] -= self._own[slot, word]
            share = (counts[1] + 20 * self._usual) / (sum(counts) + 20)
            total += math.log(share / self._usual) / abs(slot[0])
        return total


def judge_new_words(
    corpus: Corpus, rated: Floats, common: dict[str, Usage], starter: Model
) -> dict[str, float]:
    """For each new word of `common` that enough people used, the belief that it is hostile."""
    read, texts = starter.tokenizer, [*corpus.texts, *(each.text for each in generate(4000, 0))]
    sentences = [list(map(token_of, read.words(text))) for text in texts]
    known = sorted({w for words in sentences for w in words if read.rank(w) is not None})
    rude = dict(
        zip(known, (starter.skim(known).cues[:, Cue.HOSTILITY] > RUDE_WORD).tolist(), strict=True)
    )
    neighbours = _Neighbours(sentences, rude)

    lengths = np.array([len(conversation.texts) for conversation in corpus.conversations])
    session = np.repeat(np.arange(len(lengths)), lengths)
    others = np.add.reduceat(rated, offsets(lengths))[session] - rated
    company = np.sqrt(others / np.maximum(lengths - 1, 1)[session])
    company = (company - company.mean()) / (company.std() + 1e-6)
    authors = [name for each in corpus.conversations for name in each.thread.authors]

    signs: dict[str, list[float]] = {}
    for word, used in common.items():
        voters = (at for at in used.comments if word in rude or rated[at] < HOSTILE_COMMENT)
        votes = list(
            {authors[at]: at for at in {session[at]: at for at in voters}.values()}.values()
        )
        if len(votes := votes[:200]) >= LEAST_VOTES and word.isalpha():
            beside = sum(neighbours.evidence(sentences[at], word) for at in votes)
            signs[word] = [beside / (len(votes) + 3), company[votes].sum() / (len(votes) + 8)]
    taught, new = ([word for word in signs if (word in rude) == side] for side in (True, False))
    labels = [rude[word] for word in taught]
    if not new or not 5 <= sum(labels) <= len(labels) - 5:
        return {}
    judge = LogisticRegression(C=10).fit([signs[word] for word in taught], labels)
    usual = sum(labels) / len(labels)
    odds = np.exp(judge.decision_function([signs[word] for word in new]))
    return dict(zip(new, _beliefs(odds * (1 - usual) / usual, usual).tolist(), strict=True))


def updated(slang: Sequence[Phrase], beliefs: dict[str, float]) -> list[Phrase]:
    """The slang of earlier fits, with this fit's."""
    hostility = {phrase.words[0]: phrase.hostility for phrase in slang}
    for word, belief in beliefs.items():
        mark = fingerprint(word)
        if belief >= LEAST_BELIEF:
            hostility[mark] = max(hostility.get(mark, 0), round(belief * MOST_HOSTILITY, 3))
        elif belief < FORGOTTEN_BELOW:
            hostility.pop(mark, None)
    return [Phrase((mark,), value) for mark, value in hostility.items()]


def slang_of(model: Model, starter: Model) -> Sequence[Phrase]:
    """A model of format 1 lists none, so its own words that it finds hostile are taken."""
    if model.config.with_reader or not model.config.reads_hostility:
        return model.facts.slang
    if not (rows := np.flatnonzero(~np.isin(model.fingerprints, starter.fingerprints))).size:
        return ()
    with torch.inference_mode():
        cues = model.network.read(Tokens(rows, np.ones_like(rows), rows[:0])).cues.sigmoid()
    rated = zip(model.fingerprints[rows].tolist(), cues[:, Cue.HOSTILITY].tolist(), strict=True)
    return [
        Phrase((mark,), round(min(hostility, MOST_HOSTILITY), 3))
        for mark, hostility in rated
        if hostility >= HOSTILE_COMMENT
    ]


def _beliefs(ratios: np.ndarray, usual: float) -> np.ndarray:
    """Each new word's chance of being rude, from its likelihood ratio.

    The share of new words that are rude is estimated along with them, by expectation-maximisation:
    it is high in a wave of slang, and low where the new words are a game's names.
    """
    share = usual
    for _ in range(50):
        beliefs: np.ndarray = share * ratios / (share * ratios + 1 - share)
        share = (beliefs.sum() + PRIOR_WORDS * usual) / (len(ratios) + PRIOR_WORDS)
    return beliefs
