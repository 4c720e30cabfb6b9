"""How a refit ended."""

from typing import Literal

import msgspec


class Outcome(msgspec.Struct):
    """Whether a candidate may serve, why, and the gate's figures."""

    state: Literal["promoted", "rejected", "failed"]
    detail: str
    figures: dict[str, float] = {}
