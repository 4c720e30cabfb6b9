"""Spread a scan's encoding over the machine's cores."""

import os
from collections.abc import Iterable, Iterator, Sequence

from streams.detect.sessions.window import KEPT_TEXT
from streams.events import Comment, Event, Post
from ucd_core.model import Model
from ucd_core.read_ahead import ReadAhead

MOST_CORES = 8
"""By default. The windows and incidents are kept by one process, which more would wait for."""
BATCHES_AHEAD = 2


def on_cores(
    model: Model, batches: Iterable[Sequence[Event]], cores: int | None, live: bool
) -> Iterable[Sequence[Event]]:
    """The same batches, for the same alerts. A `live` input's do not wait for the next one."""
    cores = cores or min(len(os.sched_getaffinity(0)), MOST_CORES)
    if cores == 1 or model.network.device.type != "cpu":
        return batches
    return ReadAhead(model, cores, _texts_of).over(batches, 0 if live else BATCHES_AHEAD)


def _texts_of(events: Sequence[Event]) -> Iterator[str]:
    texts = (event.text for event in events if isinstance(event, Comment | Post))
    return (text for text in texts if text and len(text) <= KEPT_TEXT)
