"""What the reader cannot know of one platform: its slang, and its operator's phrases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from ucd_core.text.tokens import fingerprint, token_of

KIND_BELOW = 0.1


class Phrase(msgspec.Struct, frozen=True, array_like=True):
    """One word or several, as fingerprints."""

    words: tuple[int, ...]
    hostility: float

    @classmethod
    def of(cls, words: list[str], hostility: float) -> "Phrase":
        return cls(_fingerprints(words), round(hostility, 3))


def _fingerprints(words: list[str]) -> tuple[int, ...]:
    return tuple(fingerprint(token_of(word)) for word in words)


class Glossary:
    """A hostile phrase sets a floor under a comment's hostility. A kind one is not read."""

    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self.by_first_word: dict[int, list[Phrase]] = defaultdict(list)
        for phrase in phrases:
            self.by_first_word[phrase.words[0]].append(phrase)

    def look_up(self, words: list[str]) -> tuple[list[str], float]:
        """The words outside any kind phrase, and the floor that they set."""
        kind = {
            at
            for start, phrase in self._found(words)
            if phrase.hostility < KIND_BELOW
            for at in range(start, start + len(phrase.words))
        }
        rest = [word for at, word in enumerate(words) if at not in kind]
        return rest, max((phrase.hostility for _, phrase in self._found(rest)), default=0)

    def _found(self, words: list[str]) -> Iterator[tuple[int, Phrase]]:
        marks = _fingerprints(words)
        for start, mark in enumerate(marks):
            for phrase in self.by_first_word.get(mark, ()):
                if marks[start : start + len(phrase.words)] == phrase.words:
                    yield start, phrase
