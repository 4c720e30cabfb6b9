"""What the page shows once something is opened. It is packed in parts, which are read on demand."""

import base64
import gzip
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from streams.detect.alerting.evidence import EVIDENCE
from streams.detect.follow_up import NOTABLE
from streams.detect.sessions.window import id_hash
from streams.report.comments import UNDATED, Key, Line
from streams.report.records import Record, Stance
from streams.report.shading import Piece, cut, shaded
from ucd_core.model import Model

IN_A_PART = 100
IN_FULL, IN_BRIEF = 5_000_000, 45_000_000
"""Characters, up to which threads are whole, and then up to which they have their evidence."""
OVERHEAD = 60
"""What a comment takes up beside its text, in characters."""
LONGEST, LONGEST_IN_BRIEF = 2000, 300


class Shown(msgspec.Struct, omit_defaults=True, rename="camel"):
    """A comment on the page."""

    user: str
    ts: float | None
    weight: float
    pieces: list[Piece]
    cut_from: int = 0  # characters
    session: str | None = None  # where it is not plain
    stance: Stance | None = None
    replies: bool = False
    replies_to: str | None = None
    parent: int | None = None  # its place in the same list
    mentions: tuple[str, ...] = ()
    aim: str | None = None
    url: str | None = None
    edited: bool = False
    deleted_by: str | None = None


def show(line: Line, shades: Mapping[str, list[Piece]], longest: int) -> Shown:
    pieces = shades.get(line.text) if line.weight >= NOTABLE else None
    length = line.length or len(line.text)
    return Shown(
        line.user_id,
        None if line.ts == UNDATED else line.ts,
        round(line.weight, 2) if line.weight >= NOTABLE else 0,
        cut(pieces or [(line.text, 0)], longest) if line.text else [],
        length if length > min(longest, len(line.text)) else 0,
        replies=line.replies is not None,
        replies_to=line.replies_to,
        mentions=line.mentions,
        url=line.url,
        edited=line.is_edited,
        deleted_by=line.deleted_by,
    )


def pack(content: object) -> str:
    return base64.b64encode(gzip.compress(msgspec.json.encode(content), 6, mtime=0)).decode()


class Threads:
    """Spends the page's room on the records in the order that they are given."""

    def __init__(self, model: Model) -> None:
        self._model, self._spent = model, 0
        self._in_full = self._in_brief = 0

    def parts(self, records: Sequence[Record]) -> Iterator[str]:
        for start in range(0, len(records), IN_A_PART):
            chosen = [(each, *self._choose(each)) for each in records[start : start + IN_A_PART]]
            whole = (line for _, lines, full in chosen if full for line in lines.values())
            shades = shaded(self._model, (e.text for e in whole if e.text and e.weight >= NOTABLE))
            yield pack([_thread(each, lines, shades, full) for each, lines, full in chosen])

    def summary(self) -> dict[str, object]:
        return {"inAPart": IN_A_PART, "inFull": self._in_full, "inBrief": self._in_brief}

    def _choose(self, record: Record) -> tuple[dict[Key, Line], bool]:
        """Its comments, and whether they are all that it has."""
        if self._spent >= IN_BRIEF:
            return {}, False
        full = self._spent < IN_FULL
        lines = record.lines
        if not full:
            lines = {key: e for key, e in record.foremost(EVIDENCE).items() if e.is_evidence}
        self._spent += _size(lines.values(), LONGEST if full else LONGEST_IN_BRIEF)
        self._in_full, self._in_brief = self._in_full + full, self._in_brief + (not full)
        return lines, full


def _size(lines: Iterable[Line], longest: int) -> int:
    return sum(OVERHEAD + min(len(line.text), longest) + len(line.url or "") for line in lines)


def _thread(
    record: Record, lines: dict[Key, Line], shades: Mapping[str, list[Piece]], full: bool
) -> dict[str, object]:
    keys = sorted(lines, key=lambda key: lines[key].ts)
    places = {(session, id_hash(comment)): at for at, (session, comment) in enumerate(keys)}
    comments = []
    for key in keys:
        line = lines[key]
        shown = show(line, shades if full else {}, LONGEST if full else LONGEST_IN_BRIEF)
        shown.stance, shown.parent = record.stance(line), places.get((key[0], line.replies or -1))
        if shown.parent is not None:
            shown.replies_to = lines[keys[shown.parent]].user_id
        if record.kind == "campaign":
            shown.session = key[0]
        comments.append(shown)
    return {
        "alerts": [each[1:] for each in record.sent],
        "threshold": record.threshold,
        "meta": list((record.meta or {}).items()),
        "history": sorted(record.history.points, key=lambda point: point[0]),
        "scored": record.history.count,
        "comments": comments,
    }
