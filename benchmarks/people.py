"""Campaigns and lone grave comments: python -m benchmarks.people DATA [PART...] [--choose]

Parts: campaigns, graph, grave. The rules were chosen with --choose, which takes the other half of
the real groups and of the written remarks.
"""

import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from benchmarks.common import SETS, batches, header, in_other_half, load_set, read_once, row
from benchmarks.detection import TOXICITY
from benchmarks.reading import WRITTEN, starter
from streams.detect.alerting.policy import Policy
from streams.detect.pipeline import Pipeline
from streams.events import Comment, Post
from streams.offline.evaluate import outcomes
from streams.settings import DAY
from tests.support.lines import events_in
from ucd_core.starter.lessons import lines

START, HOUR = 1.7e9, 3600
OTHERS, VICTIMS, REMARKS, BY = 3000, 200, 12, 6
REPORTING = "--choose" not in sys.argv


def remarks() -> dict[str, list[str]]:
    """Attacks that no network has learned from."""
    listed = [line[2:] for line in (WRITTEN / "remarks.txt").read_text("utf-8").splitlines()]
    talks = lines.read_talks(WRITTEN / ("report.txt" if REPORTING else "choose.txt"))
    return {
        "remarks under posts": [text for text in listed if in_other_half(text) == REPORTING],
        "cruelty in clean words": [x.text for t in talks for x in t.lines if x.tag in "tsxphei"],
    }


def clean_threads(data: Path) -> list[list[str]]:
    """The English sessions that their raters found clean. Some of their comments are rude."""
    threads = defaultdict(list)
    for name in SETS[:3]:
        events, labels, groups = load_set(data / name)
        for event in events:
            session = event.session_id
            if labels.get(session) is False and in_other_half(groups[session]) == REPORTING:
                threads[session].append(event.text)
    return list(threads.values())


class Platform:
    """People post for a month. Under each post is a stretch of a real thread, and half of its
    comments come from that person's ten regulars."""

    def __init__(self, threads: list[list[str]], seed: int = 0) -> None:
        self.rng, self.threads, self.events = random.Random(seed), threads, []
        self.planted: dict[str, list[float]] = defaultdict(list)

    def post(self, owner: str, ts: float, remark: tuple[str, str] | None = None) -> None:
        rng, session = self.rng, f"s{len(self.events)}"
        thread, size = rng.choice(self.threads), int(2 ** rng.uniform(0, 4.5))
        start = rng.randint(0, max(len(thread) - size, 0))
        said = [
            (f"{owner}-{rng.randrange(10)}" if rng.random() < 0.5 else f"u{rng.random()}", text)
            for text in thread[start : start + size]
        ]
        if remark:
            said.insert(at := rng.randint(0, len(said)), remark)
            self.planted[owner].append(ts + 60 * (at + 1))
        self.events.append(Post(ts, session, owner))
        for at, (user, text) in enumerate(said, 1):
            self.events.append(Comment(ts + 60 * at, session, str(at), user, text))

    def live(self, owner: str) -> None:
        for _ in range(int(2 ** self.rng.uniform(1, 4.5))):
            self.post(owner, START + self.rng.uniform(0, 30 * DAY))

    def attack(self, owner: str, users: list[str], texts: list[str], every: float) -> None:
        for n, remark in enumerate(zip(users, self.rng.sample(texts, len(users)), strict=True)):
            self.post(owner, START + 6 * DAY + n * every, remark)

    def in_order(self) -> list:
        return sorted(self.events, key=lambda event: event.ts)

    def found_by(self, first: dict[str, float], people: list[str], remark: int) -> str:
        times = ((first.get(user, np.inf), sorted(self.planted[user])) for user in people)
        return f"{np.mean([planted[0] <= ts <= planted[remark - 1] for ts, planted in times]):.0%}"


def first_alerts(events: list, follows: list = ()) -> dict[str, float]:
    pipeline, first = Pipeline(starter()), {}
    pipeline.process(follows)
    for alert in (alert for batch in batches(events) for alert in pipeline.process(batch)):
        if alert.kind == "campaign":
            first.setdefault(alert.target_user_id, alert.ts)
    return first


