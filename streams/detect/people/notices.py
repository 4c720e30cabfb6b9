"""What the sessions tell the people table. Any notice may come twice, and then changes nothing."""

import msgspec

from streams.detect.alerting.evidence import categories_of, laid_over, shown
from streams.detect.graph.follows import Graph
from streams.detect.sessions.names import is_person
from streams.detect.sessions.remarks import Remark
from streams.detect.sessions.window import Entry, Session, id_hash
from streams.stored import check_format
from ucd_core.nn.pooling import GRAVE

FORMAT = 1
SIGHTED = 0.35
"""The weight from which an attack is reported to its target's account."""
AUDIENCE = 10
"""One comment in so many is reported, whatever it says, to show how much a person gets."""
WELL_KNOWN = 2000
"""Followers, from which mentions count as audience too."""


class Sighting(msgspec.Struct, array_like=True, tag=0, gc=False):
    """A hostile comment that has a target."""

    target: str
    session_id: str
    comment_id: str
    ts: float
    user_id: str
    weight: float
    grave: bool
    categories: list[str]
    text: str
    community: str | None = None
    meta: dict[str, str] | None = None  # its own, laid over its post's


class Audience(msgspec.Struct, array_like=True, tag=1, gc=False):
    """Stands for `AUDIENCE` comments to the target."""

    target: str
    session_id: str
    comment_id: str
    ts: float


class Retraction(msgspec.Struct, array_like=True, tag=2, gc=False):
    """The text of a sighting is gone, or with no `comment_id` that of a session's up to `ts`.

    It has no target if the session no longer remembers the comment. Then every partition hears it.
    """

    target: str | None
    session_id: str
    comment_id: str | None
    ts: float
    removed: bool  # it no longer counts either


class Pardon(msgspec.Struct, array_like=True, tag=3, gc=False):
    """A moderator found these people's comments in a session harmless, or took that back.

    Without a target it is for whomever they aimed at, and every partition hears it.
    """

    target: str | None
    session_id: str
    incident_id: str
    ts: float
    people: list[str]
    grave: bool  # whether it covers grave comments
    granted: bool


Notice = Sighting | Audience | Retraction | Pardon

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[int, Notice]).decode


def pack(notice: Notice) -> bytes:
    return _encode((FORMAT, notice))


def unpack(data: bytes) -> Notice:
    check_format(data, FORMAT, "sighting")
    notice: Notice = _decode(data)[1]
    return notice


def sighted_by(remark: Remark | None) -> str | None:
    """Whose account a remark is in."""
    return remark.aim if remark and remark.weight >= SIGHTED else None


def of_remark(
    session: Session, entry: Entry, old: Remark | None, new: Remark | None
) -> list[Notice]:
    """A late comment or post can show that an earlier one meant somebody else."""
    was, now, place = (
        sighted_by(old),
        sighted_by(new),
        (session.session_id, entry.comment_id, entry.ts),
    )
    notices: list[Notice] = []
    if was and was != now:
        notices.append(Retraction(was, *place, removed=True))
    if now and now != was:
        kind = round(entry.weight, 3), entry.grave >= GRAVE, categories_of(entry)
        setting = session.community, laid_over(session.meta, entry.meta)
        notices.append(Sighting(now, *place, entry.user_id, *kind, shown(entry), *setting))
    return notices


def of_audience(session: Session, entry: Entry, graph: Graph) -> list[Notice]:
    targets = [session.poster] if session.poster and session.count % AUDIENCE == 0 else []
    if entry.mentions and entry.mentions[0] != session.poster:
        drawn = id_hash(f"{session.session_id} {entry.comment_id}") % AUDIENCE == 0
        if drawn and graph.followers(entry.mentions[0]) >= WELL_KNOWN:
            targets.append(entry.mentions[0])
    place = session.session_id, entry.comment_id, entry.ts
    return [Audience(target, *place) for target in targets if is_person(target)]
