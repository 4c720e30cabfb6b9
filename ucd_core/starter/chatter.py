"""Endless harmless chatter. Without it, the network takes unfamiliar sentences for abuse."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

import wordfreq

from ucd_core.seeds import Example
from ucd_core.starter.lexicon import WORDS
from ucd_core.text.spelling import plain

HARMLESS = 0.005


def _words(language: str, rude: set[str], rng: random.Random) -> Iterator[str]:
    """Words of a language, with rare ones more often than in real text."""
    listed = wordfreq.get_frequency_dict(language)
    words = [
        w for w in wordfreq.top_n_list(language, WORDS.get(language, 8000)) if plain(w) not in rude
    ]
    weights = list(itertools.accumulate(listed[word] ** 0.8 for word in words))
    while True:
        yield from rng.choices(words, cum_weights=weights, k=4096)


def chatter(
    count: int, calm: Sequence[str], rude: set[str], ordinary: list[str], rng: random.Random
) -> list[Example]:
    """Walks through the word pairs of `calm` sentences, and jumbles of words in every language.

    `rude` holds the words to keep out. `ordinary` words are put in often, because the seeds show
    them mostly in attacks.
    """
    after: dict[str, list[str]] = defaultdict(list)
    for text in calm:
        for first, second in itertools.pairwise(["", *text.split(), ""]):
            if second.lower().strip(".,!?") not in rude:
                after[first].append(second)
    english = _words("en", rude, rng)
    others = [_words(language, rude, rng) for language in ("es", "fr", "pt", "de", "zh")]
    examples = []
    for _ in range(count):
        length, draw, word, words = round(2 ** rng.uniform(0.5, 5)), rng.random(), "", []
        if draw < 0.3:
            words = list(itertools.islice(rng.choice(others), min(length, 16)))
        elif draw < 0.45:
            words = list(itertools.islice(english, length))
        while len(words) < length and draw >= 0.45:
            word = rng.choice(after.get(word) or after[""])
            words.append(next(english) if rng.random() < 0.15 else word or rng.choice(".?!,"))
        if draw >= 0.3 and rng.random() < 0.4:
            words.insert(rng.randint(0, len(words)), rng.choice(ordinary))
        examples.append(Example(" ".join(words), HARMLESS, 0))
    return examples
