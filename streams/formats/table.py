"""Events in CSV or TSV, with the field names as columns. A row with no `type` is a comment."""

import re
from collections.abc import Iterator

from streams.events import COUNT_FIELDS, ID_FIELDS, BadEvent, Event, from_fields
from streams.formats.rows import read_rows
from streams.formats.source import Item, Options, Problem, Source
from ucd_core.errors import UcdError

FIELDS = ("type", "ts", "text", "mentions", "by", *ID_FIELDS, *COUNT_FIELDS)
COMMENT = ("session_id", "comment_id", "user_id", "text")

_COUNT = re.compile(r"(\d{1,16})(?:[.,]00?)?")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_DECIMAL_COMMA = re.compile(r"\d{9,},\d+")
_MENTION = re.compile(r"""[^\s,;|\[\]"']+""")
_SERIAL_DATE = re.compile(r"[3-6]\d{4}[.,]\d+")


def read(source: Source, options: Options) -> Iterator[Item]:
    for row in read_rows(source, ["ts"], options.columns):
        if row is None or isinstance(row, Problem):
            yield row
            continue
        if "type" not in row[1] and (absent := [name for name in COMMENT if name not in row[1]]):
            raise UcdError(
                f"{source.name} has no column {', '.join(absent)}: "
                f"pass --map {absent[0]}=YOUR_COLUMN"
            )
        try:
            yield _event(row[1])
        except BadEvent as error:
            hint = ": if a column has another name, pass --map" if "missing" in str(error) else ""
            yield source.problem(row[0], f"{error}{hint}")


def _event(cells: dict[str, str]) -> Event:
    fields = {name: value for name in FIELDS if (value := cells.get(name, "").strip())}
    fields["type"] = fields.get("type", "comment").lower()
    if "by" in fields:
        fields["by"] = fields["by"].lower()
    if "text" in cells:
        fields["text"] = cells["text"].replace("\r\n", "\n")
    for name in ("ts", *ID_FIELDS):
        if "E+" in fields.get(name, "") and _ROUNDED.fullmatch(fields[name]):
            raise BadEvent(
                f"a spreadsheet rounded `{name}` to {fields[name]}: export that column as text"
            )
    if _DECIMAL_COMMA.fullmatch(ts := fields.get("ts", "")):
        fields["ts"] = ts.replace(",", ".")
    elif _SERIAL_DATE.fullmatch(ts):
        raise BadEvent(f"`ts` {ts} looks like a spreadsheet's day number: export it as ISO 8601")
    parsed: dict[str, object] = {}
    if "mentions" in fields:
        parsed["mentions"] = _MENTION.findall(fields["mentions"])
    for name in COUNT_FIELDS:
        if name in fields:
            if not (count := _COUNT.fullmatch(fields[name])):
                raise BadEvent(f"`{name}` must be a whole number with no separators")
            parsed[name] = int(count[1])
    return from_fields(fields | parsed)
