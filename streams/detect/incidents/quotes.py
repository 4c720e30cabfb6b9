"""Tells a quotation of abuse from a copy of it. Raiders paste each other's lines, and are named."""

import re
from collections.abc import Sequence

from streams.detect.sessions.remarks import HOSTILE
from streams.detect.sessions.window import Entry

LONGEST, SHORTEST, LOOK_BACK = 1000, 8, 16
"""Characters that are compared, characters that make a quotation, and attacks that it may be of."""
_SET_OFF = re.compile(
    r"""["“„«「『`]([^"“”„«»「」『』`]++)|(?<!\w)['‘]((?:[^'’]|['’]\w)++)|(?:^\s*+>|[:：])([^:：\n]++)""",
    re.M,
)
_NOT_LETTERS = re.compile(r"[\W_]+")


def _plain(text: str) -> str:
    return _NOT_LETTERS.sub(" ", text[:LONGEST].casefold()).strip()


def quotes(entry: Entry, before: Sequence[Entry]) -> bool:
    """Whether it repeats another's attack in quotation marks, after a colon, or with their name."""
    attacks = [e for e in before if e.weight >= HOSTILE and e.user_id != entry.user_id]
    if not attacks:
        return False
    whole = f" {_plain(entry.text)} "
    parts = [_plain("".join(found)) for found in _SET_OFF.findall(entry.text[:LONGEST])]
    parts = [part for part in parts if len(part) >= SHORTEST]
    for attack in attacks[-LOOK_BACK:]:
        credited = f" {_plain(attack.user_id)} " in whole
        if (parts or credited) and not attack.text:  # it is gone, as when a bot logs a delete
            if parts and credited:
                return True
        elif (parts or credited) and len(said := _plain(attack.text)) >= SHORTEST:
            if any(part in said or said in part for part in parts):
                return True
            if credited and said in whole and f" {_plain(attack.user_id)} " not in f" {said} ":
                return True
    return False
