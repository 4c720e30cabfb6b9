"""The cluster's drift monitor: fed by the workers' heartbeats, and kept on the control topic."""

import logging

import msgspec
from kafka import KafkaConsumer

from streams.bus import metrics
from streams.bus.control.log import ControlLog
from streams.bus.kafka import clients, records
from streams.bus.kafka.records import Heartbeat
from streams.clock import Timer
from streams.detect.drift.monitor import MEMORY, Monitor
from ucd_core.errors import UcdError

SAVE_SECONDS, SAVE_FULL_SECONDS = 10.0, 60.0
"""A longer history is saved less often, as every command reads the whole control topic."""
log = logging.getLogger("ucd")


class ClusterDrift:
    """Carries on from the last leader's `state`, and from the heartbeat that it had reached."""

    def __init__(self, control: ControlLog, reader: KafkaConsumer) -> None:
        self._control, self._reader = control, reader
        self.state = state = msgspec.structs.replace(control.drift)
        cool_down = control.settings.refit_cool_down
        self._monitor = Monitor(cool_down, state.history, state.last_alarm, state.held)
        self._saving, self._unsaved = Timer(control.clock, SAVE_SECONDS), False
        partition = clients.partitions_of(reader, control.names.heartbeats)[0]
        reader.assign([partition])
        reader.seek(partition, state.next_heartbeat)

    def step(self, model: str) -> None:
        state, alarm = self.state, self.state.last_alarm
        if changed := model != state.model:  # what was observed describes another model
            state.model, state.unanswered, self._monitor.held = model, None, None
            self._monitor.reset()
        for batch in self._reader.poll(timeout_ms=10).values():
            for record in batch:
                state.next_heartbeat = record.offset + 1
                try:
                    heartbeat = records.unpack(record.value, Heartbeat)
                except (LookupError, ValueError, TypeError, UcdError):
                    continue
                self._hear(heartbeat)
        if changed or state.last_alarm != alarm or (self._unsaved and self._saving.expired):
            self._save()

    def _hear(self, heartbeat: Heartbeat) -> None:
        state = self.state
        state.comments += heartbeat.comments
        self._unsaved |= bool(heartbeat.comments or heartbeat.observations)
        for values in heartbeat.observations if heartbeat.model == state.model else ():
            if drift := self._monitor.update(self._control.clock.now(), values):
                log.info("drift", extra={"signal": drift.signal, "shift": drift.shift})
                state.unanswered, state.last_alarm = drift.signal, drift.ts

    def _save(self) -> None:
        state, monitor = self.state, self._monitor
        state.history = [list(values) for values in monitor.history]
        state.held, state.shifts = monitor.held, monitor.shifts()
        self._control.put(state)
        wait = max(SAVE_SECONDS, SAVE_FULL_SECONDS * len(state.history) / MEMORY)
        self._saving, self._unsaved = Timer(self._control.clock, wait), False
        for signal, shift in state.shifts.items():
            metrics.DRIFT.labels(signal).set(shift)
