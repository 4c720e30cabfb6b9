"""A batch of sessions, as the session level of the network reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ucd_core.arrays import Flags, Floats, Ints, offsets

LONGEST_INTERVAL = 30 * 86400.0
CONTEXT = 5
"""Per comment: log1p seconds since the last, by the owner, by the last speaker, aimed at somebody
by a reply or mention, and by a follower of the owner."""


class Thread(NamedTuple):
    """One session without its words. The first five fields have an entry for each comment."""

    times: Sequence[float]
    authors: Sequence[str]
    aimed: Sequence[bool]  # by a reply or a mention
    addressees: Sequence[str | None]  # where one of those names somebody else
    follows_owner: Sequence[bool]
    start: float
    owner: str | None
    social: tuple[int, int] | None  # likes and shares


@dataclass(slots=True)
class Threads:
    """Many `Thread`s as arrays, with their comments end to end."""

    lengths: Ints  # [sessions], each at least 1
    context: Floats  # [comments, CONTEXT]
    social: Floats  # [sessions, 2], log1p
    has_social: Flags  # [sessions]

    @classmethod
    def of(cls, threads: Sequence[Thread]) -> "Threads":
        lengths = np.array([len(thread.times) for thread in threads])
        firsts = offsets(lengths)
        times = np.array([time for thread in threads for time in thread.times], np.float64)
        before = np.roll(times, 1)
        before[firsts] = [thread.start for thread in threads]
        authors = np.array([hash(author) for thread in threads for author in thread.authors])
        context = np.empty((len(times), CONTEXT), np.float32)
        context[:, 0] = np.log1p(np.clip(times - before, 0, LONGEST_INTERVAL))
        context[:, 1] = authors == np.repeat([hash(thread.owner) for thread in threads], lengths)
        context[:, 2] = authors == np.roll(authors, 1)
        context[firsts, 2] = 0
        context[:, 3] = [flag for thread in threads for flag in thread.aimed]
        context[:, 4] = [flag for thread in threads for flag in thread.follows_owner]
        social = np.log1p(np.array([thread.social or (0, 0) for thread in threads], np.float32))
        return cls(lengths, context, social, np.array([t.social is not None for t in threads]))
