"""Generated comments and sessions, which every fit learns again beside the real ones.

They keep both calm and hostile sessions in view, so that neither a raid nor a kind community can
shift what the scores mean.
"""

import random
import string
from collections.abc import Sequence

from ucd_core.nn.threads import Thread
from ucd_core.seeds import Example, generate, is_held_out
from ucd_core.starter.lessons.lines import read_lines
from ucd_core.training.corpus import Conversation

CALM = 0.1
DRILLS = 30


def varied(
    count: int, seed: int, filler: Sequence[str], words: Sequence[str] = ()
) -> list[Example]:
    """Seed sentences as people type them: with typos, odd words, and other sentences around them.

    `filler` is calm text and `words` are calm words.
    """
    rng, seeds = random.Random(seed), generate(count, seed)
    filler = [*filler, *(example.text for example in seeds if example.hostility < CALM)]
    examples = []
    for example in seeds:
        parts, draw = example.text.split(), rng.random()
        at = rng.randrange(len(parts))
        if draw < 0.1:
            parts[at] = _mistyped(parts[at], rng)
        elif draw < 0.25:
            odd = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9)))
            word = rng.choice(words) if words and draw < 0.2 else odd
            parts.insert(rng.choice((0, at, len(parts))), word)
        elif draw < 0.5:
            for other in rng.choices(filler, k=rng.choice((1, 1, 2, 3))):
                stop = rng.choice((".", ".", ",", ""))
                parts = (
                    [other[:120], stop, *parts]
                    if rng.random() < 0.5
                    else [*parts, stop, other[:120]]
                )
            example = example._replace(
                addressed=float("nan") if example.hostility < CALM else example.addressed
            )
        examples.append(example._replace(text=" ".join(parts)))
    return examples


def padded(count: int, seed: int) -> list[Example]:
    """Attacks with a word of a calm sentence put in, as a kind word must not excuse an insult."""
    rng, seeds = random.Random(seed), generate(3 * count, seed)
    calm = [w for each in seeds if each.hostility < CALM for w in each.text.split() if len(w) > 3]
    examples = []
    for example in [each for each in seeds if each.hostility > 0.9][:count]:
        words = example.text.split()
        words.insert(max(len(words) - rng.choice((1, 1, 2)), 0), rng.choice(calm))
        examples.append(example._replace(text=" ".join(words)))
    return examples


def written(count: int, seed: int) -> list[str]:
    """Written comments, which hold what one platform's traffic may lack: other languages, grave
    comments, and cruelty in clean words."""
    lines = [line.text for _, line in read_lines()]
    chosen = random.Random(seed).sample(lines, min(count, len(lines)))
    return [text for text in chosen if not is_held_out(text)]


def drilled(phrases: Sequence[Example], filler: Sequence[str], seed: int) -> list[Example]:
    """Each phrase many times among a few calm words, so that it is learned however rare it is."""
    rng, examples = random.Random(seed), []
    for phrase in phrases:
        for _ in range(DRILLS):
            words = rng.choice(filler or [""]).split()[: rng.randint(0, 6)]
            words.insert(rng.randint(0, len(words)), phrase.text)
            examples.append(phrase._replace(text=" ".join(words)))
    return examples


def _mistyped(word: str, rng: random.Random) -> str:
    if len(word) < 5:
        return word
    at = rng.randrange(1, len(word) - 1)
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    return rng.choice(
        (head + tail, head + tail[0] + letter + tail[1:], f"{head}*{tail}", word + "z", word + "s")
    )


def conversations(
    examples: Sequence[Example], count: int, seed: int
) -> tuple[list[Conversation], list[float]]:
    """Threads of every length, pace and temper, and the hostility of each of their comments."""
    rng = random.Random(seed)
    calm = [example for example in examples if example.hostility < CALM]
    hostile = [example for example in examples if example.hostility >= CALM]
    made, hostility = [], []
    for _ in range(count):
        length, temper = round(2 ** rng.uniform(0, 5.5)), rng.choice((0, 0, 0.05, 0.15, 0.3, 0.7))
        said = [rng.choice(hostile if rng.random() < temper else calm) for _ in range(length)]
        pace, people, replies = 10 ** rng.uniform(0, 4.5), rng.randint(1, length + 1), rng.random()
        times = sorted(rng.uniform(0, pace * length) for _ in said)
        authors = [str(rng.randint(0, people)) for _ in said]
        aimed = [rng.random() < replies**2 for _ in said]
        thread = Thread(
            times, authors, aimed, [None] * length, [False] * length, times[0], authors[0], None
        )
        made.append(Conversation([example.text for example in said], thread))
        hostility += [example.hostility for example in said]
    return made, hostility
