"""The reader's last lessons: harmless sentences of the grammars that it takes for attacks.

A second pass on ordinary lessons made it worse on real text. So the rest of this one is what the
reader already says, which holds it in place.
"""

import random
from collections.abc import Sequence

import numpy as np

from ucd_core.cues import Cue
from ucd_core.reader import Reader
from ucd_core.seeds import generate, is_held_out
from ucd_core.starter.lessons.mix import seed_lessons
from ucd_core.starter.lessons.tags import Lesson

SEARCHED, MISTAKEN, TIMES = 50_000, 0.35, 3
ANCHORS, ATTACKS = 8000, 3000
"""Lessons of every kind, and attacks that are shaped like the mistakes."""


def corrections(reader: Reader, lessons: Sequence[Lesson]) -> list[Lesson]:
    rng = random.Random(0)
    seeds = [each for each in generate(SEARCHED, 99) if not is_held_out(each.text)]
    calm = list({each.text: each for each in seeds if each.hostility < 0.1}.values())
    alarm = reader([each.text for each in calm])[:, [Cue.GRAVE, Cue.AIMED]].max(1)
    wrong = list(seed_lessons([calm[at] for at in np.flatnonzero(alarm > MISTAKEN)]))
    attacks = [each.text for each in seeds if each.hostility > 0.9 or each.defends]
    grave = [each.text for each in lessons if each.targets[Cue.GRAVE] == 1]
    anchors = [each.text for each in rng.sample(lessons, ANCHORS)]
    anchors += rng.sample(attacks, ATTACKS) + rng.sample(grave, ATTACKS // 3)
    said = reader.logits(anchors).sigmoid().numpy()
    return wrong * TIMES + [Lesson(*pair, "") for pair in zip(anchors, said, strict=True)]
