"""The small network's vocabulary, and what toxic-bert knows about each English word."""

import re
from dataclasses import dataclass
from functools import cached_property

import wordfreq

from ucd_core.seeds import generate
from ucd_core.starter.toxicity import Toxicity
from ucd_core.text.identities import IDENTITY_WORDS
from ucd_core.text.spelling import plain
from ucd_core.text.tokens import SPECIAL, Tokenizer, fingerprint, token_of

WORDS = {"en": 56_000, "es": 6000, "fr": 6000, "pt": 6000, "de": 6000}
CHINESE_WORDS = 8000
FRAMED_WORDS, SUSPECT = 6000, 0.018
FRAMES = ("you are a {}", "you {}", "ur so {}", "you are {}", "youre such a {}", "u r a {}")


@dataclass
class Lexicon:
    """The ratings are `toxic` and `insult`."""

    words: list[str]  # commonest first
    alone: dict[str, list[float]]  # each English word by itself
    framed: dict[str, list[float]]  # inside the first of `FRAMES`, for common or suspect words

    @cached_property
    def fingerprints(self) -> list[int]:
        return list(map(fingerprint, self.words))

    @cached_property
    def rude(self) -> set[str]:
        return {word for word, (toxic, _) in self.alone.items() if toxic > 0.65}


def _frequencies(language: str, count: int) -> dict[str, float]:
    found: dict[str, float] = {}
    listed = wordfreq.get_frequency_dict(language)
    for entry in wordfreq.top_n_list(language, count):
        word = plain(entry).replace("'", "")
        if re.fullmatch("[a-z]+", word) and not re.search(r"(.)\1\1", word):
            found.setdefault(word, listed[entry])
    return found


def gather(toxicity: Toxicity) -> Lexicon:
    frequency: dict[str, float] = {}
    for language, count in WORDS.items():
        for word, share in _frequencies(language, count).items():
            frequency[word] = max(frequency.get(word, 0), share if language == "en" else share / 10)
    split = Tokenizer([], 1).words
    extra = [token_of(word) for seed in generate(100_000, 0) for word in split(seed.text)]
    extra += [c for c in "".join(wordfreq.top_n_list("zh", CHINESE_WORDS)) if not c.isascii()]
    extra += [*map(chr, range(0x1F440, 0x1F650)), *'!?.,:;()[]-/*#&%+=<>^_~"']
    unique: dict[int, str] = {}
    for word in [*SPECIAL, *sorted(frequency, key=lambda word: -frequency[word]), *extra]:
        if word not in IDENTITY_WORDS:
            unique.setdefault(fingerprint(word), word)

    english = [word for word in _frequencies("en", WORDS["en"]) if word not in IDENTITY_WORDS]
    alone = dict(zip(english, toxicity(english).tolist(), strict=True))
    chosen = [w for at, w in enumerate(english) if at < FRAMED_WORDS or alone[w][0] > SUSPECT]
    framed = toxicity([FRAMES[0].format(word) for word in chosen]).tolist()
    return Lexicon(list(unique.values()), alone, dict(zip(chosen, framed, strict=True)))
