"""Two communities with different rules, and verdicts to give."""

import msgspec

from streams.events import Comment, Post
from streams.verdicts import Verdict
from tests.support.attacks import THREAT, A, B, C, D, E, F
from tests.support.lines import KINDS
from tests.support.traffic import SMALL_TALK, thread

SLUR = KINDS["categories"]["identity"][0]
RULES = {
    "school": {"threshold": 0.2, "always": ["teapot"], "exempt": ["logbot"]},
    "arena": {"categories": ["threat", "identity"], "never": ["pathetic little worm"]},
}
TOML = "".join(
    f"[communities.{name}]\n" + "".join(f"{key} = {value!r}\n" for key, value in table.items())
    for name, table in RULES.items()
)
THREADS = {
    "one insult": [f"v: {SMALL_TALK[0]}", f"x@v: {B}"],
    "insults": [f"x@v: {text}" for text in (B, C, D)],
    "a threat": [f"x@v: {B}", f"x@v: {THREAT}"],
    "a word": ["x@v: you teapot", "y@v: what a T34POT"],
    "a bot": [f"logbot@v: {text}" for text in (D, E, F)],
    "worms": [f"x@v: {A}"] * 3,
}


def within(community, events):
    return [
        msgspec.structs.replace(e, community=community) if isinstance(e, Comment | Post) else e
        for e in events
    ]


def every_thread_in(*communities):
    return [
        event
        for community in communities
        for name, lines in THREADS.items()
        for event in within(community, thread(f"{community}/{name}", lines, None))
    ]


def verdict_on(alert, word, later=1):
    return Verdict(alert.incident_id, alert.session_id, word, alert.ts + later)
