"""The Python API, for scoring inside another service. docs/api.md has an example."""

import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, get_args

from streams.alerts import Alert, Evidence
from streams.detect.alerting.policy import Policy
from streams.events import BadEvent, Event, decode, from_fields
from streams.offline.scan import Scan
from ucd_core.bundle import load_model
from ucd_core.config import Reading
from ucd_core.errors import UcdError
from ucd_core.model import pick_device

__all__ = ["Alert", "BadEvent", "Detector", "Evidence", "UcdError"]


class Detector:
    """The whole pipeline in memory: the alerts of `ucd scan`. For one thread at a time."""

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        threshold: float = Policy.threshold,
        episode_gap: float = Policy.gap,
        device: Literal["auto", "cpu", "cuda"] = "auto",
        reader: Literal["auto", "always", "off"] = "auto",
    ) -> None:
        """`model` is a folder that `ucd fit` wrote; by default, the starter.

        `episode_gap` is the silence, in seconds, that ends an episode and lets its session close.
        `reader` is which comments the large encoder reads.
        """
        if not 0 < threshold < 1:
            raise UcdError("the threshold must lie between 0 and 1")
        if not 0 < episode_gap < math.inf:
            raise UcdError("episode_gap must be a positive number of seconds")
        if reader not in get_args(Reading):
            raise UcdError("reader must be auto, always or off")
        loaded = load_model(Path(model) if model else None, pick_device(device), reader)
        self._scan = Scan(loaded, Policy(threshold, episode_gap))

    def process(self, events: Iterable[Mapping[str, object] | bytes]) -> list[Alert]:
        """Apply events, as maps or as JSON or msgpack bytes. Larger batches are faster.

        If one is not valid, raises `BadEvent` and applies none of them.
        """
        valid: list[Event] = []
        for at, event in enumerate(events):
            try:
                valid.append(decode(event) if isinstance(event, bytes) else from_fields(event))
            except BadEvent as error:
                raise BadEvent(f"event {at}: {error}") from None
        return self._scan.feed(valid)

    def score(self, session_id: str) -> float | None:
        """A session's score as it stands, from 0 to 1; None if it is not open."""
        session = self._scan.pipeline.sessions.get(session_id)
        return self._scan.pipeline.inspect([session])[0].score if session else None
