"""Explain a session from a live cluster."""

from contextlib import suppress
from dataclasses import replace
from statistics import mode

from streams.alerts import ID
from streams.bus.admin import feeds, workers
from streams.bus.control import models, tables
from streams.bus.control.log import ControlLog
from streams.bus.kafka.records import Heartbeat
from streams.detect.alerting.policy import Policy
from streams.detect.explanation import Explanation, explanation_of
from streams.detect.pipeline import Pipeline
from streams.runtime import use_one_thread
from ucd_core.config import Reading
from ucd_core.devices import pick_device
from ucd_core.errors import UcdError
from ucd_core.model import Model


def live_policy(control: ControlLog, heard: list[Heartbeat]) -> Policy:
    """The workers' threshold and communities, and not the shell's."""
    own = Policy.of(control.settings)
    threshold = mode([each.threshold or own.threshold for each in heard] or [own.threshold])
    return replace(own, threshold=threshold, communities=control.communities)


def live_model(control: ControlLog, device: str, reading: Reading) -> Model:
    use_one_thread()
    bundle = models.download(control, control.active.version)
    return bundle.open(pick_device(device), reading)


def explain_live(control: ControlLog, name: str, model: Model | None) -> Explanation | str:
    """As of the last checkpoint and, by default, by the active model. For a campaign, returns its
    target."""
    alert = None
    with suppress(UcdError):  # a session's id may look like an alert's, and need no right to alerts
        alert = feeds.find_alert(control.settings, name) if ID.fullmatch(name) else None
    if alert and alert.kind == "campaign":
        if not alert.target_user_id:
            raise UcdError("the target of that campaign was erased")
        return alert.target_user_id
    session_id = alert.session_id if alert else name
    heard = workers.require_worker(control) or workers.wait_until(control, bool)
    session = tables.find_session(control, session_id)
    if session is None:  # a new one is stored at the next checkpoint
        control.clock.sleep(control.settings.checkpoint_every)
        session = tables.find_session(control, session_id)
    if session is None:
        raise UcdError(
            f"no open session is called {session_id}: it may be closed, or still on its way"
        )
    model = model or live_model(control, "cpu", control.settings.reader)  # a GPU is slow to start
    pipeline = Pipeline(model, live_policy(control, heard))
    if pipeline.model.facts.graph:
        pipeline.scorer.graph = tables.read_graph(control)
    return explanation_of(pipeline, session)
