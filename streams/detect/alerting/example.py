"""What is kept of an incident that has alerted, to learn from if it gets a verdict."""

import msgspec


class Example(msgspec.Struct, array_like=True, gc=False):
    """The incident at its peak. It holds no text and no user's id."""

    incident_id: str
    score: float
    traits: bytes  # float16
