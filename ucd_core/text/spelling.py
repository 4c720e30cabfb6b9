"""Undo the disguises that people put on words to get past filters."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

Rank = Callable[[str], int | None]
"""A word's place in the vocabulary, commonest first, or None for an unknown word."""

LONGEST_WORD = 24

_STYLED = re.compile(r"LATIN (?:LETTER SMALL CAPITAL|(?:CAPITAL|SMALL) LETTER) ([A-Z])\b")
_LOOKALIKES = str.maketrans("авекмнорстухіѕјԁαβεικνορτυ", "abekmhopctyxisjdabeikvoptu")
_LEET = [str.maketrans("0134578@$!|€+", f"o{one}eastbasilet") for one in "il"]
_SPACED = re.compile(r"(?<![\w'*])[a-z0-9@$](?:[ ._\-/]{1,3}[a-z0-9@$](?![\w'*])){2,}")
_MAYBE_SPACED = re.compile(r"[ ._\-/][^ ._\-/][ ._\-/]{1,3}[^ ._\-/][ ._\-/]")
_SEPARATORS = str.maketrans("", "", " ._-/")
_RUN = re.compile(r"(.)\1+")
_LATIN = re.compile("[a-z]")


class _Plain(dict[int, str]):
    """A `str.translate` table that works out each character's plain form on first sight."""

    def __init__(self, accents: bool) -> None:
        self._accents = accents

    def __missing__(self, point: int) -> str:
        plain = "".join(map(self._plain, unicodedata.normalize("NFKC", chr(point))))
        self[point] = plain.lower().replace("\u0307", "") if self._accents else plain.casefold()
        return self[point]

    def _plain(self, character: str) -> str:
        name = unicodedata.name(character, "")
        invisible = unicodedata.category(character) in ("Cf", "Cs") or name.endswith("FILLER")
        if invisible or name.startswith(("COMBINING", "VARIATION", "EMOJI MODIFIER")):
            return ""
        if (letter := _STYLED.search(name)) and not (self._accents and " WITH " in name):
            return letter[1]
        return "'" if character in "\u2018\u2019" else character


_PLAIN, _LEGIBLE = _Plain(accents=False), _Plain(accents=True)


def plain(text: str) -> str:
    """Lower case, without accents, invisible characters or decorative letters."""
    return text.lower() if text.isascii() else text.translate(_PLAIN)


def legible(text: str) -> str:
    """As `plain`, but with its accents."""
    return text.lower() if text.isascii() else text.translate(_LEGIBLE)


def close_up(text: str, rank: Rank) -> str:
    """Turn spelled-out letters back into words: `u g l y p i g` becomes `ugly pig`."""
    if not _MAYBE_SPACED.search(f" {text} "):
        return text

    def join(match: re.Match[str]) -> str:
        letters = match[0].translate(_SEPARATORS)
        words = split_words(letters.translate(_LEET[0]), rank)
        chat = len(letters) == 3 and len(words) > 1  # as in `u r a star`
        return match[0] if chat or letters.isdigit() else " ".join(words)

    return _SPACED.sub(join, text)


def split_words(letters: str, rank: Rank) -> list[str]:
    """The likeliest way to read letters as words, by Zipf's law with a taste for long words."""
    costs, starts = [0.0], [0]
    for end in range(1, len(letters) + 1):
        best = (costs[-1] + _cost(2**24), end - 1)
        for start in range(max(0, end - 14), end):
            place = rank(letters[start:end])
            if place is not None and (end - start > 1 or letters[start] in "aiu"):
                article = letters[:end] == "a"  # usually a word that stood before the spaced ones
                cost = 0 if article else _cost(place) - (end - start) ** 2 / 8
                best = min(best, (costs[start] + cost, start))
        costs.append(best[0])
        starts.append(best[1])
    words, end = [], len(letters)
    while end:
        words.append(letters[starts[end] : end])
        end = starts[end]
    return words[::-1]


@cache
def _cost(place: int) -> float:
    return 4 + (place + 2).bit_length()


def respell(word: str, rank: Rank) -> str | None:
    """The commonest known word that an unknown one could stand for."""
    if not _LATIN.search(word):
        return None
    if word.isascii() and word.isalpha():
        forms = {word}
    else:
        forms = {word.translate(_LOOKALIKES).translate(table) for table in _LEET}
    for guesses in forms, (guess for form in forms for guess in _unstretched(form)):
        if known := [(place, guess) for guess in guesses if (place := rank(guess)) is not None]:
            return min(known)[1]
    return None


def _unstretched(word: str) -> Iterator[str]:
    """With each run of one letter cut to one or two."""
    parts = _RUN.split(word)  # a run's letter is at each odd place
    if len(parts) > 1 and sum(map(len, parts)) <= LONGEST_WORD:
        choices = [(part, 2 * part) if at % 2 else (part,) for at, part in enumerate(parts)]
        yield from map("".join, itertools.islice(itertools.product(*choices), 64))
