"""The control topic: a small compacted log that workers and commands share as a notice board."""

import hashlib
import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from streams.bus.kafka import clients, records
from streams.bus.kafka.records import (
    Active,
    DriftState,
    Erasure,
    ErasureKey,
    Frozen,
    Record,
    Refit,
    StoredModel,
)
from streams.bus.kafka.topics import Names
from streams.settings import Settings
from ucd_core.errors import UcdError

ROLLBACK_DEPTH = 3

_KINDS: dict[str, type[msgspec.Struct]] = {
    "active": Active,
    "frozen": Frozen,
    "model": StoredModel,
    "refit": Refit,
    "erased": Erasure,
    "key": ErasureKey,
    "drift": DriftState,
}
log = logging.getLogger("ucd")


class ControlLog:
    """The latest record of each key, as of the last `refresh`. A key is `kind` or `kind/name`."""

    def __init__(self, settings: Settings, reader: Any, writer: Any) -> None:
        self.settings, self.names, self.writer = settings, Names.of(settings), writer
        self._reader = reader
        self._partition = clients.partitions_of(reader, self.names.control)[0]
        self._records: dict[str, dict[str, Any]] = {kind: {} for kind in _KINDS}
        self.latest_erasure = -1  # an offset
        reader.assign([self._partition])
        self.refresh()

    def refresh(self) -> None:
        end = self._reader.end_offsets([self._partition])[self._partition]
        for record in clients.read_up_to(self._reader, self._partition, end):
            kind, _, name = (record.key or b"").decode(errors="replace").partition("/")
            try:
                if record.value is None:
                    self._records[kind].pop(name, None)
                else:
                    self._records[kind][name] = records.unpack(record.value, _KINDS[kind])
            except (LookupError, ValueError, TypeError, UcdError) as error:
                if isinstance(error, UcdError) and record.value.startswith(b"\x92"):
                    raise
                log.warning("skipped an unreadable control record at offset %d", record.offset)
                continue
            if kind == "erased":
                self.latest_erasure = record.offset

    def put(self, key: str, record: msgspec.Struct | None) -> None:
        """Write a record, or delete it, and wait until it is stored."""
        value = records.pack(record) if record is not None else None
        self.writer.send(self.names.control, value, key.encode()).get(clients.REQUEST_MS / 1000)
        self.refresh()

    def every(self, kind: str, of: type[Record]) -> dict[str, Record]:
        """The records of one kind by name, in the order in which they first came."""
        return dict(self._records[kind])

    @property
    def active(self) -> Active:
        return self.every("active", Active).get("", Active())

    @property
    def frozen(self) -> bool:
        return bool(self._records["frozen"])

    @property
    def drift(self) -> DriftState:
        return self.every("drift", DriftState).get("", DriftState())

    @property
    def refits(self) -> list[Refit]:
        return sorted(self.every("refit", Refit).values(), key=lambda refit: refit.at)

    def request_refit(self, cause: str) -> Refit:
        """A new request, or the one that is already waiting or running."""
        for refit in self.refits:
            if refit.pending:
                return refit
        refit = Refit(secrets.token_hex(6), time.time(), cause)
        self.put(f"refit/{refit.id}", refit)
        return refit

    def activate(self, version: str) -> None:
        earlier = (v for v in (self.active.version, *self.active.earlier) if v != version)
        self.put("active", Active(version, tuple(earlier)[:ROLLBACK_DEPTH], at=time.time()))

    def erasure_key(self) -> bytes:
        """Made on first use. If two are made at once, the first in the log stands."""
        given = self.settings.erasure_key
        secret = hashlib.sha256(given.get_secret_value().encode()).digest() if given else b""
        if not self._records["key"]:
            made = secret or secrets.token_bytes(32)
            self.put(
                f"key/{secrets.token_hex(4)}", ErasureKey(b"" if given else made, _check(made))
            )
        stored = next(iter(self.every("key", ErasureKey).values()))
        if _check(secret or stored.secret) != stored.check:
            raise UcdError(
                "UCD_ERASURE_KEY must be as it was at the first erasure: the same, or unset"
            )
        return secret or stored.secret


def _check(secret: bytes) -> str:
    return hashlib.sha256(b"check" + secret).hexdigest()[:16]


@contextmanager
def open_control(settings: Settings) -> Iterator[ControlLog]:
    with clients.consumer(settings) as reader, clients.producer(settings) as writer:
        yield ControlLog(settings, reader, writer)
