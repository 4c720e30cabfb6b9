"""The starter's vocabulary, and what the teacher knows about each word."""

import re
from dataclasses import dataclass

import numpy as np
import torch
import wordfreq

from ucd_core.arrays import Floats
from ucd_core.cache import cached
from ucd_core.seeds import Example
from ucd_core.teacher import Teacher
from ucd_core.teacher.pretrained import Encoder
from ucd_core.text.identities import IDENTITY_WORDS
from ucd_core.text.spelling import plain
from ucd_core.text.tokens import SPECIAL, Tokenizer, fingerprint, token_of

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORDS = {"en": 56_000, "es": 6000, "fr": 6000, "pt": 6000, "de": 6000}
CHINESE_WORDS = 8000
FRAMED_WORDS = 14_000
FRAME = "you are a {}"


@dataclass
class Lexicon:
    """The starter's words, and what the teacher makes of the English ones."""

    words: list[str]  # commonest first
    english: list[str]
    alone: Floats  # [english, 2]: toxicity logits of the word by itself
    framed: dict[str, Floats]  # the same inside FRAME, for common or suspect words


def _frequencies(language: str, count: int) -> dict[str, float]:
    found: dict[str, float] = {}
    listed = wordfreq.get_frequency_dict(language)
    for entry in wordfreq.top_n_list(language, count):
        word = plain(entry).replace("'", "")
        if re.fullmatch("[a-z]+", word) and not re.search(r"(.)\1\1", word):
            found.setdefault(word, listed[entry])
    return found


def gather(teacher: Teacher, seeds: list[Example]) -> Lexicon:
    english = _frequencies("en", WORDS["en"])
    frequency: dict[str, float] = {}
    for language, count in WORDS.items():
        for word, share in _frequencies(language, count).items():
            frequency[word] = max(frequency.get(word, 0), share if language == "en" else share / 10)
    reader = Tokenizer([], 1)
    extra = [token_of(word) for seed in seeds for word in reader.words(seed.text)]
    extra += [c for c in "".join(wordfreq.top_n_list("zh", CHINESE_WORDS)) if not c.isascii()]
    extra += [*map(chr, range(0x1F440, 0x1F650)), *'!?.,:;()[]-/*#&%+=<>^_~"']
    ordered = [*SPECIAL, *sorted(frequency, key=lambda word: -frequency[word]), *extra]
    unique: dict[int, str] = {}
    for word in ordered:
        if word not in IDENTITY_WORDS:
            unique.setdefault(fingerprint(word), word)

    judged = [word for word in english if word not in IDENTITY_WORDS]
    alone = teacher.toxicity(judged)
    chosen = [w for at, w in enumerate(judged) if at < FRAMED_WORDS or alone[at, 0] > -4]
    framed = teacher.toxicity([FRAME.format(word) for word in chosen])
    return Lexicon(list(unique.values()), judged, alone, dict(zip(chosen, framed, strict=True)))


def first_vectors(lexicon: Lexicon, teacher: Teacher, size: int) -> torch.Tensor:
    """Each word's starting embedding: its toxicity, then the main directions of its meaning."""
    known = dict(zip(lexicon.english, lexicon.alone, strict=True))
    calm = np.full(2, -7, np.float32)
    logits = [
        np.concatenate([known.get(word, calm), lexicon.framed.get(word, known.get(word, calm))])
        for word in lexicon.words
    ]
    encoder = Encoder(ENCODER, teacher.device, teacher.progress)
    meaning = torch.from_numpy(cached(teacher.cache, f"encoder {ENCODER}", lexicon.words, encoder))
    meaning -= meaning[:30_000].mean(0)
    directions = torch.linalg.svd(meaning[:30_000], full_matrices=False).Vh[: size - 4]
    reduced = meaning @ directions.T
    toxicity = (torch.from_numpy(np.stack(logits)) / 2).sigmoid() * 2
    return torch.cat([toxicity, reduced / reduced.std() / 2], 1)
