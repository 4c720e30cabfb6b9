"""What a community's own words and exempt accounts do to the reading of a comment."""

from typing import NamedTuple

from streams.settings import Community
from ucd_core.text.markup import own_words
from ucd_core.text.spelling import Rank
from ucd_core.text.wordlist import WordList

ALWAYS_WEIGHT = 0.95
MOST_FIRED = 3

Fired = tuple[str, str]
"""A rule's name in the settings, and its word or phrase."""


class Ruled(NamedTuple):
    """What to read in the place of a comment, and why."""

    text: str
    fired: tuple[Fired, ...] = ()


def always_in(fired: tuple[Fired, ...]) -> list[str]:
    return [phrase for rule, phrase in fired if rule == "always"]


class WordRules:
    """A phrase that never counts is taken out first, so it can excuse a word that always does."""

    def __init__(self, community: Community) -> None:
        self._always, self._never = WordList(community.always), WordList(community.never)

    def apply(self, text: str, rank: Rank) -> Ruled:
        own = own_words(text)
        if never := self._never.found_in(own, rank):
            text = own = self._never.without(own, rank)
        fired = [("always", phrase) for phrase in self._always.found_in(own, rank)]
        return Ruled(text, (*fired, *(("never", phrase) for phrase in never))[:MOST_FIRED])


class _Exempt(WordRules):
    def apply(self, text: str, rank: Rank) -> Ruled:
        return Ruled("", (("exempt", ""),))


_EXEMPT = _Exempt(Community())


class HouseRules:
    """One community's rules, ready to apply."""

    def __init__(self, community: Community) -> None:
        self.categories = frozenset(community.categories)
        self._exempt = frozenset(community.exempt)
        self._words = WordRules(community) if community.always or community.never else None

    def for_author(self, user: str) -> WordRules | None:
        return _EXEMPT if user in self._exempt else self._words
