"""Our own records. Dead letters are JSON, and the rest are msgpack: a format, then a map."""

from typing import Literal, TypeVar

import msgpack
import msgspec

from streams.bus.kafka.positions import Loss, Position
from streams.stored import check_format

FORMAT = 1
STARTER = "starter"
"""The version that names the model in each worker's own package."""
PROMOTED = "promoted by hand"
"""The source of a stored model that is no refit."""

Kind = TypeVar("Kind", bound=msgspec.Struct)
RefitState = Literal["requested", "running", "promoted", "rejected", "failed"]


class Active(msgspec.Struct, frozen=True):
    """The model that every worker should score with."""

    version: str = STARTER
    earlier: tuple[str, ...] = ()  # what a rollback returns to, latest first
    held: bool = False  # by a rollback, against automatic refits
    at: float = 0


class Frozen(msgspec.Struct, frozen=True):
    """While this stands, no refit runs."""

    at: float


class StoredModel(msgspec.Struct, frozen=True):
    """A bundle on the models topic, and how to check it."""

    version: str
    at: float
    source: str
    chunks: int
    sha256: str
    first_offset: int | None = None  # None until every chunk is written


class Refit(msgspec.Struct):
    """One request for a refit, from its asking to its outcome."""

    id: str
    at: float
    cause: str
    state: RefitState = "requested"
    detail: str = ""
    version: str | None = None
    figures: dict[str, float] = {}
    tries: int = 0  # workers that have taken it up
    restarts: int = 0  # because a user in its sample was erased

    @property
    def pending(self) -> bool:
        return self.state in ("requested", "running")


class Erasure(msgspec.Struct, frozen=True):
    """When a user was erased. Its name is the keyed hash of their id."""

    at: float


class ErasureKey(msgspec.Struct, frozen=True):
    """`secret` is empty if the key comes from the settings. `check` shows that all agree on it."""

    secret: bytes
    check: str


class DriftState(msgspec.Struct):
    """What the leader has observed under one model, for the next leader to carry on from."""

    model: str = ""
    next_heartbeat: int = msgspec.field(default=0, name="next_pulse")
    comments: int = 0
    history: list[list[float]] = []
    last_alarm: float | None = None
    held: tuple[str, float] | None = None  # a change that waits for the cool-down
    shifts: dict[str, float] = {}
    unanswered: str | None = None  # the signal of an alarm that no new model has followed


class Heartbeat(msgspec.Struct, kw_only=True):
    """A worker's report, sent every second or so. It holds no text and no ids."""

    worker: str
    at: float
    ready: bool
    model: str
    model_error: str | None
    threshold: float | None = None
    partitions: list[int]
    follow_partitions: list[int]
    erasures: int  # the serial of the latest erasure that it has carried out
    open_sessions: int
    comments: int  # since the last heartbeat
    observations: list[list[float]]
    comments_last_hour: int
    raised_last_hour: int


class DeadLetter(msgspec.Struct):
    """A record that was not an event: why, and where it came from."""

    reason: str
    topic: str
    partition: int
    offset: int
    ts: float
    size: int
    value: bytes  # the record's start, base64 in JSON


CONTROL_KINDS: dict[str, type[msgspec.Struct]] = {
    "active": Active,
    "frozen": Frozen,
    "model": StoredModel,
    "refit": Refit,
    "erased": Erasure,
    "key": ErasureKey,
    "drift": DriftState,
    "read": Position,
    "lost": Loss,
}
_PREFIXES = {kind: prefix for prefix, kind in CONTROL_KINDS.items()}


def control_key(kind: type[msgspec.Struct], name: str = "") -> bytes:
    """On the control topic, a key is `kind` or `kind/name`."""
    return (f"{_PREFIXES[kind]}/{name}" if name else _PREFIXES[kind]).encode()


def pack(record: msgspec.Struct) -> bytes:
    packed: bytes = msgpack.packb([FORMAT, msgspec.to_builtins(record, builtin_types=[bytes])])
    return packed


def unpack(data: bytes, kind: type[Kind]) -> Kind:
    check_format(data, FORMAT, "control record")
    return msgspec.convert(msgpack.unpackb(data)[1], kind)
