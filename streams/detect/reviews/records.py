"""What the reviews table is told, keeps and says. None of it holds a comment's text."""

from contextlib import suppress

import msgspec

from streams.alerts import Alert
from streams.detect.alerting.example import Example
from streams.detect.erasure import Erasures
from streams.stored import check_format
from streams.verdicts import Verdict

FORMAT = 1


class Brief(msgspec.Struct, array_like=True, gc=False):
    """An alert, as far as a verdict on it needs it."""

    incident_id: str
    ts: float
    of_campaign: bool
    sessions: list[str]
    target: str | None
    people: list[str]  # the target first
    community: str | None
    categories: list[str]

    @classmethod
    def of(cls, alert: Alert) -> "Brief":
        named = alert.target_user_id, *alert.aggressors, *(each.user_id for each in alert.evidence)
        return cls(
            alert.incident,
            alert.ts,
            alert.kind == "campaign",
            alert.sessions or [alert.session_id],
            alert.target_user_id,
            list(dict.fromkeys(filter(None, named))),
            alert.community,
            alert.categories,
        )

    def is_erased(self, erasures: Erasures, received: float) -> bool:
        return any(erasures.covers(user, min(self.ts, received)) for user in self.people)


def briefs_of(alerts: list[Alert]) -> list[Brief]:
    return [Brief.of(alert) for alert in alerts if alert.status != "cleared"]


class Ruling(msgspec.Struct, array_like=True, gc=False):
    """Tells one session that an incident was found harmless, or no longer is."""

    session_id: str
    harmless: bool
    brief: Brief


class Review(msgspec.Struct, array_like=True, gc=False):
    """Its fields, in order, are its stored form. Its parts may come in any order."""

    format: int
    incident_id: str
    heard: float = 0.0  # when its verdict came or, with none, its latest alert
    brief: Brief | None = None
    example: Example | None = None
    verdict: Verdict | None = None
    judged_brief: Brief | None = None  # as they were when the verdict came
    judged_example: Example | None = None

    def is_erased(self, erasures: Erasures) -> bool:
        briefs = filter(None, (self.brief, self.judged_brief))
        return any(brief.is_erased(erasures, self.heard) for brief in briefs)


Part = Brief | Example | Verdict
_PARTS: tuple[type[Part], ...] = Brief, Example, Verdict

pack = msgspec.msgpack.Encoder().encode


def key_of(incident_id: str) -> bytes:
    return b"r" + incident_id.encode()


def unpack(data: bytes) -> Review:
    check_format(data, FORMAT, "review")
    return msgspec.msgpack.decode(data, type=Review)


def pack_part(part: Part) -> bytes:
    return pack((FORMAT, _PARTS.index(type(part)), part))


def unpack_part(data: bytes) -> Part:
    check_format(data, FORMAT, "review")
    _, kind, part = msgspec.msgpack.decode(data, type=tuple[int, int, msgspec.Raw])
    return msgspec.msgpack.decode(part, type=_PARTS[kind])


def pack_ruling(ruling: Ruling) -> bytes:
    return pack((FORMAT, ruling))


def unpack_ruling(data: bytes | None) -> Ruling | None:
    """None for anything else, such as an event, which is a map and not an array."""
    if data and data.startswith(b"\x92"):
        with suppress(ValueError, LookupError):
            check_format(data, FORMAT, "ruling")
            return msgspec.msgpack.decode(data, type=tuple[int, Ruling])[1]
    return None
