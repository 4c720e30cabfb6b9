"""The control topic: a small compacted log that workers and commands share as a notice board."""

import hashlib
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from kafka import KafkaConsumer, KafkaProducer

from streams.bus.kafka import clients, records
from streams.bus.kafka.records import (
    CONTROL_KINDS,
    OWN,
    Active,
    Communities,
    DriftState,
    Erasure,
    ErasureKey,
    Frozen,
    Kind,
    Refit,
)
from streams.bus.kafka.topics import Names
from streams.clock import SYSTEM, Clock
from streams.detect.erasure import Erasures
from streams.detect.reviews.precision import Tally
from streams.settings import Community, Settings
from ucd_core.errors import UcdError

ROLLBACK_DEPTH = 3
FROZEN = "the operator froze the model"
"""The detail of a refit that `ucd freeze` ended."""

log = logging.getLogger("ucd")


class ControlLog:
    """The latest record of each kind and name, as of the last `refresh`."""

    def __init__(
        self, settings: Settings, reader: KafkaConsumer, writer: KafkaProducer, clock: Clock
    ) -> None:
        self.settings, self.names = settings, Names.of(settings)
        self._reader, self.writer, self.clock = reader, writer, clock
        self._partition = clients.partitions_of(reader, self.names.control)[0]
        self._records: dict[type[msgspec.Struct], dict[str, msgspec.Struct]] = {
            kind: {} for kind in CONTROL_KINDS.values()
        }
        self._latest_erasure, self._erasures = -1, Erasures()
        reader.assign([self._partition])
        self.refresh()

    def refresh(self) -> None:
        end = self._reader.end_offsets([self._partition])[self._partition]
        for record in clients.read_up_to(self._reader, self._partition, end):
            prefix, _, name = (record.key or b"").decode(errors="replace").partition("/")
            try:
                kind = CONTROL_KINDS[prefix]
                if record.value is None:
                    self._records[kind].pop(name, None)
                else:
                    self._records[kind][name] = records.unpack(record.value, kind)
            except (LookupError, ValueError, TypeError, UcdError) as error:
                if isinstance(error, UcdError) and (record.value or b"").startswith(b"\x92"):
                    raise
                log.warning("skipped an unreadable control record at offset %d", record.offset)
                continue
            if kind is Erasure:
                self._latest_erasure = record.offset

    def put(self, record: msgspec.Struct, name: str = "") -> None:
        """Returns once it is stored."""
        self._send(records.control_key(type(record), name), records.pack(record))

    def delete(self, kind: type[msgspec.Struct], name: str = "") -> None:
        self._send(records.control_key(kind, name), None)

    def _send(self, key: bytes, value: bytes | None) -> None:
        self.writer.send(self.names.control, value, key).get(clients.REQUEST_MS / 1000)
        self.refresh()

    def every(self, kind: type[Kind]) -> dict[str, Kind]:
        """The records of one kind by name, in the order in which they first came."""
        return {name: each for name, each in self._records[kind].items() if isinstance(each, kind)}

    @property
    def active(self) -> Active:
        return self.every(Active).get("", Active())

    @property
    def frozen(self) -> bool:
        return bool(self._records[Frozen])

    @property
    def drift(self) -> DriftState:
        return self.every(DriftState).get("", DriftState())

    @property
    def refits(self) -> list[Refit]:
        return sorted(self.every(Refit).values(), key=lambda refit: refit.at)

    @property
    def pending_refit(self) -> Refit | None:
        return next((refit for refit in self.refits if refit.pending), None)

    @property
    def verdicts(self) -> int:
        """How many there are on known alerts."""
        counts = (pair for tally in self.every(Tally).values() for pair in tally.counts)
        return sum(count for each, count in counts if each.matched)

    @property
    def communities(self) -> dict[str, Community]:
        """Those in force: the operator's, or else the workers' own."""
        stored = self.every(Communities)
        found = stored.get("") or stored.get(OWN)
        return found.tables if found else {}

    def request_refit(self, cause: str) -> Refit:
        """A new request, or the one that is already waiting or running."""
        if not (refit := self.pending_refit):
            refit = Refit(secrets.token_hex(6), self.clock.now(), cause, verdicts=self.verdicts)
            self.put(refit, refit.id)
        return refit

    def activate(self, version: str) -> None:
        earlier = (v for v in (self.active.version, *self.active.earlier) if v != version)
        self.put(Active(version, tuple(earlier)[:ROLLBACK_DEPTH], at=self.clock.now()))

    @property
    def erasures(self) -> Erasures:
        """Their serial is the offset of the latest."""
        if self._erasures.serial != self._latest_erasure:
            times = {name: each.at for name, each in self.every(Erasure).items()}
            self._erasures = Erasures(self.erasure_key(), times, self._latest_erasure)
        return self._erasures

    def erasure_key(self) -> bytes:
        """Made on first use. If two are made at once, the first in the log stands."""
        given = self.settings.erasure_key
        secret = hashlib.sha256(given.get_secret_value().encode()).digest() if given else b""
        if not self._records[ErasureKey]:
            made = secret or secrets.token_bytes(32)
            self.put(ErasureKey(b"" if given else made, _check(made)), secrets.token_hex(4))
        stored = next(iter(self.every(ErasureKey).values()))
        if _check(secret or stored.secret) != stored.check:
            raise UcdError(
                "UCD_ERASURE_KEY must be as it was at the first erasure: the same, or unset"
            )
        return secret or stored.secret


def _check(secret: bytes) -> str:
    return hashlib.sha256(b"check" + secret).hexdigest()[:16]


@contextmanager
def open_control(settings: Settings, clock: Clock = SYSTEM) -> Iterator[ControlLog]:
    with clients.consumer(settings) as reader, clients.producer(settings) as writer:
        yield ControlLog(settings, reader, writer, clock)
