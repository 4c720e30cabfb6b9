"""Our own records. Dead letters are JSON, and the rest are msgpack: a format, then a map."""

import zlib
from collections.abc import Mapping
from typing import Literal, TypeVar

import msgpack
import msgspec

from streams.bus.kafka.clients import LARGEST_BATCH, Record
from streams.bus.kafka.positions import Loss, Position
from streams.detect.reviews.precision import Tally
from streams.settings import Community, communities_of
from streams.stored import check_format

FORMAT = 1
STARTER = "starter"
"""The version that names the model in each worker's own package."""
PROMOTED = "promoted by hand"
"""The source of a stored model that is no refit."""
OWN = "own"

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
    verdicts: int = 0  # that the cluster held when it was asked for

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


class Communities(msgspec.Struct, frozen=True):
    """Every community's rules, as compressed JSON. The record with no name is the operator's, and
    the one called `OWN` shows the leader's own."""

    packed: bytes

    @classmethod
    def of(cls, tables: Mapping[str, Community]) -> "Communities":
        plain = {name: each.model_dump(exclude_defaults=True) for name, each in tables.items()}
        return cls(zlib.compress(msgspec.json.encode(plain)))

    @property
    def tables(self) -> dict[str, Community]:
        return communities_of(msgspec.json.decode(zlib.decompress(self.packed)))

    @property
    def stamp(self) -> int:
        return zlib.crc32(self.packed)

    @property
    def fits(self) -> bool:
        return len(self.packed) <= LARGEST_BATCH


class Heartbeat(msgspec.Struct, kw_only=True):
    """A worker's report, sent every second or so. It holds no text and no ids."""

    worker: str
    at: float
    ready: bool
    model: str
    model_error: str | None
    threshold: float | None = None
    communities: int | None = None  # the stamp of the operator's, if they are in force
    partitions: list[int]
    follow_partitions: list[int]
    erasures: int  # the serial of the latest erasure that it has carried out
    open_sessions: int
    comments: int  # since the last heartbeat
    observations: list[list[float]]
    comments_last_hour: int
    raised_last_hour: int


class DeadLetter(msgspec.Struct):
    """A record that could not be used: why, and where it came from."""

    reason: str
    topic: str
    partition: int
    offset: int
    ts: float
    size: int
    value: bytes  # the record's start, base64 in JSON

    @classmethod
    def of(cls, record: Record, reason: str, now: float, most_bytes: int) -> "DeadLetter":
        value, origin = record.value or b"", (record.topic, record.partition, record.offset)
        return cls(reason, *origin, now, len(value), value[:most_bytes])

    @property
    def key(self) -> bytes:
        return f"{self.topic}/{self.partition}/{self.offset}".encode()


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
    "communities": Communities,
    "tally": Tally,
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
