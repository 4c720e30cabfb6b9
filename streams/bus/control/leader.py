"""The worker that owns partition 0 leads: it alone watches for drift and runs refits."""

import logging
import time
from contextlib import ExitStack
from typing import Self

from streams.bus import metrics
from streams.bus.control import models
from streams.bus.control.log import ControlLog
from streams.bus.control.trainer_process import TrainerProcess
from streams.bus.kafka import clients, records
from streams.bus.kafka.records import STARTER, DriftState, Heartbeat, Refit, RefitState
from streams.detect.drift.monitor import Monitor
from ucd_core.bundle import Bundle
from ucd_core.errors import UcdError

SAVE_SECONDS, NEWS_SECONDS = 10.0, 2.0
ABANDONED_SECONDS = 8.0
"""A new leader waits this long for the old one to stop its trainer, before it starts its own."""
KEPT_OUTCOMES = 20
log = logging.getLogger("ucd")


class Leader:
    def __init__(self, control: ControlLog) -> None:
        self._control, self._settings = control, control.settings
        self._state = state = control.drift
        self._monitor = Monitor(
            self._settings.refit_cool_down, state.history, state.last_alarm, state.held
        )
        self._trainer: TrainerProcess | None = None
        self._began = self._saved = self._told = time.monotonic()
        self._unsaved = False

    def __enter__(self) -> Self:
        self._stack = ExitStack()
        self._pulses = self._stack.enter_context(clients.consumer(self._settings))
        partition = clients.partitions_of(self._pulses, self._control.names.pulses)[0]
        self._pulses.assign([partition])
        self._pulses.seek(partition, self._state.next_pulse)
        return self

    def __exit__(self, *error: object) -> None:
        if self._trainer:
            self._trainer.close()
        self._stack.close()

    def step(self, model: str) -> None:
        control = self._control
        if model != self._state.model:  # what was observed describes another model
            self._state.model, self._monitor.held, self._unsaved = model, None, True
            self._monitor.reset()
        automatic = self._settings.auto_refit and not control.frozen and not control.active.held
        if (cause := self._watch() or self._first_fit()) and automatic:
            control.request_refit(cause)
        if self._trainer:
            self._attend(self._trainer)
        elif pending := [refit for refit in control.refits if refit.pending]:
            self._begin(pending[0])

    def _watch(self) -> str | None:
        state, monitor, cause = self._state, self._monitor, None
        for batch in self._pulses.poll(timeout_ms=10).values():
            for record in batch:
                try:
                    pulse = records.unpack(record.value, Heartbeat)
                except (LookupError, ValueError, TypeError, UcdError):
                    continue
                state.next_pulse, state.comments = (
                    record.offset + 1,
                    state.comments + pulse.comments,
                )
                self._unsaved |= bool(pulse.comments or pulse.observations)
                for values in pulse.observations if pulse.model == state.model else ():
                    if drift := monitor.update(time.time(), values):
                        log.info("drift", extra={"signal": drift.signal, "shift": drift.shift})
                        cause = f"drift in {drift.signal}"
        if cause or (self._unsaved and time.monotonic() - self._saved > SAVE_SECONDS):
            self._save()
        return cause

    def _save(self) -> None:
        state, monitor = self._state, self._monitor
        history = [list(values) for values in monitor.history]
        saved = DriftState(
            state.model,
            state.next_pulse,
            state.comments,
            history,
            monitor.last_alarm,
            monitor.held,
            monitor.shifts(),
        )
        self._control.put("drift", saved)
        self._saved, self._unsaved = time.monotonic(), False
        for signal, shift in saved.shifts.items():
            metrics.DRIFT.labels(signal).set(shift)

    def _first_fit(self) -> str | None:
        refits, settings = self._control.refits, self._settings
        rested = not refits or time.time() - refits[-1].at > settings.refit_cool_down
        enough = self._state.comments >= settings.first_fit_comments
        return (
            "first fit" if self._control.active.version == STARTER and rested and enough else None
        )

    def _begin(self, refit: Refit) -> None:
        if refit.state == "running":
            if time.monotonic() - self._began < ABANDONED_SECONDS:
                return
            log.warning("starting again a refit whose worker has gone")
        self._trainer = TrainerProcess(self._settings, refit, self._control.active)
        self._record(refit, "running", "starting")

    def _attend(self, trainer: TrainerProcess) -> None:
        refit, control, outcome = trainer.refit, self._control, trainer.outcome()
        if outcome is None:
            if trainer.stage != refit.detail and time.monotonic() - self._told > NEWS_SECONDS:
                self._record(refit, "running", trainer.stage)
            return
        state: RefitState = outcome.state
        detail, refit.figures = outcome.detail, outcome.figures
        if state == "promoted":
            refit.version = models.upload(control, Bundle.read(trainer.folder), refit.cause)
            if control.frozen or control.active != trainer.against:
                state, detail = "rejected", "the operator froze or changed the model meanwhile"
            else:
                models.promote(control, refit.version)
        trainer.close()
        self._trainer = None
        if state != "promoted" and refit.cause.startswith("drift"):
            self._monitor.held = (
                refit.cause.rpartition(" ")[2],
                0.0,
            )  # ask again after the cool-down
        self._record(refit, state, detail)
        metrics.REFITS.labels(state).inc()
        log.info("refit %s: %s", state, detail)
        for old in control.refits[:-KEPT_OUTCOMES]:
            control.put(f"refit/{old.id}", None)

    def _record(self, refit: Refit, state: RefitState, detail: str) -> None:
        refit.state, refit.detail, self._told = state, detail, time.monotonic()
        self._control.put(f"refit/{refit.id}", refit)
