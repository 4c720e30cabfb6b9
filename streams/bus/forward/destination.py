"""What the forwarder needs of a place that takes alerts."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Protocol

from streams.alerts import Alert

REFUSALS = frozenset([400, 413, 422])
"""The statuses that blame the alert. Any other failure is the server's, or the settings'."""
_YEAR_1, _YEAR_9999 = -62_135_596_800, 253_402_300_799


class Request(NamedTuple):
    """One try."""

    body: bytes
    headers: dict[str, str]


class Destination(Protocol):
    """A webhook, or Coop."""

    def request(self, alert: Alert, now: float) -> Request | None:
        """None for an alert that it has no use for."""

    def refuses(self, status: int, answer: bytes) -> bool:
        """Whether the same alert would always fail."""


def iso_time(ts: float) -> str:
    moment = datetime.fromtimestamp(0, UTC) + timedelta(seconds=min(max(ts, _YEAR_1), _YEAR_9999))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
