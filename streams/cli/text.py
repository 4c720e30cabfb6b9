"""Users' text stays text, in a terminal and in a spreadsheet."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"(?!-\d+$)\s*[=+\-@]")


def escape_controls(text: str, as_json: bool = False) -> str:
    """Control characters and direction overrides, spelled out as escapes."""
    if as_json:
        return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def cell(text: str) -> str:
    """An apostrophe goes before anything that a spreadsheet would run as a formula."""
    text = escape_controls(text)
    return f"'{text}" if _FORMULA.match(text) else text
