"""The alerts that come out."""

import re
from typing import Literal

import msgspec

Status = Literal["raised", "escalated", "cleared"]
Reason = Literal["deleted", "erased"]
MOST_NAMED = 100
"""Aggressors in an alert, and sessions in a campaign's."""
ID = re.compile(r"[0-9a-f]{24}")


class Evidence(msgspec.Struct):
    """A comment that drove the alert. `weight` is its hostility; `words` weighed most in it."""

    comment_id: str
    user_id: str
    text: str
    weight: float
    words: list[str]
    session_id: str | None = None


class Alert(msgspec.Struct):
    """An incident or a campaign for a moderator to review. An alert that is sent twice has the same
    `alert_id`."""

    alert_id: str
    status: Status
    session_id: str
    ts: float
    comment_count: int
    score: float
    model: str
    aggressors: list[str]
    target_user_id: str | None
    evidence: list[Evidence]
    # The defaults are for reading the alerts of release 0.1.0, which may still be on the topic.
    kind: Literal["thread", "campaign"] = "thread"
    incident_id: str | None = None
    categories: list[str] = []
    threshold: float | None = None
    reason: Reason | None = None
    sessions: list[str] | None = None
    community: str | None = None
    meta: dict[str, str] | None = None

    @property
    def incident(self) -> str:
        """An alert without an `incident_id` is an incident of its own."""
        return self.incident_id or self.alert_id

    def is_called(self, name: str) -> bool:
        return name in (self.alert_id, self.incident_id)


def decode(record: bytes | None) -> Alert | None:
    """From JSON or msgpack. None for anything else."""
    try:
        codec = msgspec.json if record and record.startswith(b"{") else msgspec.msgpack
        alert: Alert = codec.decode(record or b"", type=Alert)
    except (ValueError, RecursionError):
        return None
    return alert
