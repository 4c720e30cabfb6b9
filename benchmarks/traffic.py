"""Honest traffic: short and long texts, none repeated, in thousands of interleaved sessions."""

import itertools
import random
from collections.abc import Iterator

import wordfreq

from streams.events import Comment, Event, Follow
from ucd_core.seeds import generate

START = 1_750_000_000.0


def traffic(
    count: int,
    seed: int = 0,
    open_sessions: int = 5000,
    follows: float = 0.1,
    seconds: float = 0.05,
) -> Iterator[Event]:
    """A fifth of the texts have 15 to 120 words, and the rest 2 to 12, drawn by Zipf's law with 2%
    of typos. Session sizes follow a power law, and one session in twenty is hostile."""
    rng = random.Random(seed)
    words = wordfreq.top_n_list("en", 100_000)
    weights = list(itertools.accumulate(wordfreq.get_frequency_dict("en")[word] for word in words))
    attacks = [each.text for each in generate(20_000, seed=99) if each.hostility > 0.7]
    users, names, seen = max(count // 10, 100), itertools.count(), set()

    def opened() -> list:
        size = min(int(4 * rng.paretovariate(1.2)), 20_000)
        return [f"s{seed}-{next(names)}", size, 0.3 if rng.random() < 0.05 else 0.005]

    def text_of(temper: float) -> str:
        length = round(2 ** rng.uniform(3.9, 6.9)) if rng.random() < 0.2 else rng.randint(2, 12)
        drawn = rng.choices(words, cum_weights=weights, k=length)
        drawn = [w + rng.choice("qzxjk") if rng.random() < 0.02 else w for w in drawn]
        attack = [rng.choice(attacks)] if rng.random() < temper else []
        return " ".join(attack + drawn).capitalize() + rng.choice(("", "", ".", "!", "?", " 😂"))

    sessions = [opened() for _ in range(min(open_sessions, count // 5))]
    for number in range(count):
        ts, user = START + number * seconds, f"u{rng.randrange(users)}"
        if rng.random() < follows:
            yield Follow(ts, user, f"u{int(users * rng.random() ** 3)}")
            continue
        at = rng.randrange(len(sessions))
        name, left, temper = sessions[at]
        while hash(text := text_of(temper)) in seen:
            pass
        seen.add(hash(text))
        yield Comment(ts, name, f"c{number}", user, text)
        sessions[at] = [name, left - 1, temper] if left > 1 else opened()
