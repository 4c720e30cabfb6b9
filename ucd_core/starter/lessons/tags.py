"""A lesson, and what each one-letter tag says of a comment. README.md defines the tags."""

from typing import NamedTuple

import numpy as np

from ucd_core.arrays import Floats
from ucd_core.cues import CATEGORIES, Cue
from ucd_core.nn.reader import ABUSIVE, OFFENSIVE, OUTPUTS
from ucd_core.text.persons import SECOND_PERSON, THIRD_PERSON

ATTACKS = dict(zip("tsxphei", CATEGORIES, strict=True))
_GRAVE = {"t": 1.0, "s": 1.0, "p": 1.0, "x": 0.4}
_LEVELS = {
    "g": (1, 1, 0),
    "f": (1, 1, 0),
    "r": (0.85, 0.03, 0),
    "b": (0.5, 0.1, 0.1),
    "m": (0.3, 0.2, 0.2),
    "d": (0.15, 0.03, 0.03),
    "o": (0.05, 0.02, 0.02),
    "-": (0, 0, 0),
} | dict.fromkeys(ATTACKS, (1, 1, 1))
"""Offensive, abusive and aimed."""
TAGS = frozenset(_LEVELS)


class Lesson(NamedTuple):
    """A text, and a target for each of the reader's outputs. NaN marks one that is not known."""

    text: str
    targets: Floats
    language: str
    raters: str = ""  # a corpus whose own idea of abuse these targets follow


def tagged(tag: str) -> Floats:
    targets = np.zeros(OUTPUTS, np.float32)
    targets[[OFFENSIVE, ABUSIVE, Cue.AIMED]] = _LEVELS[tag]
    targets[[Cue.DEFENDS, Cue.OBJECTS, Cue.PLAYFUL]] = tag == "d", tag == "o", tag == "b"
    targets[Cue.GRAVE], targets[Cue.ADDRESSED] = _GRAVE.get(tag, 0), np.nan
    if category := (ATTACKS | {"g": Cue.IDENTITY, "f": Cue.INSULT}).get(tag):
        targets[category] = 1
    return targets


def rated(offensive: float, abusive: float, aimed: float = np.nan) -> Floats:
    """From a rating alone. A harmless comment is of no category, and is aimed at nobody."""
    harmless = offensive < 0.1
    targets = tagged("-") if harmless else np.full(OUTPUTS, np.nan, np.float32)
    targets[[OFFENSIVE, ABUSIVE, Cue.AIMED]] = offensive, abusive, 0 if harmless else aimed
    targets[Cue.PLAYFUL] = np.nan
    return targets


def with_addressee(lesson: Lesson) -> Lesson:
    """English pronouns show whom a comment speaks to. Other languages learn it from English."""
    if lesson.language != "en" or not np.isnan(lesson.targets[Cue.ADDRESSED]):
        return lesson
    targets = lesson.targets.copy()
    if SECOND_PERSON.search(lesson.text):
        targets[Cue.ADDRESSED] = 1
    else:
        bare = targets[Cue.AIMED] > 0.5 and not THIRD_PERSON.search(lesson.text)
        targets[Cue.ADDRESSED] = 0.7 * bare
    return lesson._replace(targets=targets)
