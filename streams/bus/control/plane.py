"""A worker's link to the control topic. It runs in a thread of its own, so scoring never waits."""

import logging
import secrets
import socket
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack

import torch

from streams.bus import metrics
from streams.bus.control import models
from streams.bus.control.leader import Leader, lead
from streams.bus.control.log import ControlLog, open_control
from streams.bus.kafka import records
from streams.bus.kafka.failures import Unreachable
from streams.bus.kafka.positions import Position
from streams.bus.kafka.records import STARTER, Communities, Heartbeat
from streams.clock import Clock, Timer
from streams.detect.erasure import Erasures
from streams.detect.reviews.precision import Tally
from streams.settings import Settings
from ucd_core.errors import UcdError
from ucd_core.model import Model

BEAT_SECONDS, RETRY_SECONDS = 0.5, 30.0
HANDOVER_SECONDS = 5.0
"""A leader keeps its trainer this long without partition 0, so a rebalance need not end a refit."""
log = logging.getLogger("ucd")


class ControlPlane:
    """The worker reads these attributes, and calls `report`."""

    model: Model
    model_error: str | None = None
    erasures: Erasures
    erased = -1  # the serial of the latest erasure that the trainer is clear of
    bookmarks: dict[str, Position]
    communities: Communities | None = None  # the operator's

    def __init__(self, settings: Settings, device: torch.device, clock: Clock) -> None:
        self._settings, self._device, self._clock = settings, device, clock
        self.worker_id = f"{socket.gethostname()}-{secrets.token_hex(3)}"
        self._tried, self._retry = "", Timer(clock, RETRY_SECONDS)
        self._heartbeats: deque[Heartbeat] = deque(maxlen=100)
        self._tallies: dict[int, Tally] = {}
        self._leading, self._reported = False, threading.Event()
        with open_control(settings, clock) as control:
            self._follow(control)

    def report(self, heartbeat: Heartbeat, tallies: dict[int, Tally]) -> None:
        self._heartbeats.append(heartbeat)
        self._tallies = tallies
        self._leading = heartbeat.ready and 0 in heartbeat.partitions
        self._reported.set()

    def start(self, fail: Callable[[BaseException], None]) -> None:
        threading.Thread(target=self._run, args=(fail,), name="control", daemon=True).start()

    def _run(self, fail: Callable[[BaseException], None]) -> None:
        while True:
            try:
                self._serve()
            except Unreachable as error:
                log.warning("control: %s", error)
                self._clock.sleep(1)
            except Exception as error:
                fail(error)

    def _serve(self) -> None:
        with open_control(self._settings, self._clock) as control, ExitStack() as leadership:
            leader: Leader | None = None
            handover = Timer(self._clock, HANDOVER_SECONDS)
            while True:
                control.refresh()
                self._follow(control)
                while self._heartbeats:
                    heartbeat = records.pack(self._heartbeats.popleft())
                    control.writer.send(control.names.heartbeats, heartbeat)
                for partition, tally in self._tallies.items():
                    if tally != control.every(Tally).get(str(partition), Tally()):
                        control.put(tally, str(partition))
                if self._leading:
                    leader = leader or leadership.enter_context(lead(control))
                    leader.step(self.model.version, self.model.config)
                    handover.restart()
                elif leader and handover.expired:
                    leadership.close()
                    leader = None
                if not leader or leader.is_clear_of(self.erasures):
                    self.erased = self.erasures.serial
                self._reported.wait(BEAT_SECONDS)
                self._reported.clear()

    def _follow(self, control: ControlLog) -> None:
        self.erasures, self.bookmarks = control.erasures, control.every(Position)
        self.communities, active = control.every(Communities).get(""), control.active
        if active.version != self._tried or (self.model_error and self._retry.expired):
            self.model_error = None
            for version in active.version, *active.earlier, STARTER:
                if self._load(control, version) or self._tried:
                    break  # a worker that already has a model keeps it
            self._tried = active.version
            self._retry.restart()

    def _load(self, control: ControlLog, version: str) -> bool:
        try:
            self.model = models.download(control, version).open(self._device, self._settings.reader)
        except UcdError as error:
            if version == STARTER or isinstance(error, Unreachable):
                raise
            self.model_error = str(error)
            log.error("%s", error)
            return False
        metrics.MODEL.info({"version": self.model.version})
        log.info("model loaded", extra={"model": self.model.version})
        return True
