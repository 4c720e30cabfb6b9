"""Split text into tokens, so that Chinese, emoji and unseen words all get a representation.

A known word has its own row in the embedding table. An unknown one is the mean of its hashed
character n-grams. The vocabulary holds 32-bit fingerprints and no strings.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import iadd
from typing import TypeVar
from zlib import crc32

import numpy as np

from ucd_core.arrays import Ints, offsets, spans
from ucd_core.text.identities import IDENTITY, IDENTITY_WORDS
from ucd_core.text.spelling import LONGEST_WORD, Rank, close_up, plain, respell

EMPTY, HANDLE, LINK, NUMBER = "<empty>", "<handle>", "<link>", "<number>"
SPECIAL = (EMPTY, HANDLE, LINK, NUMBER, IDENTITY)
GRAMS = 12
CACHED_CHUNKS = 200_000

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # scripts written without spaces
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0dff])"
_WORD = re.compile(rf"\$?{_LETTER}+(?:[*@$!|]{{1,4}}{_LETTER}+)*(?:\*{{2,}}|\$+)?|(\S)\1*")
_PART = re.compile(rf"{_LETTER}+|(\S)\1*")
_HANDLE = re.compile(r"@\w[\w.\-]*")
_LINK = re.compile(r"(?:https?://|www\.)[!-~]*")

Value = TypeVar("Value")


def fingerprint(word: str) -> int:
    return crc32(word.encode())


@dataclass(slots=True)
class Tokens:
    """The tokens of many texts, end to end."""

    ids: Ints  # [tokens]: a table row, or -1 - n for the unknown word in row n of `grams`
    lengths: Ints  # [texts], each at least 1
    grams: Ints  # [unknown words, GRAMS]

    def select(self, texts: Ints) -> "Tokens":
        lengths = self.lengths[texts]
        return Tokens(self.ids[spans(offsets(self.lengths)[texts], lengths)], lengths, self.grams)


class Splitter:
    """Finds the words of a text, given the words that are known."""

    def __init__(self, rank: Rank) -> None:
        self.rank = rank

    def words(self, text: str) -> list[str]:
        """The words of a text as the network reads them, with disguises undone."""
        return [word for chunk in self._split(text) for word in self._words(chunk)] or [EMPTY]

    def _split(self, text: str) -> list[str]:
        return close_up(plain(text), self.rank).split()

    def _words(self, chunk: str) -> list[str]:
        if chunk.isascii() and chunk.isalpha():
            return self._read(chunk)
        if chunk.isascii() and chunk[-1] in ".,?" and chunk[:-1].isalpha() and chunk != "www.":
            return [*self._read(chunk[:-1]), chunk[-1]]
        if special := _LINK.match(chunk) or _HANDLE.match(chunk):
            return [HANDLE if chunk[0] == "@" else LINK, *self._pieces(chunk[special.end() :])]
        return self._pieces(chunk)

    def _pieces(self, chunk: str) -> list[str]:
        words: list[str] = []
        for match in _WORD.finditer(chunk.replace("'", "")):
            words += [match[1]] if match[1] else self._read(match[0])
        return words

    def _read(self, word: str) -> list[str]:
        if word.isdigit():
            return [NUMBER]
        if word in IDENTITY_WORDS or self.rank(word) is not None:
            return [word]
        if known := respell(word, self.rank):
            return [known]
        if word.isalnum() or "*" in word:
            return [word[:LONGEST_WORD]]
        return [part[1] or part[0][:LONGEST_WORD] for part in _PART.finditer(word)]


class _Memo(dict[str, Value]):
    """Works out what it lacks, and keeps that if the key is no longer than a word."""

    def __init__(self, work: Callable[[str], Value]) -> None:
        self._work = work

    def __missing__(self, key: str) -> Value:
        value = self._work(key)
        if len(key) <= LONGEST_WORD:
            self[key] = value
        return value


class Tokenizer(Splitter):
    """Caches each whitespace-separated chunk, so a word is analysed once."""

    def __init__(self, fingerprints: Iterable[int], gram_buckets: int) -> None:
        rows = {mark: row for row, mark in enumerate(fingerprints)}
        super().__init__(lambda word: rows.get(crc32(word.encode())))
        self._gram_buckets = gram_buckets
        self._chunks, self._ids = _Memo(self._ids_of), _Memo(self._id_of)
        self.forget()

    def forget(self) -> None:
        """Drop every cached piece of text."""
        self._chunks.clear()
        self._ids.clear()
        self._grams, self._unknown = np.zeros((1024, GRAMS), np.int64), 0

    def __call__(self, texts: Sequence[str]) -> Tokens:
        if max(len(self._chunks), self._unknown) > CACHED_CHUNKS:
            self.forget()
        ids: list[int] = []
        ends, ids_of = [0], self._chunks.__getitem__
        for text in texts:
            reduce(iadd, map(ids_of, self._split(text)), ids)
            if len(ids) == ends[-1]:
                ids.append(self._ids[EMPTY])
            ends.append(len(ids))
        return Tokens(np.fromiter(ids, np.int64, len(ids)), np.diff(ends), self._grams)

    def _ids_of(self, chunk: str) -> tuple[int, ...]:
        return tuple(map(self._ids.__getitem__, self._words(chunk)))

    def _id_of(self, word: str) -> int:
        if (row := self.rank(word := token_of(word))) is not None:
            return row
        if self._unknown == len(self._grams):
            self._grams = np.concatenate([self._grams, np.zeros_like(self._grams)])
        self._grams[self._unknown] = gram_ids(word, self._gram_buckets)
        self._unknown += 1
        return -self._unknown


def token_of(word: str) -> str:
    """The vocabulary entry that stands for a word."""
    return IDENTITY if word in IDENTITY_WORDS else word


def gram_ids(word: str, buckets: int) -> list[int]:
    """`GRAMS` hashed 3- and 4-grams, spread evenly over the word."""
    data = f"<{word}>".encode()
    return [crc32(data[gram]) % buckets for gram in _grams_in(len(data))]


@cache
def _grams_in(length: int) -> list[slice]:
    grams = [slice(at, at + size) for size in (3, 4) for at in range(length - size + 1)]
    return [grams[slot * len(grams) // GRAMS] for slot in range(GRAMS)]
