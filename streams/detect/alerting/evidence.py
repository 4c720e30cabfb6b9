"""The comments that show an attack, and what kind of attack they are."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from streams.alerts import Evidence
from streams.detect.incidents.case import Case
from streams.detect.scoring.batches import WORDS, Steps, weightiest_words
from streams.detect.scoring.house_rules import HouseRules, Ruled, always_in
from streams.detect.sessions.remarks import HOSTILE, SLIGHT
from streams.detect.sessions.window import Entry
from ucd_core.cues import CATEGORIES, Cue
from ucd_core.nn.pooling import GRAVE
from ucd_core.text.disguises import rejoined
from ucd_core.text.spelling import Rank

EVIDENCE = 5
_NAMES = [category.name.lower() for category in CATEGORIES]
_GRAVE = CATEGORIES[: CATEGORIES.index(Cue.IDENTITY)]


class Quoted(NamedTuple):
    """A piece of evidence, with the text that was read and the rules that it was read by."""

    item: Evidence
    text: str
    rules: HouseRules


def as_read(window: list[Entry], entry: Entry, rank: Rank) -> str:
    """The text that an entry's cues come from: its own, or that of the fragments which it ends."""
    if entry.parts == 1 or entry.retracted:
        return shown(entry)
    end = window.index(entry) + 1
    parts = [e.text for e in window[max(end - entry.parts, 0) : end] if e.user_id == entry.user_id]
    return rejoined(parts, rank)


def shown(entry: Entry) -> str:
    """What replaced an insult is no evidence of it."""
    return "" if entry.retracted else entry.text


def categories_of(entry: Entry) -> list[str]:
    """Worst first. A hostile comment has at least its likeliest, which is grave if it is."""
    if entry.weight < SLIGHT or not entry.cue(Cue.INSULT):  # a model without the reader gives none
        return []
    likeliest = max(_GRAVE if entry.grave >= GRAVE else CATEGORIES, key=entry.cue)
    found = (each for each in CATEGORIES if each == likeliest or entry.cue(each) >= HOSTILE)
    return [each.name.lower() for each in found]


def worst_first(categories: Iterable[str]) -> list[str]:
    return sorted(set(categories), key=_NAMES.index)


def is_wanted(entry: Entry, rules: HouseRules) -> bool:
    """Whether its community cares about what it is. Without the reader that cannot be told."""
    if len(rules.categories) == len(_NAMES) or not entry.cue(Cue.INSULT):
        return True
    return bool(always_in(entry.fired)) or not rules.categories.isdisjoint(categories_of(entry))


def laid_over(post: dict[str, str] | None, comment: dict[str, str] | None) -> dict[str, str] | None:
    """The `meta` of an alert."""
    return (post or {}) | (comment or {}) or None


def evidence_in(
    case: Case, weights: Sequence[float], rules: HouseRules
) -> list[tuple[Entry, float]]:
    """The aggressors' heaviest comments, grave ones first. Where it names nobody, anybody's."""
    ranked = sorted(
        zip(case.view, weights, strict=True),
        key=lambda pair: (pair[0].grave < GRAVE, -round(pair[1], 2)),
    )
    theirs = [p for p in ranked if p[0].id_hash in case.attacks and p[0].user_id in case.aggressors]
    if theirs and theirs[0][0].grave < GRAVE <= ranked[0][0].grave:
        theirs.insert(0, ranked[0])  # an answer, but the cause of the alert
    found = theirs or [pair for pair in ranked if pair[1] >= ranked[0][1] / 2]
    return sorted(found, key=lambda pair: not is_wanted(pair[0], rules))[:EVIDENCE]


def shows_what_is_wanted(case: Case, weights: Sequence[float], rules: HouseRules) -> bool:
    if len(rules.categories) == len(_NAMES):
        return True
    return any(is_wanted(entry, rules) for entry, _ in evidence_in(case, weights, rules))


def add_words(quoted: Sequence[Quoted], rank: Rank) -> Steps[None]:
    ruled = []
    for item, text, rules in quoted:
        own = rules.for_author(item.user_id)
        ruled.append(own.apply(text, rank) if own else Ruled(text))
    words = yield from weightiest_words([text for text, _ in ruled if text])
    for (item, *_), (text, fired) in zip(quoted, ruled, strict=True):
        item.words = list(dict.fromkeys([*always_in(fired), *words.get(text, ())]))[:WORDS]
