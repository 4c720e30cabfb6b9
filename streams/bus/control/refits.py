"""Takes each requested refit to its outcome."""

import logging

from streams.bus import metrics
from streams.bus.control import models
from streams.bus.control.log import FROZEN, ControlLog
from streams.bus.control.trainer_process import TrainerProcess
from streams.bus.kafka.records import Refit, RefitState
from streams.clock import Timer
from streams.detect.erasure import Erasures
from streams.refit.outcome import Outcome
from ucd_core.bundle import Bundle

NEWS_SECONDS = 2.0
ABANDONED_SECONDS = 8.0
"""A new leader waits this long for the old one to stop its trainer, before it starts its own."""
MOST_TRIES = 3
"""A trainer that takes its worker down with it, as by using up the memory, cannot report that."""
MOST_RESTARTS = 2
"""For erasures. Any more wait for the refit instead, or a steady flow would never let it end."""
KEPT_OUTCOMES = 20
log = logging.getLogger("ucd")


class RefitRunner:
    """Runs one trainer at a time. All that outlives the worker is in the refit's record."""

    def __init__(self, control: ControlLog) -> None:
        self._control = control
        self._trainer: TrainerProcess | None = None
        self._abandoned = Timer(control.clock, ABANDONED_SECONDS)
        self._news = Timer(control.clock, NEWS_SECONDS)

    def step(self) -> None:
        refit = self._control.pending_refit
        if self._trainer and (not refit or refit.id != self._trainer.refit_id):
            self.close()  # a command has ended it
        if not refit:
            return
        if self._control.frozen:
            self._end(refit, "rejected", FROZEN)
        elif self._trainer:
            self._attend(refit, self._trainer)
        elif refit.state == "requested" or self._abandoned.expired:
            self._take_up(refit)

    def is_clear_of(self, erasures: Erasures) -> bool:
        """Whether it is certain that no trainer here holds anything of the erased users'."""
        return not self._trainer or self._trainer.clear_through >= erasures.serial

    def close(self) -> None:
        if self._trainer:
            self._trainer.close()
        self._trainer = None

    def _take_up(self, refit: Refit) -> None:
        if refit.tries >= MOST_TRIES:
            cause = "its worker may be running out of memory"
            self._end(refit, "failed", f"it was cut off {refit.tries} times: {cause}")
            return
        if refit.state == "running":
            log.warning("starting again a refit whose worker has gone")
        refit.tries += 1
        self._start(refit)

    def _start(self, refit: Refit) -> None:
        """The try is recorded first, in case the trainer ends this worker."""
        control = self._control
        self._record(refit, "running", "starting")
        self._trainer = TrainerProcess(control.settings, control.clock, refit.id, control.active)

    def _attend(self, refit: Refit, trainer: TrainerProcess) -> None:
        outcome, erasures = trainer.outcome(), self._control.erasures
        unchecked = outcome and outcome.state == "promoted" and not self.is_clear_of(erasures)
        if trainer.holds_erased and refit.restarts < MOST_RESTARTS:
            log.info("starting a refit again, as a user in its sample was erased")
            self.close()
            refit.restarts += 1
            self._start(refit)
        elif unchecked and not trainer.holds_erased and trainer.alive:
            return  # it has yet to compare its sample with the latest erasure
        elif outcome:
            self._conclude(refit, trainer, outcome)
        elif trainer.stage != refit.detail and self._news.expired:
            self._record(refit, "running", trainer.stage)

    def _conclude(self, refit: Refit, trainer: TrainerProcess, outcome: Outcome) -> None:
        control, refit.figures = self._control, outcome.figures
        if outcome.state == "promoted":
            refit.version = models.upload(control, Bundle.read(trainer.folder), refit.cause)
            if control.frozen or control.active != trainer.against:
                detail = FROZEN if control.frozen else "the operator changed the model meanwhile"
                outcome = Outcome("rejected", detail)
            else:
                models.promote(control, refit.version)
        self._end(refit, outcome.state, outcome.detail)

    def _end(self, refit: Refit, state: RefitState, detail: str) -> None:
        self.close()
        self._record(refit, state, detail)
        metrics.REFITS.labels(state).inc()
        log.info("refit %s: %s", state, detail)
        for old in self._control.refits[:-KEPT_OUTCOMES]:
            self._control.delete(Refit, old.id)

    def _record(self, refit: Refit, state: RefitState, detail: str) -> None:
        refit.state, refit.detail = state, detail
        self._news.restart()
        self._control.put(refit, refit.id)
