"""Our own records. Dead letters are JSON, and the rest are msgpack: a format, then a map."""

from typing import Any, Literal, TypeVar

import msgpack
import msgspec

from streams.stored import check_format

FORMAT = 1
STARTER = "starter"
"""The version that names the model in each worker's own package."""

Record = TypeVar("Record")
RefitState = Literal["requested", "running", "promoted", "rejected", "failed"]


class Active(msgspec.Struct, frozen=True):
    version: str = STARTER
    earlier: tuple[str, ...] = ()  # what a rollback returns to, latest first
    held: bool = False  # by a rollback, against automatic refits
    at: float = 0


class Frozen(msgspec.Struct, frozen=True):
    at: float


class StoredModel(msgspec.Struct, frozen=True):
    version: str
    at: float
    source: str
    chunks: int
    sha256: str
    first_offset: int | None = None  # None until every chunk is written


class Refit(msgspec.Struct):
    id: str
    at: float
    cause: str
    state: RefitState = "requested"
    detail: str = ""
    version: str | None = None
    figures: dict[str, float] = {}

    @property
    def pending(self) -> bool:
        return self.state in ("requested", "running")


class Erasure(msgspec.Struct, frozen=True):
    at: float


class ErasureKey(msgspec.Struct, frozen=True):
    """`secret` is empty if the key comes from the settings. `check` shows that all agree on it."""

    secret: bytes
    check: str


class DriftState(msgspec.Struct):
    model: str = ""
    next_pulse: int = 0
    comments: int = 0
    history: list[list[float]] = []
    last_alarm: float | None = None
    held: tuple[str, float] | None = None
    shifts: dict[str, float] = {}


class Heartbeat(msgspec.Struct):
    """A worker's report, sent every second or so. It holds no text and no ids."""

    worker: str
    at: float
    ready: bool
    model: str
    model_error: str | None
    partitions: list[int]
    follow_partitions: list[int]
    erasures: int  # the control offset of the latest erasure that it has carried out
    open_sessions: int
    comments: int  # since the last pulse
    observations: list[list[float]]
    comments_last_hour: int
    raised_last_hour: int


class DeadLetter(msgspec.Struct):
    reason: str
    topic: str
    partition: int
    offset: int
    ts: float
    size: int
    value: bytes  # the record's start, base64 in JSON


def pack(record: msgspec.Struct) -> bytes:
    packed: bytes = msgpack.packb([FORMAT, msgspec.to_builtins(record, builtin_types=[bytes])])
    return packed


def unpack(data: bytes, kind: type[Record]) -> Record:
    check_format(data, FORMAT, "control record")
    fields: Any = msgpack.unpackb(data)[1]
    return msgspec.convert(fields, kind)
