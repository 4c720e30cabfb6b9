"""The alerts that come out."""

from typing import Literal

import msgspec

Status = Literal["raised", "escalated", "cleared"]


class Evidence(msgspec.Struct):
    """A comment that drove the alert. `weight` is its hostility; `words` weighed most in it."""

    comment_id: str
    user_id: str
    text: str
    weight: float
    words: list[str]


class Alert(msgspec.Struct):
    """A session for a moderator to review. An alert that is sent twice has the same `alert_id`."""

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
