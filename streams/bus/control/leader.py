"""The worker that owns partition 0 leads: it alone watches for drift and runs refits."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from streams.bus.control.drift import ClusterDrift
from streams.bus.control.log import FROZEN, ControlLog
from streams.bus.control.refits import RefitRunner
from streams.bus.kafka import clients
from streams.bus.kafka.positions import Loss
from streams.bus.kafka.records import OWN, PROMOTED, STARTER, Communities, StoredModel
from streams.detect.erasure import Erasures
from streams.settings import DAY
from ucd_core.config import Config

LOSSES_SHOWN = 30 * DAY
NEW_VERDICTS = 100
"""So many more than at the last refit start another."""
UPGRADE = "upgrade to the reader"


class Leader:
    """Decides when to refit. The need for one stands until a new model serves."""

    def __init__(self, control: ControlLog, drift: ClusterDrift, refits: RefitRunner) -> None:
        self._control, self._drift, self._refits = control, drift, refits
        own = Communities.of(control.settings.communities)
        if own.fits and own != control.every(Communities).get(OWN, Communities.of({})):
            control.put(own, OWN)

    def step(self, model: str, config: Config) -> None:
        """`model` is the version that this worker serves, and `config` is that model's."""
        control = self._control
        self._drift.step(model)
        if not control.frozen and not control.active.held:
            if model == control.active.version and config.reads_hostility and not config.use_reader:
                self._move_to_the_reader()
            if control.settings.auto_refit and (cause := self._cause()):
                control.request_refit(cause)
        self._refits.step()
        for name, loss in control.every(Loss).items():
            if control.clock.now() - loss.at > LOSSES_SHOWN:
                control.delete(Loss, name)

    def is_clear_of(self, erasures: Erasures) -> bool:
        return self._refits.is_clear_of(erasures)

    def _move_to_the_reader(self) -> None:
        """A refit of format 1 is fitted again, which keeps its slang, or else gives way to the
        starter. A model that the operator promoted stays."""
        control, active = self._control, self._control.active
        stored = control.every(StoredModel).get(active.version)
        if not stored or stored.source == PROMOTED or control.pending_refit:
            return
        tried = any(
            r.cause == UPGRADE and r.at >= active.at and r.detail != FROZEN for r in control.refits
        )
        if control.settings.auto_refit and not tried:
            control.request_refit(UPGRADE)
        else:
            control.activate(STARTER)

    def _cause(self) -> str | None:
        """After a refit that changed nothing, the next waits for a new alarm or the cool-down."""
        control, state = self._control, self._drift.state
        tried = [refit.at for refit in control.refits if refit.detail != FROZEN]
        rested = not tried or control.clock.now() - tried[-1] > control.settings.refit_cool_down
        if state.unanswered and (rested or (state.last_alarm or 0) > tried[-1]):
            return f"drift in {state.unanswered}"
        known = max((refit.verdicts for refit in control.refits[-1:]), default=0)
        if rested and control.verdicts >= known + NEW_VERDICTS:
            return "new verdicts"
        enough = state.comments >= control.settings.first_fit_comments
        return "first fit" if control.active.version == STARTER and rested and enough else None


@contextmanager
def lead(control: ControlLog) -> Iterator[Leader]:
    with clients.consumer(control.settings) as reader, closing(RefitRunner(control)) as refits:
        yield Leader(control, ClusterDrift(control, reader), refits)
