"""The CU Boulder Instagram data that the paper uses: Latin-1 CSV, with one session in each row."""

import html
import re
from collections.abc import Iterator
from pathlib import PurePath

from streams.events import from_fields
from streams.formats.dates import Calendar
from streams.formats.options import Item, Options
from streams.formats.rows import read_rows
from streams.formats.source import Problem, Source
from streams.wire import BadEvent

COMMENT_COLUMNS = 195
UNUSED = ("", "empety")

_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_AUTHOR = re.compile(r"\s*(?:<[^<>]+>\s*)+([^<>]+?)\s*(?:</[^<>]+>\s*)+")
_CREATED = re.compile(r"\(created[_ ]at:\s*([^()]*?)\s*\)\s*$")
_POSTED = re.compile(r"2?(0\d\d-\d\d-\d\d[ T][\d:]+)")


def session_id(source: Source, line: int, cells: dict[str, str]) -> str:
    return cells.get("_unit_id", "").strip() or f"{PurePath(source.name).stem}-{line}"


def read(source: Source, options: Options) -> Iterator[Item]:
    calendar = Calendar(source, options)
    for row in read_rows(source, ["clmn1"]):
        if row is None or isinstance(row, Problem):
            yield row
            continue
        line, cells = row
        drained, source.drained = source.drained, False
        for column, fields in _session(session_id(source, line, cells), cells):
            try:
                if fields is None:
                    raise BadEvent("expected an author in HTML, then text, then (created_at:…)")
                yield from_fields(fields | {"ts": calendar.seconds(fields["ts"])})
            except BadEvent as error:
                yield source.problem(line, f"{column}: {error}")
        source.drained = drained
        yield None


def _plain(markup: str) -> str:
    return html.unescape(_TAG.sub("", markup)).strip()


def _count(cell: str | None) -> int | None:
    digits = re.search(r"\d{1,15}", (cell or "").replace(",", ""))
    return int(digits[0]) if digits else None


def _comment(cell: str) -> dict[str, object] | None:
    author, created = _AUTHOR.match(cell), _CREATED.search(cell)
    if not author or not created:
        return None
    text = _plain(cell[author.end() : created.start()])
    return {
        "user_id": _plain(author[1]),
        "ts": created[1],
        "text": text,
    }


def _session(name: str, cells: dict[str, str]) -> Iterator[tuple[str, dict[str, object] | None]]:
    columns = (f"clmn{number}" for number in range(1, COMMENT_COLUMNS + 1))
    comments = {c: _comment(cells[c]) for c in columns if cells.get(c, "").strip() not in UNUSED}
    posted = _POSTED.search(cells.get("cptn_time", ""))
    ts = f"2{posted[1]}" if posted else next((c["ts"] for c in comments.values() if c), None)
    owner = {"user_id": _plain(cells.get("owner_id", "")) or f"owner of {name}", "ts": ts}
    caption = _plain(cells.get("owner_cmnt", ""))
    counts = {
        "followers": _count(cells.get("followed_by")),
        "following": _count(cells.get("follows")),
    }
    yield "followed_by", {"type": "profile", **owner, **counts}
    yield (
        "cptn_time",
        {
            "type": "post",
            "session_id": name,
            **owner,
            "text": None if caption in UNUSED else caption,
            "likes": _count(cells.get("likes")),
            "shares": _count(cells.get("shared_media")),
        },
    )
    for column, comment in comments.items():
        yield (
            column,
            comment and {"type": "comment", "session_id": name, "comment_id": column, **comment},
        )
