"""Alerts as reports to Coop (github.com/roostorg/coop), by its POST /api/v1/report."""

import msgspec

from streams.alerts import Alert, Evidence
from streams.bus.forward.destination import REFUSALS, Request, iso_time
from streams.settings import Settings
from ucd_core.errors import UcdError

REPORTER = "ucd"


class Coop:
    """The first evidence comment is the reported item, and the others go beside it."""

    def __init__(self, key: str, settings: Settings) -> None:
        if not (key.isascii() and key.isprintable() and key):
            raise UcdError("set UCD_FORWARD_SECRET to Coop's API key")
        if not (settings.coop_user_type and settings.coop_content_type):
            raise UcdError(
                "set UCD_COOP_USER_TYPE and UCD_COOP_CONTENT_TYPE to the ids of two of Coop's item "
                "types: one for users, and one for comments"
            )
        self._key, self._settings = key, settings

    def request(self, alert: Alert, now: float) -> Request | None:
        """Coop has no way to take a report back, so a `cleared` alert is not sent."""
        if not alert.evidence:
            return None
        first, *others = (self._item(alert, each) for each in alert.evidence)
        policy = {"policyId": self._settings.coop_policy} if self._settings.coop_policy else {}
        report = {
            "reporter": {"kind": "user", "id": REPORTER, "typeId": self._settings.coop_user_type},
            "reportedAt": iso_time(alert.ts),
            "reportedForReason": {"reason": _reason(alert), **policy},
            "reportedItem": first,
            "additionalItems": others,
        }
        return Request(msgspec.json.encode(report), {"X-API-KEY": self._key})

    def refuses(self, status: int, answer: bytes) -> bool:
        """Coop can answer 400 to a key that it could not check."""
        return status in REFUSALS and b"Invalid API Key" not in answer

    def _item(self, alert: Alert, comment: Evidence) -> dict[str, object]:
        """A comment's id may be unique only within its session."""
        session = comment.session_id or alert.session_id
        data = {
            "text": comment.text,
            "user_id": comment.user_id,
            "session_id": session,
            "comment_id": comment.comment_id,
            "target_user_id": alert.target_user_id,
            "community": alert.community,
            "url": (alert.meta or {}).get("url") if comment is alert.evidence[0] else None,
            "alert_id": alert.alert_id,
            "incident_id": alert.incident_id,
        }
        return {
            "id": f"{session}/{comment.comment_id}",
            "typeId": self._settings.coop_content_type,
            "data": {name: value for name, value in data.items() if value is not None},
        }


def _reason(alert: Alert) -> str:
    people = f"{', '.join(alert.aggressors) or 'somebody'} -> {alert.target_user_id or 'unclear'}"
    what = "campaign" if alert.kind == "campaign" else "incident"
    kinds = f" ({', '.join(alert.categories)})" if alert.categories else ""
    return f"{what} {alert.incident_id} {alert.status}, score {alert.score:.2f}{kinds}: {people}"
