"""Finds listed words and phrases in a text, in any letter case and through the usual disguises."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from ucd_core.text.spelling import Rank
from ucd_core.text.tokens import UNSPACED, Splitter

_PIECE = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+\s*|\s+")


class _Literal(Splitter):
    """Takes the listed words for the commonest there are, and numbers as they are written."""

    def __init__(self, listed: Container[str], rank: Rank) -> None:
        super().__init__(lambda word: 0 if word in listed else rank(word))

    def _read(self, word: str) -> list[str]:
        return [word] if word.isdigit() else super()._read(word)


class WordList:
    """`rank` is the model's, so that a word which it knows is never taken for a disguise."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_word: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        self._words: set[str] = set()
        as_written = _Literal((), lambda word: 0)
        for phrase in phrases:
            words = as_written.words(phrase)
            self._by_first_word[words[0]].append((words, phrase))
            self._words.update(words)

    def found_in(self, text: str, rank: Rank) -> list[str]:
        words = _Literal(self._words, rank).words(text) if self._words else []
        return list(dict.fromkeys(phrase for _, phrase in self._spans(words)))

    def without(self, text: str, rank: Rank) -> str:
        """The rest of the text, as it was written."""
        split, pieces = _Literal(self._words, rank).words, _PIECE.findall(text)
        placed = [(at, word) for at, piece in enumerate(pieces) for word in split(piece)]
        gone = {at for span, _ in self._spans([word for _, word in placed]) for at in span}
        changed = {placed[at][0] for at in gone}
        for place in changed:
            pieces[place] = ""
        for at, (place, word) in enumerate(placed):
            if place in changed and at not in gone:
                pieces[place] += f"{word} "
        return "".join(pieces).strip()

    def _spans(self, words: list[str]) -> Iterator[tuple[range, str]]:
        for start, word in enumerate(words):
            for wanted, phrase in self._by_first_word.get(word, ()):
                if words[start : start + len(wanted)] == wanted:
                    yield range(start, start + len(wanted)), phrase
