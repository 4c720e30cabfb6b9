"""Text for the reader: without its disguises, but with the accents that other languages need."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from ucd_core.text.identities import IDENTITY_WORDS
from ucd_core.text.spelling import (
    LONGEST_WORD,
    Rank,
    close_up,
    legible,
    plain,
    respell,
    split_words,
)

COMMON = 20_000
"""A guess has to be among so many of the commonest words."""

_YOU = frozenset({"you", "your", "youre", "yourself"})
_ENGLISH = _YOU | {"ur", "u", "yu", "yoo", "what", "wat", "she", "this", "that", "the"}
_MEASURE = re.compile(r"\d+[a-z]{1,2}")
_WORD = re.compile(r"[\w$]++(?:[@$!|']{1,2}\w++)*+\$*")
_ALTERED = re.compile(r"[a-z][^a-z'\xe0-\u024f\u1e00-\u1eff]|[^a-z'\xe0-\u024f\u1e00-\u1eff][a-z]")
_STRETCHED = re.compile(r"(\D)\1\1+")
_SOUNDS = [
    pair.split(">")
    for pair in [
        "oo>u",
        "oo>o",
        "oo>ou",
        "z>s",
        "k>c",
        "k>ck",
        "ee>y",
        "ee>ea",
        "i>y",
        "u>o",
        "ph>f",
        "f>ph",
        "q>g",
        "v>u",
        "ur>er",
        "a>er",
    ]
]


def undisguised(text: str, rank: Rank) -> str:
    """Words that are backwards or spelled by ear are guessed at only in English sentences."""
    text = close_up(legible(unicodedata.normalize("NFC", text)), rank)
    words = _WORD.findall(text)
    unknown = {word for word in words if rank(word.replace("'", "")) is None} - IDENTITY_WORDS
    signs = _ENGLISH if text.isascii() else _YOU
    english = not signs.isdisjoint(words) and len(unknown) <= max(3, len(words) / 2)
    restored = {word: _restored(word, rank, english) for word in unknown}
    return _STRETCHED.sub(r"\1\1", _WORD.sub(lambda word: restored.get(word[0], word[0]), text))


def _restored(word: str, rank: Rank, english: bool) -> str:
    if len(word) > 2 * LONGEST_WORD or _MEASURE.fullmatch(word):
        return word
    if (_ALTERED.search(word) or _STRETCHED.search(word)) and (known := respell(word, rank)):
        return known
    if english and len(word) > 2:
        places = [(place, g) for g in _guesses(word) if (place := rank(g)) is not None]
        if places and min(places)[0] < COMMON:
            return min(places)[1]
    if "you" in word and word.isascii() and word.isalpha():
        parts = split_words(word, rank)
        if not _YOU.isdisjoint(parts) and _are_words(parts, rank):
            return " ".join(parts)
    return word


def _guesses(word: str) -> Iterator[str]:
    yield plain(word)
    if len(word) > 3:
        yield word[::-1]
    for once in _by_ear(word):
        yield once
        yield from _by_ear(once) if len(word) > 4 else ()


def _by_ear(word: str) -> Iterator[str]:
    for heard, spelled in _SOUNDS:
        if heard in word:
            yield spelled.join(word.rsplit(heard, 1))


def _are_words(parts: list[str], rank: Rank) -> bool:
    """The shorter a string, the likelier that it is in the vocabulary by chance."""
    places = [(rank(part), COMMON if len(part) > 3 else COMMON // 5) for part in parts]
    return all(place is not None and place < most for place, most in places)


def rejoined(messages: Sequence[str], rank: Rank) -> str:
    """Consecutive messages as one text, with any word that was cut in two made whole."""
    text = messages[0]
    for before, after in itertools.pairwise(messages):
        halves = [plain(half) for half in (*text.split()[-1:], *after.split()[:1])]
        whole = "".join(halves)
        broken = len(whole) > 4 or any(rank(half) is None for half in halves)
        text += ("" if broken and len(before) > 1 and rank(whole) is not None else " ") + after
    return text
