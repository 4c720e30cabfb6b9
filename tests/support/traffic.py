"""Seeded traffic for tests."""

import random
import re

import msgspec

from streams.events import Comment, Delete, Engagement, Follow, Post
from ucd_core.seeds import generate

START = 1_750_000_000.0
INSULTS = [
    "you are a pathetic little worm",
    "shut your mouth you stupid clown",
    "what an ugly waste of space you are",
    "get lost you disgusting idiot",
    "you brainless fat slob",
    "go cry somewhere else, loser",
]
SMALL_TALK = [
    "is the cafe open on sunday",
    "nice colours",
    "see you at seven",
    "i liked the second one",
    "thanks for sharing",
]


def said(session, texts, users=None, start=START, every=20.0, first=0):
    """A comment for each text, each from a new user unless `users` names them in turn."""
    return [
        Comment(
            start + at * every,
            session,
            f"c{at}",
            users[(at - first) % len(users)] if users else f"{session}-u{at}",
            text,
        )
        for at, text in enumerate(texts, first)
    ]


def thread(session, lines, owner="owner"):
    """From lines such as `ann: hello`, `bob>0: a reply to line 0` and `cy@ann: a mention`."""
    events = [Post(START - 5, session, owner, "have a look at this")] if owner else []
    for at, line in enumerate(lines):
        head, text = line.split(": ", 1)
        head, _, mention = head.partition("@")
        user, _, reply = head.partition(">")
        reply_to, mentions = f"c{reply}" if reply else None, [mention] if mention else None
        events.append(Comment(START + 20 * at, session, f"c{at}", user, text, reply_to, mentions))
    return events


def conversations(
    count, seed=0, hostile=0.3, name="s", start=START, length=(4, 30), revisions=True, users=400
):
    """Interleaved sessions with posts, likes, replies, edits and deletes, in order of time."""
    rng, pool = random.Random(seed), generate(3000, seed=1000 + seed)
    kind = [each.text for each in pool if each.hostility < 0.1 and each.text.isascii()]
    cruel = [each.text for each in pool if each.hostility > 0.8 and each.text.isascii()]
    events = []
    for number in range(count):
        session, ts = f"{name}{number}", start + 30.0 * number
        temper = 0.6 if rng.random() < hostile else 0.02 * bool(hostile)
        events.append(Post(ts, session, f"user{rng.randrange(users)}", rng.choice(kind), likes=0))
        for at in range(rng.randint(*length)):
            ts += rng.randint(1, 60)
            text = f"{rng.choice(cruel if rng.random() < temper else kind)} {rng.randrange(1000)}"
            reply_to = f"c{rng.randrange(at)}" if at and rng.random() < 0.3 else None
            events.append(
                Comment(ts, session, f"c{at}", f"user{rng.randrange(users)}", text, reply_to)
            )
            if revisions and rng.random() < 0.06:
                old = f"c{rng.randint(0, at)}"
                edit = Comment(
                    ts + 0.5, session, old, f"user{rng.randrange(users)}", rng.choice(kind)
                )
                events.append(rng.choice([Delete(ts + 0.5, session, old), edit]))
        events.append(
            Engagement(ts + 1, session, likes=rng.randrange(200), shares=rng.randrange(20))
        )
    return sorted(events, key=lambda event: event.ts)


def follows(count, seed=0, users=400):
    rng = random.Random(seed)
    return [
        Follow(
            START - count + at,
            f"user{rng.randrange(users)}",
            f"user{int(users * rng.random() ** 2)}",
        )
        for at in range(count)
    ]


def in_slang(events):
    """The same events with every longer word written backwards."""
    return [
        msgspec.structs.replace(e, text=re.sub(r"[a-z]{4,}", lambda word: word[0][::-1], e.text))
        if getattr(e, "text", None)
        else e
        for e in events
    ]
