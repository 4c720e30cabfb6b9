"""The commands that choose the model: list, refit, roll back and freeze."""

from collections.abc import Callable

import msgspec

from streams.bus.admin import workers
from streams.bus.control.log import FROZEN, ControlLog
from streams.bus.kafka.records import STARTER, Active, Frozen, Heartbeat, Refit, StoredModel
from ucd_core.errors import UcdError


class Listed(msgspec.Struct):
    """A model that can be made the active one."""

    version: str
    active: bool
    source: str
    at: float | None = None


class Catalogue(msgspec.Struct):
    """What `ucd models --json` prints."""

    models: list[Listed]
    refits: list[Refit]


def catalogue(control: ControlLog) -> Catalogue:
    active = control.active.version
    whole = [m for m in control.every(StoredModel).values() if m.first_offset is not None]
    listed = [Listed(m.version, m.version == active, m.source, m.at) for m in whole]
    return Catalogue([Listed(STARTER, active == STARTER, "built in"), *listed], control.refits)


def refit(control: ControlLog) -> Refit:
    if control.frozen:
        raise UcdError("the model is frozen: run `ucd unfreeze` first")
    workers.require_worker(control)
    return control.request_refit("operator")


def await_outcome(control: ControlLog, asked: Refit, on_stage: Callable[[str], None]) -> Refit:
    """A promotion has its outcome once every worker has switched, or has failed to."""

    def decided(heard: list[Heartbeat]) -> bool:
        now = control.every(Refit)[asked.id]
        on_stage(now.detail or now.state)
        waiting = control.active.version == now.version and now.state == "promoted"
        return not now.pending and (
            not waiting or all(each.model == now.version or each.model_error for each in heard)
        )

    workers.wait_until(control, decided)
    return control.every(Refit)[asked.id]


def rollback(control: ControlLog, version: str | None) -> str:
    """Automatic refits then stay off until `unfreeze`, a promotion or a refit by hand."""
    active = control.active
    if version is None:
        if active.version == STARTER and not active.earlier:
            raise UcdError("the starter is active, and there is nothing earlier to return to")
        version = next(iter(active.earlier), STARTER)
    version = STARTER if version.startswith(f"{STARTER}-") else version
    if version not in [each.version for each in catalogue(control).models]:
        raise UcdError(f"there is no model {version}: `ucd models` lists them")
    earlier = (
        active.earlier[active.earlier.index(version) + 1 :]
        if version in active.earlier
        else active.earlier
    )
    control.put(Active(version, earlier, held=True, at=control.clock.now()))
    return version


def freeze(control: ControlLog) -> None:
    """A refit is ended here too, as it may be what is keeping the workers down."""
    control.put(Frozen(control.clock.now()))
    while pending := control.pending_refit:
        control.put(msgspec.structs.replace(pending, state="rejected", detail=FROZEN), pending.id)


def unfreeze(control: ControlLog) -> None:
    control.delete(Frozen)
    if control.active.held:
        control.put(msgspec.structs.replace(control.active, held=False))
