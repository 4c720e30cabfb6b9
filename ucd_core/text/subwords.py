"""The reader's tokens: XLM-R's SentencePiece vocabulary of 250,000 pieces, for 100 languages."""

import re
import unicodedata
from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor

START, END, UNKNOWN = 0, 2, 3
MOST_TOKENS = 128
PASSAGE = 240
"""A longer comment is read in passages of at most this many bytes, which end where sentences do."""

_SENTENCE = re.compile(r"[^.!?\n。！？؟।]*+[.!?\n。！？؟।]*+\s*+")
_WORD = re.compile(r"\S{1,60}+\s*+")


class Subwords:
    """An emoji that has no piece is spelled out by its name."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._pieces = SentencePieceProcessor(model_proto=model)

    def __call__(self, texts: Sequence[str]) -> list[list[int]]:
        return [[START, *self._ids(text)[: MOST_TOKENS - 2], END] for text in texts]

    def _ids(self, text: str) -> list[int]:
        ids: list[int] = self._pieces.encode(text)
        if 0 in ids:
            ids = self._pieces.encode("".join(map(self._named, text)))
        return [piece + 1 if piece else UNKNOWN for piece in ids]  # the encoder's rows are shifted

    def _named(self, character: str) -> str:
        if unicodedata.category(character) != "So" or self._pieces.piece_to_id(character):
            return character
        return f" {unicodedata.name(character, '').lower()} "


def passages(text: str) -> list[str]:
    if _size(text) <= PASSAGE:
        return [text]
    found = [""]
    for sentence in _SENTENCE.findall(text):
        for part in [sentence] if _size(sentence) <= PASSAGE else _WORD.findall(sentence):
            if found[-1] and _size(found[-1]) + _size(part) > PASSAGE:
                found.append("")
            found[-1] += part
    return found


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
