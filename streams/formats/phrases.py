"""The operator's own phrases for the teacher: a TOML file with `hostile` and `kind` lists."""

from pathlib import Path

import msgspec

from ucd_core.errors import UcdError
from ucd_core.seeds import Example


class _Phrases(msgspec.Struct, forbid_unknown_fields=True):
    hostile: list[str] = []
    kind: list[str] = []


def read_phrases(path: str) -> list[Example]:
    try:
        phrases = msgspec.toml.decode(Path(path).read_text("utf-8-sig"), type=_Phrases)
    except (OSError, ValueError) as error:
        raise UcdError(f"cannot read the phrases in {path}: {error}") from None
    return [Example(t, 0.95) for t in phrases.hostile] + [Example(t, 0.01) for t in phrases.kind]
