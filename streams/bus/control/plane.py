"""A worker's link to the control topic. It runs in a thread of its own, so scoring never waits."""

import logging
import secrets
import shutil
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack

import torch

from streams.bus import metrics
from streams.bus.control import models
from streams.bus.control.leader import Leader
from streams.bus.control.log import ControlLog, open_control
from streams.bus.control.tables import erasures_of
from streams.bus.kafka import clients, records
from streams.bus.kafka.records import STARTER, Heartbeat
from streams.detect.erasure import Erasures
from streams.settings import Settings
from ucd_core.errors import UcdError
from ucd_core.model import Model

BEAT_SECONDS, RETRY_SECONDS = 0.5, 30.0
HANDOVER_SECONDS = 5.0
"""A leader keeps its trainer this long without partition 0, so a rebalance need not end a refit."""
log = logging.getLogger("ucd")


class ControlPlane:
    """The worker reads `model` and `erasures`, and calls `count` and `report`."""

    model: Model

    def __init__(self, settings: Settings, device: torch.device) -> None:
        self._settings, self._device = settings, device
        self.worker_id = f"{socket.gethostname()}-{secrets.token_hex(3)}"
        self.erasures = -1, Erasures()  # with the control offset of the latest
        self._tried, self._tried_at = "", 0.0
        self._model_error: str | None = None
        self._pulses: deque[Heartbeat] = deque(maxlen=100)
        self._counts: deque[list[float]] = deque(maxlen=60)  # minute, comments, alerts raised
        self._comments = 0
        self._leading = False
        with open_control(settings) as control:
            self._follow(control)

    def count(self, comments: int, raised: int) -> None:
        minute = time.monotonic() // 60
        if not self._counts or self._counts[-1][0] != minute:
            self._counts.append([minute, 0, 0])
        self._counts[-1][1] += comments
        self._counts[-1][2] += raised
        self._comments += comments

    def report(
        self,
        ready: bool,
        model: str,
        partitions: list[int],
        follow_partitions: list[int],
        erased: int,
        open_sessions: int,
        observations: list[list[float]],
    ) -> None:
        recent = [row for row in self._counts if row[0] > time.monotonic() // 60 - 60]
        comments, raised = (int(sum(row[column] for row in recent)) for column in (1, 2))
        self._pulses.append(
            Heartbeat(
                self.worker_id,
                time.time(),
                ready,
                model,
                self._model_error,
                partitions,
                follow_partitions,
                erased,
                open_sessions,
                self._comments,
                observations,
                comments,
                raised,
            )
        )
        self._comments, self._leading = 0, ready and 0 in partitions

    def start(self, fail: Callable[[BaseException], None]) -> None:
        threading.Thread(target=self._run, args=(fail,), name="plane", daemon=True).start()

    def _run(self, fail: Callable[[BaseException], None]) -> None:
        while True:
            try:
                self._serve()
            except clients.Unreachable as error:
                log.warning("control: %s", error)
                time.sleep(1)
            except Exception as error:
                fail(error)

    def _serve(self) -> None:
        with open_control(self._settings) as control, ExitStack() as leadership:
            leader, led_at = None, 0.0
            while True:
                control.refresh()
                self._follow(control)
                while self._pulses:
                    control.writer.send(control.names.pulses, records.pack(self._pulses.popleft()))
                if self._leading:
                    leader = leader or leadership.enter_context(Leader(control))
                    leader.step(self.model.version)
                    led_at = time.monotonic()
                elif leader and time.monotonic() - led_at > HANDOVER_SECONDS:
                    leadership.close()
                    leader = None
                time.sleep(BEAT_SECONDS)

    def _follow(self, control: ControlLog) -> None:
        if control.latest_erasure > self.erasures[0]:
            shutil.rmtree(self._settings.teacher_cache, ignore_errors=True)
            self.erasures = control.latest_erasure, erasures_of(control)
        active = control.active
        retry = self._model_error and time.monotonic() - self._tried_at > RETRY_SECONDS
        if active.version != self._tried or retry:
            self._model_error = None
            for version in active.version, *active.earlier, STARTER:
                if self._load(control, version) or self._tried:
                    break  # a worker that already has a model keeps it
            self._tried, self._tried_at = active.version, time.monotonic()

    def _load(self, control: ControlLog, version: str) -> bool:
        try:
            self.model = models.download(control, version).open(self._device)
        except UcdError as error:
            if version == STARTER or isinstance(error, clients.Unreachable):
                raise
            self._model_error = str(error)
            log.error("%s", error)
            return False
        metrics.MODEL.info({"version": self.model.version})
        log.info("model loaded", extra={"model": self.model.version})
        return True
