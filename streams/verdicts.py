"""What a moderator decided about an incident or a campaign."""

from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec

from streams.events import Id
from streams.times import seconds_of
from streams.wire import BadEvent, fields_of


class Verdict(msgspec.Struct, frozen=True):
    """Of several about one incident, the one with the latest `ts` stands."""

    incident_id: Id
    session_id: Id
    verdict: Literal["bullying", "harmless"]
    ts: float

    @property
    def bullying(self) -> bool:
        return self.verdict == "bullying"


def precedence(verdict: Verdict) -> tuple[float, bool]:
    """Of two at the same time, `bullying` stands."""
    return verdict.ts, verdict.bullying


def standing(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """One for each incident."""
    return list({each.incident_id: each for each in sorted(verdicts, key=precedence)}.values())


def from_fields(fields: object) -> Verdict:
    """`session_id` and `ts` may have any form that an event's may."""
    if not isinstance(fields, Mapping):
        raise BadEvent("a verdict must be an object")
    given = {name: fields[name] for name in Verdict.__struct_fields__ if name in fields}
    if isinstance(word := given.get("verdict"), str):
        given["verdict"] = word.strip().lower()
    if given.get("verdict") not in ("bullying", "harmless"):
        raise BadEvent("`verdict` must be bullying or harmless")
    if type(session := given.get("session_id")) is int:
        given["session_id"] = str(session)
    try:
        verdict = msgspec.convert(given | {"ts": seconds_of(given.get("ts"))}, Verdict)
        msgspec.msgpack.encode(verdict)
        return verdict
    except UnicodeEncodeError:
        raise BadEvent("a string holds a lone surrogate") from None
    except msgspec.ValidationError as error:
        raise BadEvent(str(error)) from None


def decode(record: bytes | None) -> Verdict:
    return from_fields(fields_of(record))
