"""The values of fields, as databases, spreadsheets and data frames write them."""

import re
from contextlib import suppress

from streams.events import COUNT_FIELDS, ID_FIELDS
from streams.wire import BadEvent, fields_of

_NULLS = frozenset(["\\N", "NULL", "null", "None", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "-"])
_OPTIONAL = frozenset(["comment_id", "reply_to", "mentions", "meta", "by", *COUNT_FIELDS])
_EXPONENT = re.compile(r"(\d)(?:[.,](\d{1,30}))?[Ee]\+(\d\d)")
_WHOLE = re.compile(r"(\d{1,19}|\d{1,3}([,. '\xa0\u202f])\d{3}(?:\2\d{3}){0,5})(?:[.,]00?)?")
_WITH_POINT = re.compile(r"\d+\.0")
_DECIMAL_COMMA = re.compile(r"\d{5,},\d+")
_MENTION = re.compile(r""""((?:\\.|[^"\\])*+)"?|'([^']*+)'?|([^\s,;|\[\]{}"]++)""")


def value_of(name: str, cell: str) -> object:
    """None where the cell is empty. What cannot be understood is left for validation to name."""
    if name == "text":
        return cell.replace("\r\n", "\n")
    if not (cell := cell.strip()) or (name in _OPTIONAL and cell in _NULLS):
        return None
    if "+" in cell and not name.startswith("meta") and (number := _EXPONENT.fullmatch(cell)):
        first, decimals, exponent = number.groups("")
        if name not in COUNT_FIELDS and (name != "ts" or len(decimals) < int(exponent)):
            raise BadEvent(f"a spreadsheet rounded `{name}` to {cell}: export that column as text")
        return float(f"{first}.{decimals}e{exponent}")
    if name == "ts":
        return _time(cell)
    if name in ID_FIELDS:
        return _id(cell)
    if name in COUNT_FIELDS:
        return int(digits) if (digits := _whole(cell)) else cell
    if name == "mentions":
        return _mentions(cell)
    if name == "meta":
        with suppress(BadEvent):
            return fields_of(cell.encode())
    return cell.lower() if name in ("type", "by") else cell


def _id(cell: str) -> str:
    """A data frame writes 41 as 41.0 in a column that has gaps."""
    return cell[:-2] if cell.endswith(".0") and _WITH_POINT.fullmatch(cell) else cell


def _whole(cell: str) -> str | None:
    return re.sub(r"\D", "", found[1]) if (found := _WHOLE.fullmatch(cell)) else None


def _time(cell: str) -> str:
    if cell.isdigit():
        return cell
    if _DECIMAL_COMMA.fullmatch(cell):
        return cell.replace(",", ".")
    return (len(cell) > 10 and _whole(cell)) or cell


def _mentions(cell: str) -> list[str]:
    """From `41 42`, `{41,42}`, `["41", "42"]` or `('41', '42')`."""
    inner = cell[1:-1] if cell[0] + cell[-1] == "()" else cell
    return [
        re.sub(r"\\(.)", r"\1", double) or single or _id(bare)
        for double, single, bare in _MENTION.findall(inner)
        if (double or single or bare) and bare not in ("NULL", "null", "None")
    ]
