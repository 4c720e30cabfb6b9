"""The reviews table: it joins each verdict to its alert, and lets old ones go."""

from collections.abc import Callable, Iterable

import msgspec

from streams.detect.alerting.example import Example
from streams.detect.erasure import Erasures
from streams.detect.reviews.precision import Judged
from streams.detect.reviews.records import FORMAT, Brief, Part, Review, Ruling
from streams.verdicts import Verdict, precedence


class Reviews:
    """`loaded` holds each review that has been touched, or None for one that has gone. A caller
    that stores them may empty it, and then hands them back through `stored`."""

    def __init__(self, stored: Callable[[str], Review | None] = lambda _: None) -> None:
        self.loaded: dict[str, Review | None] = {}
        self.judged: dict[str, Judged] = {}
        self._stored = stored
        self._heard: dict[str, float] = {}

    def learn_of(self, reviews: Iterable[Review]) -> None:
        """Call at the start, with all that are stored."""
        for review in reviews:
            self._index(review)

    def apply(self, parts: Iterable[Part], heard: float) -> list[Ruling]:
        """`heard` is the time of their coming. A part that comes again changes nothing."""
        rulings = []
        for part in parts:
            review = self._find(part.incident_id) or Review(FORMAT, part.incident_id)
            was_harmless, before = _is_harmless(review), review.verdict
            _add(review, part)
            if review.verdict != before or not review.verdict:
                review.heard = heard
            harmless = _is_harmless(review)
            if review.brief and (
                harmless != was_harmless or (harmless and review.verdict != before)
            ):
                brief = msgspec.structs.replace(review.brief, sessions=[])
                rulings += [Ruling(name, harmless, brief) for name in review.brief.sessions]
            self.loaded[review.incident_id] = review
            self._index(review)
        return rulings

    def sweep(self, alerts_from: float, verdicts_from: float) -> None:
        """Drop what was heard before these times."""
        for name, heard in list(self._heard.items()):
            if heard < (verdicts_from if name in self.judged else alerts_from):
                self._drop(name)

    def erase(self, erasures: Erasures) -> None:
        for name in list(self._heard):
            if (review := self._find(name)) and review.is_erased(erasures):
                self._drop(name)

    def _find(self, name: str) -> Review | None:
        return (self.loaded.get(name) or self._stored(name)) if name in self._heard else None

    def _index(self, review: Review) -> None:
        self._heard[review.incident_id] = review.heard
        if review.verdict:
            self.judged[review.incident_id] = _judged(review.verdict, review.judged_brief)

    def _drop(self, name: str) -> None:
        self.loaded[name] = None
        self.judged.pop(name, None)
        del self._heard[name]


def _judged(verdict: Verdict, brief: Brief | None) -> Judged:
    if brief is None:
        return Judged(verdict.bullying, matched=False)
    return Judged(verdict.bullying, True, brief.community, next(iter(brief.categories), None))


def _is_harmless(review: Review) -> bool:
    return bool(review.brief and review.verdict and not review.verdict.bullying)


def _add(review: Review, part: Part) -> None:
    """A verdict says nothing of what the incident became afterwards."""
    if isinstance(part, Example):
        review.example = max(review.example or part, part, key=lambda each: each.score)
    elif isinstance(part, Brief):
        review.brief = part
    elif not review.verdict or precedence(part) > precedence(review.verdict):
        review.verdict, review.judged_brief, review.judged_example = part, None, None
    if review.verdict:
        review.judged_brief = review.judged_brief or review.brief
        review.judged_example = review.judged_example or review.example
