"""One pass of the reader's training: real and written text, mixed so that style says nothing."""

import random
import re
import string
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import wordfreq

from ucd_core.cues import Cue
from ucd_core.nn.reader import ABUSIVE
from ucd_core.seeds import Example, generate, is_held_out
from ucd_core.starter.lessons.corpora import calm_chats, real_lessons
from ucd_core.starter.lessons.tags import Lesson, rated, tagged, with_addressee
from ucd_core.starter.lessons.written import (
    false_friends,
    harmless_texts,
    word_lessons,
    written_lessons,
)
from ucd_core.starter.lexicon import FRAMES, Lexicon
from ucd_core.starter.toxicity import Toxicity
from ucd_core.text.identities import IDENTITY_WORDS, names_identity
from ucd_core.training.rehearsal import padded

SEEDS, PADDED, CALM_MESSAGES, CALM_WORDS = 22_000, 2500, 32_000, 8000
SWAPS, JARGON = 3000, 14_000
_SHORTHAND = {
    "you": "u",
    "your": "ur",
    "youre": "ur",
    "you're": "ur",
    "are": "r",
    "because": "cuz",
    "and": "nd",
    "what": "wat",
    "would": "wud",
    "that": "dat",
    "with": "wit",
    "people": "ppl",
    "never": "neva",
    "know": "kno",
    "please": "plz",
    "to": "2",
    "why": "y",
    "girl": "gurl",
}


def lessons_from(folder: Path, lexicon: Lexicon, toxicity: Toxicity, seed: int = 0) -> list[Lesson]:
    rng, written = random.Random(seed), written_lessons()
    labelled, real = real_lessons(folder, toxicity, rng)
    messages = [text for chat in calm_chats() for _, text in chat if 0 < len(text) < 90]
    messages += [text for text in messages if " you" in text] * 2  # as attacks mostly have it
    calm = [Lesson(text, rated(0, 0), "en") for text in rng.sample(messages, CALM_MESSAGES)]
    harmless = harmless_texts([*written, *real, *calm])
    again = [*written, *labelled, *calm[::2]]
    lessons = [
        *written,
        *labelled,
        *real,
        *calm[1::2],
        *(_retyped(lesson, harmless[lesson.language], rng) for lesson in again),
        *word_lessons(harmless, rng),
        *_english_words(lexicon, harmless["en"], rng),
        *seed_lessons([*generate(SEEDS, seed), *padded(PADDED, seed)]),
    ]
    return [with_addressee(lesson) for lesson in lessons if not is_held_out(lesson.text)]


def lookalikes(lessons: list[Lesson], lexicon: Lexicon) -> list[Lesson]:
    """Harmless text that looks hostile, which the corpora lack."""
    rng, harmless = random.Random(0), harmless_texts(lessons)
    insults = {word for word, (toxic, _) in lexicon.alone.items() if toxic > 0.4}
    identities = sorted(IDENTITY_WORDS.intersection(wordfreq.top_n_list("en", 20_000)))
    calm = [each for each in lessons if each.targets[ABUSIVE] < 0.05]
    named = [each for each in calm if each.language == "en" and names_identity(each.text)]

    def swapped(lesson: Lesson) -> Lesson:
        words = re.split(r"(\w+)", lesson.text.lower())
        who = (rng.choice(identities) if word in IDENTITY_WORDS else word for word in words)
        return lesson._replace(text="".join(who))

    found = [
        *false_friends(insults, harmless, rng),
        *map(swapped, rng.choices(named, k=SWAPS)),
        *_with_jargon(lessons, lexicon, rng),
    ]
    return [with_addressee(lesson) for lesson in found if not is_held_out(lesson.text)]


def _with_jargon(lessons: list[Lesson], lexicon: Lexicon, rng: random.Random) -> Iterator[Lesson]:
    """Short comments with a name or an abbreviation put in, which changes nothing. Otherwise the
    reader takes any odd word for an insult in some language."""
    short = [each for each in lessons if each.language == "en" and len(each.text) < 30]
    names = [word for word, (toxic, _) in lexicon.alone.items() if toxic < 0.007][10_000:]
    for lesson in rng.choices(short, k=JARGON):
        first, second = rng.sample(names, 2)
        word = rng.choice(
            (
                first,
                first[:3] + second[-rng.randint(2, 4) :],
                "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 4))),
                rng.choice(string.ascii_lowercase) + rng.choice(string.digits),
            )
        )
        if word in lexicon.rude:
            continue
        if rng.random() < 0.25:
            lesson = Lesson("", tagged("-"), "en")
        words = lesson.text.split()
        words.insert(rng.choice((0, len(words))), word)
        yield lesson._replace(text=" ".join(words))


def _retyped(lesson: Lesson, harmless: list[str], rng: random.Random) -> Lesson:
    """As somebody else might type it: with no punctuation, in shorthand, or with an aside."""
    text = lesson.text
    if rng.random() < 0.4:
        text = re.sub(r"[.,!?;:\"。，！？]+", " ", text).replace("'", "")
    if lesson.language == "en" and rng.random() < 0.4:
        text = " ".join(
            _SHORTHAND.get(word) or _misspelled(word, rng) for word in text.lower().split()
        )
        text += rng.choice(("", "", "", " lol", " lmao", " haha", " xd", " lmfao", " omg", " tho"))
    if harmless and rng.random() < 0.25 and len(aside := rng.choice(harmless)) < 80:
        text = rng.choice((". ", " ")).join(rng.sample([text, aside], 2))
    return lesson._replace(text=text)


def _misspelled(word: str, rng: random.Random) -> str:
    if len(word) < 4 or not word.isalpha() or rng.random() > 0.15:
        return word
    at = rng.randrange(1, len(word))
    head, tail = word[:at], word[at:]
    return rng.choice(
        (
            head + tail[1:],
            head + tail[0] + tail,
            word[0] + re.sub("[aeiou]", "", word[1:], count=1),
            word + "z",
        )
    )


def _english_words(lexicon: Lexicon, harmless: list[str], rng: random.Random) -> Iterator[Lesson]:
    """toxic-bert's vocabulary: each rude word, and enough others to show that rare is not rude."""
    rude = [word for word, (toxic, _) in lexicon.alone.items() if toxic > 0.15]
    for word in [*rude, *rude, *rng.sample(sorted(lexicon.alone), CALM_WORDS)]:
        toxic, insult = lexicon.alone[word]
        words = rng.choice(harmless).split()[: rng.choice((0, 0, 1, 2, 4))]
        words.insert(rng.randint(0, len(words)), word)
        yield Lesson(
            " ".join(words), rated(toxic, np.nan if words[1:] and toxic > 0.1 else insult), "en"
        )
    for word, (toxic, insult) in lexicon.framed.items():
        if insult > 0.3 or rng.random() < 0.3:
            yield Lesson(rng.choice(FRAMES).format(word), rated(toxic, insult, insult), "en")


def seed_lessons(examples: list[Example]) -> Iterator[Lesson]:
    for text, hostility, defends, addressed in examples:
        targets = rated(hostility, hostility, hostility) if hostility >= 0.1 else tagged("-")
        targets[[Cue.DEFENDS, Cue.ADDRESSED]] = defends, addressed
        if hostility < 0.1:  # many of these swear
            targets[[Cue.HOSTILITY, Cue.PLAYFUL, Cue.OBJECTS]] = np.nan
        yield Lesson(text, targets, "en" if text.isascii() else "")