def counted(events: list, hits: int) -> dict[str, float]:
    """When Detoxify has flagged so many comments under a person's posts."""
    owners = {event.session_id: event.user_id for event in events if isinstance(event, Post)}
    comments = [event for event in events if isinstance(event, Comment)]
    counts, first = Counter(), {}
    for event, toxic in zip(comments, TOXICITY([e.text for e in comments])[:, 0], strict=True):
        counts[owner := owners[event.session_id]] += toxic >= 0.5
        if counts[owner] == hits:
            first.setdefault(owner, event.ts)
    return first


def campaigns(data: Path) -> None:
    platform, groups = Platform(clean_threads(data)), {}
    for pool, texts in remarks().items():
        for kind, every in ("one account", 2 * DAY), ("twelve accounts", HOUR / 2):
            groups[f"{kind}; {pool}"] = people = [f"{kind}{pool}{n}" for n in range(VICTIMS)]
            for user in people:
                many = kind != "one account"
                platform.attack(user, [f"{user}x{n * many}" for n in range(REMARKS)], texts, every)
    others = [f"p{n}" for n in range(OTHERS)]
    for user in [*others, *platform.planted]:
        platform.live(user)
    events = platform.in_order()
    header(f"found by remark {BY}; by remark {REMARKS}", *groups, f"of {OTHERS:,} other people")
    peers = {f"Detoxify, {hits} hits": counted(events, hits) for hits in (4, 8, 16, 32)}
    for name, first in {"ucd": first_alerts(events), **peers}.items():
        found = (
            "; ".join(platform.found_by(first, people, remark) for remark in (BY, REMARKS))
            for people in groups.values()
        )
        row(name, *found, sum(user in first for user in others))


def graph(data: Path) -> None:
    """A simulation: the follows are real, and who attacks whom is made up."""
    follows, friends = events_in(data / "twitch-follows/events.jsonl.gz"), defaultdict(set)
    for event in follows:
        friends[event.user_id].add(event.target_id)
    platform, texts = Platform(clean_threads(data)), remarks()["remarks under posts"]
    rng, hubs = platform.rng, sorted(user for user in friends if len(friends[user]) > 9)
    chosen = iter(rng.sample(sorted(friends), 3 * VICTIMS))
    kinds = {
        kind: [next(chosen) for _ in range(VICTIMS)] for kind in ("brigade", "strangers", "friend")
    }
    for kind, people in kinds.items():
        for user in people:
            leader = rng.choice([hub for hub in rng.sample(hubs, 20) if hub not in friends[user]])
            users, every = {
                "brigade": ([leader, *rng.sample(sorted(friends[leader]), 5)], HOUR),
                "strangers": (rng.sample(sorted(friends), 6), HOUR),
                "friend": ([min(friends[user])] * 6, DAY),
            }[kind]
            platform.attack(user, users, texts, every)
    header("alerts by remark 4; by remark 6", "a brigade", "strangers", "one mutual friend")
    for name, known in ("without the graph", []), ("with it", follows):
        first = first_alerts(platform.in_order(), known)
        row(
            name,
            *("; ".join(platform.found_by(first, p, n) for n in (4, 6)) for p in kinds.values()),
        )


def grave(data: Path) -> None:
    """Each line is a session of its own."""
    talks = lines.read_talks(WRITTEN / ("report.txt" if REPORTING else "choose.txt"))
    header("single comments", "number", "raise an alert")
    for name, tags in ("grave", "tsxp"), *((tag, tag) for tag in "tsxp"), ("harmless", "-od"):
        texts = [line.text for talk in talks for line in talk.lines if line.tag in tags]
        row(name, len(texts), f"{len(_alone(texts)) / len(texts):.1%}")
    events, labels, _ = load_set(data / "helpdesk")
    sessions = {events[at].session_id for at in _alone([event.text for event in events])}
    row("helpdesk's sessions", len(labels), f"{len(sessions) / len(labels):.1%}")


def _alone(texts: list[str]) -> list[int]:
    events = [Comment(0, str(at), "c", "u", text) for at, text in enumerate(texts)]
    return list(map(int, outcomes(starter(), Policy(), batches(events))[1]))


if __name__ == "__main__":
    read_once()
    named = [name for name in sys.argv[2:] if name != "--choose"]
    for part in campaigns, graph, grave:
        if part.__name__ in named or not named:
            part(Path(sys.argv[1]))
