"""What the operator's commands do. They need only the broker."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from kafka import errors

from streams.bus.control.log import ControlLog
from streams.bus.kafka import clients, records
from streams.bus.kafka.records import (
    STARTER,
    Active,
    Erasure,
    Frozen,
    Heartbeat,
    Refit,
    StoredModel,
)
from streams.stored import digest
from ucd_core.errors import UcdError

POLL_SECONDS = 0.5
ABSENCE_SECONDS = 60.0
"""How long a command that is waiting bears with there being no worker, as during a restart."""


class NoWorker(UcdError):
    def __init__(self, also: str = "") -> None:
        super().__init__(f"no worker is running: start `ucd worker`{also}")


class WorkerStatus(msgspec.Struct):
    id: str
    ready: bool
    model: str | None = None
    model_error: str | None = None
    partitions: list[int] = []
    open_sessions: int = 0


class Status(msgspec.Struct):
    workers: list[WorkerStatus]
    lag: int
    model: str
    frozen: bool
    held_by_rollback: bool
    drift: dict[str, float]
    last_drift: float | None
    last_refit: Refit | None
    comments_last_hour: int
    alerts_last_hour: int


class Listed(msgspec.Struct):
    version: str
    active: bool
    source: str
    at: float | None = None


class Catalogue(msgspec.Struct):
    models: list[Listed]
    refits: list[Refit]


def catalogue(control: ControlLog) -> Catalogue:
    active = control.active.version
    whole = [m for m in control.every("model", StoredModel).values() if m.first_offset is not None]
    listed = [Listed(m.version, m.version == active, m.source, m.at) for m in whole]
    return Catalogue([Listed(STARTER, active == STARTER, "built in"), *listed], control.refits)


def _of_group(control: ControlLog, ask: Callable[[Any, str], Any]) -> Any:
    """On a new cluster, the first question is what makes the group's coordinator."""
    with clients.admin(control.settings) as admin:
        for _ in range(10):
            with suppress(
                errors.CoordinatorNotAvailableError,
                errors.CoordinatorLoadInProgressError,
                errors.NotCoordinatorError,
            ):
                return ask(admin, control.names.group)[control.names.group]
            time.sleep(POLL_SECONDS)
        raise errors.CoordinatorNotAvailableError


def pulses(control: ControlLog) -> dict[str, Heartbeat | None]:
    """Each member of the workers' group, with its latest report."""
    group = _of_group(control, lambda admin, name: admin.describe_groups([name]))
    latest: dict[str, Heartbeat | None] = {member["client_id"]: None for member in group["members"]}
    if latest:
        with clients.consumer(control.settings) as reader:
            for record in clients.read_topic(reader, control.names.pulses, last=20 * len(latest)):
                if (pulse := records.unpack(record.value, Heartbeat)).worker in latest:
                    latest[pulse.worker] = pulse
    return latest


def require_worker(control: ControlLog) -> None:
    if not pulses(control):
        raise NoWorker


def lag(control: ControlLog) -> int:
    """Input records that are not yet covered by a checkpoint."""
    names = control.names
    with clients.consumer(control.settings) as reader:
        topics = names.comments, names.rerouted, names.follows
        inputs = [each for topic in topics for each in clients.partitions_of(reader, topic)]
        committed = _of_group(control, lambda admin, name: admin.list_group_offsets(name))
        starts, ends = reader.beginning_offsets(inputs), reader.end_offsets(inputs)
    return sum(
        ends[tp] - max(starts[tp], committed[tp].offset if tp in committed else 0) for tp in inputs
    )


def status(control: ControlLog) -> Status:
    latest = pulses(control)
    heard = [pulse for pulse in latest.values() if pulse]
    workers = [
        WorkerStatus(name, p.ready, p.model, p.model_error, p.partitions, p.open_sessions)
        if p
        else WorkerStatus(name, False)
        for name, p in sorted(latest.items())
    ]
    return Status(
        workers,
        lag(control),
        control.active.version,
        control.frozen,
        control.active.held,
        control.drift.shifts,
        control.drift.last_alarm,
        next(reversed(control.refits), None),
        sum(pulse.comments_last_hour for pulse in heard),
        sum(pulse.raised_last_hour for pulse in heard),
    )


def refit(control: ControlLog) -> Refit:
    if control.frozen:
        raise UcdError("the model is frozen: run `ucd unfreeze` first")
    require_worker(control)
    return control.request_refit("operator")


def _wait(control: ControlLog, done: Callable[[list[Heartbeat]], bool]) -> None:
    seen = time.monotonic()
    while True:
        control.refresh()
        latest = pulses(control)
        if latest and all(latest.values()) and done([p for p in latest.values() if p]):
            return
        seen = time.monotonic() if latest else seen
        if time.monotonic() - seen > ABSENCE_SECONDS:
            raise NoWorker(", which will take up the request")
        time.sleep(POLL_SECONDS)


def await_outcome(control: ControlLog, asked: Refit, on_stage: Callable[[str], None]) -> Refit:
    """A promotion has its outcome once every worker has switched, or has failed to."""

    def decided(heard: list[Heartbeat]) -> bool:
        now = control.every("refit", Refit)[asked.id]
        on_stage(now.detail or now.state)
        waiting = control.active.version == now.version and now.state == "promoted"
        return not now.pending and (
            not waiting or all(p.model == now.version or p.model_error for p in heard)
        )

    _wait(control, decided)
    return control.every("refit", Refit)[asked.id]


def rollback(control: ControlLog, version: str | None) -> str:
    """Automatic refits then stay off until `unfreeze`, a promotion or a refit by hand."""
    active = control.active
    if version is None:
        if active.version == STARTER and not active.earlier:
            raise UcdError("the starter is active, and there is nothing earlier to return to")
        version = next(iter(active.earlier), STARTER)
    version = STARTER if version.startswith(f"{STARTER}-") else version
    stored = control.every("model", StoredModel).get(version)
    if version != STARTER and (stored is None or stored.first_offset is None):
        raise UcdError(f"there is no model {version}: `ucd models` lists them")
    earlier = (
        active.earlier[active.earlier.index(version) + 1 :]
        if version in active.earlier
        else active.earlier
    )
    control.put("active", Active(version, earlier, held=True, at=time.time()))
    return version


def freeze(control: ControlLog, frozen: bool) -> None:
    control.put("frozen", Frozen(time.time()) if frozen else None)
    if not frozen and control.active.held:
        control.put("active", msgspec.structs.replace(control.active, held=False))


def erase(control: ControlLog, user: str, wait: bool) -> None:
    """The id itself is never sent: workers find it by hashing the ids that they hold."""
    control.put(f"erased/{digest(control.erasure_key(), user)}", Erasure(time.time()))
    serial, names = control.latest_erasure, control.names
    if not pulses(control):
        raise NoWorker(". The erasure is recorded, and will be carried out then")
    with clients.consumer(control.settings) as reader:
        counts = [
            len(clients.partitions_of(reader, topic)) for topic in (names.comments, names.follows)
        ]

    def finished(heard: list[Heartbeat]) -> bool:
        owned = (
            {n for p in heard for n in p.partitions},
            {n for p in heard for n in p.follow_partitions},
        )
        return all(p.erasures >= serial for p in heard) and list(map(len, owned)) == counts

    if wait:
        _wait(control, finished)
