"""The Python API, for scoring inside another service. docs/api.md has an example."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal, TypeVar, get_args

from streams import verdicts
from streams.alerts import Alert, Evidence
from streams.detect.alerting.policy import Policy
from streams.events import decode, from_fields
from streams.offline.scan import Scan
from streams.settings import communities_of
from streams.wire import BadEvent
from ucd_core.bundle import load_model
from ucd_core.config import Reading
from ucd_core.devices import pick_device
from ucd_core.errors import UcdError

__all__ = ["Alert", "BadEvent", "Detector", "Evidence", "UcdError"]

_Valid = TypeVar("_Valid")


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
        communities: Mapping[str, Mapping[str, object]] | None = None,
    ) -> None:
        """`model` is a folder that `ucd fit` wrote; by default, the starter.

        `episode_gap` is the silence, in seconds, that ends an episode and lets its session close.
        `reader` is which comments the large encoder reads. `communities` has each one's rules.
        """
        if not 0 < threshold < 1:
            raise UcdError("the threshold must lie between 0 and 1")
        if not 0 < episode_gap < math.inf:
            raise UcdError("episode_gap must be a positive number of seconds")
        if reader not in get_args(Reading):
            raise UcdError("reader must be auto, always or off")
        policy = Policy(threshold, episode_gap, communities_of(communities or {}))
        loaded = load_model(Path(model) if model else None, pick_device(device), reader)
        self._scan = Scan(loaded, policy)

    def process(self, events: Iterable[Mapping[str, object] | bytes]) -> list[Alert]:
        """Apply events, as maps or as JSON or msgpack bytes. Larger batches are faster.

        If one is not valid, raises `BadEvent` and applies none of them.
        """
        return self._scan.feed(_valid("event", events, decode, from_fields))

    def add_verdicts(self, given: Iterable[Mapping[str, object] | bytes]) -> None:
        """Take in moderators' verdicts, in the same forms. They act on the events that follow."""
        self._scan.take(_valid("verdict", given, verdicts.decode, verdicts.from_fields))

    def score(self, session_id: str) -> float | None:
        """A session's score as it stands, from 0 to 1; None if it is not open."""
        session = self._scan.pipeline.sessions.get(session_id)
        return self._scan.pipeline.inspect([session])[0].score if session else None


def _valid(
    what: str,
    records: Iterable[Mapping[str, object] | bytes],
    from_bytes: Callable[[bytes], _Valid],
    from_map: Callable[[object], _Valid],
) -> list[_Valid]:
    valid = []
    for at, record in enumerate(records):
        try:
            valid.append(from_bytes(record) if isinstance(record, bytes) else from_map(record))
        except BadEvent as error:
            raise BadEvent(f"{what} {at}: {error}") from None
    return valid
