"""What a moderator decided about an incident or a campaign."""

from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec

from streams import events
from streams.events import BadEvent, Id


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
    place = events.from_fields({"type": "delete", **given})
    try:
        return msgspec.convert(
            given | {"session_id": events.key_of(place), "ts": place.ts}, Verdict
        )
    except msgspec.ValidationError as error:
        raise BadEvent(str(error)) from None


def decode(record: bytes | None) -> Verdict:
    return from_fields(events.fields_of(record))
