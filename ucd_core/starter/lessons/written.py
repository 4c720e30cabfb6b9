"""Lessons from the model-written and model-labelled comments, word lists and conversations."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import wordfreq

from ucd_core.nn.reader import OFFENSIVE
from ucd_core.starter.lessons.lines import HERE, read_lines, read_talks
from ucd_core.starter.lessons.tags import ATTACKS, Lesson, rated, tagged

JUMBLES = 120
"""For each language: strings of its words, which show that an unknown word need not be rude."""
FALSE_FRIENDS = 25
_UNSPACED = ("zh", "ja", "th")


def written_lessons() -> list[Lesson]:
    lessons = [Lesson(line.text, tagged(line.tag), language) for language, line in read_lines()]
    for talk in itertools.chain(*map(read_talks, sorted(HERE.glob("talks/*.txt")))):
        for tag, text, _, _ in talk.lines:
            targets = tagged(tag)
            if tag not in ATTACKS:  # these files have no tag for swearing
                targets[OFFENSIVE] = np.nan
            lessons.append(Lesson(text, targets, talk.language))
    return lessons


def harmless_texts(lessons: list[Lesson]) -> dict[str, list[str]]:
    """By language."""
    found = defaultdict(list)
    for lesson in lessons:
        if np.nansum(lesson.targets) == 0 and lesson.targets[OFFENSIVE] == 0:
            found[lesson.language].append(lesson.text)
    return found


def word_lessons(harmless: dict[str, list[str]], rng: random.Random) -> Iterator[Lesson]:
    """Each listed word alone and among harmless ones, and those harmless ones by themselves."""
    targets = {"i": rated(1, 0.9, 0.65), "r": rated(0.85, 0.2, 0.1), "-": tagged("-")}
    for path in sorted(HERE.glob("words/*.txt")):
        language = path.stem
        jumbled = jumbles(language, JUMBLES, rng)
        yield from (Lesson(text, targets["-"], language) for text in jumbled)
        for tag, words in _lists(language).items():
            for word in words:
                yield Lesson(word, targets[tag], language)
                for _ in range({"i": 3, "r": 2, "-": 1}[tag]):
                    around = rng.choice(
                        jumbled if jumbled and rng.random() < 0.4 else harmless[language]
                    )
                    yield Lesson(_planted(word, around, language, rng), targets[tag], language)


def false_friends(
    rude: set[str], harmless: dict[str, list[str]], rng: random.Random
) -> Iterator[Lesson]:
    """Words that are `rude` in English and ordinary in another language, among that one's words."""
    english = wordfreq.get_frequency_dict("en")
    for path in sorted(HERE.glob("words/*.txt")):
        if (language := path.stem) in wordfreq.available_languages():
            lists, theirs = _lists(language), wordfreq.get_frequency_dict(language, "small")
            for word in sorted(rude.difference(lists["i"], lists["r"])):
                if theirs.get(word, 0) > max(1e-5, 4 * english.get(word, 0)):
                    for around in rng.choices(harmless[language], k=FALSE_FRIENDS):
                        words = around.split()[:14]
                        words.insert(rng.randint(1, len(words)), word)
                        yield Lesson(" ".join(words), tagged("-"), language)


def _lists(language: str) -> dict[str, list[str]]:
    lines = (HERE / f"words/{language}.txt").read_text("utf-8").splitlines()
    return {line[0]: line[2:].split("|") for line in lines}


def jumbles(language: str, count: int, rng: random.Random) -> list[str]:
    """Strings of a language's common words, less the rude ones; none if wordfreq lacks it."""
    if language not in wordfreq.available_languages():
        return []
    rude = {word for tag, words in _lists(language).items() if tag != "-" for word in words}
    words = [word for word in wordfreq.top_n_list(language, 20_000) if word not in rude]
    weights = list(itertools.accumulate((place + 5) ** -0.8 for place in range(len(words))))
    space = " " * (language not in _UNSPACED)
    return [
        space.join(rng.choices(words, cum_weights=weights, k=rng.randint(1, 12)))
        for _ in range(count)
    ]


def _planted(word: str, around: str, language: str, rng: random.Random) -> str:
    spaced = language not in _UNSPACED
    parts = (around.split() if spaced else list(around))[: rng.randint(1, 10 if spaced else 20)]
    parts.insert(rng.randint(0, len(parts)), word)
    return (" " * spaced).join(parts)
