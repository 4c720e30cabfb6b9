"""How a refit ended."""

from typing import Literal

import msgspec


class Outcome(msgspec.Struct):
    state: Literal["promoted", "rejected", "failed"]
    detail: str
    figures: dict[str, float] = {}
