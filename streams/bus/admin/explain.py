"""Explain a session from a live cluster."""

from dataclasses import replace
from statistics import mode

from streams.bus.admin import workers
from streams.bus.control import models, tables
from streams.bus.control.log import ControlLog
from streams.bus.kafka.records import Heartbeat
from streams.detect.alerting.policy import Policy
from streams.detect.explanation import Explanation, explanation_of
from streams.detect.pipeline import Pipeline
from ucd_core.errors import UcdError
from ucd_core.model import Model, pick_device


def live_policy(control: ControlLog, heard: list[Heartbeat]) -> Policy:
    """The workers' threshold and communities, and not the shell's."""
    own = Policy.of(control.settings)
    threshold = mode([each.threshold or own.threshold for each in heard] or [own.threshold])
    return replace(own, threshold=threshold, communities=control.communities)


def live_model(control: ControlLog) -> Model:
    bundle = models.download(control, control.active.version)
    return bundle.open(pick_device(control.settings.device), control.settings.reader)


def explain_live(control: ControlLog, session_id: str, model: Model | None) -> Explanation:
    """As of the last checkpoint and, by default, by the active model."""
    heard = workers.require_worker(control) or workers.wait_until(control, bool)
    session = tables.find_session(control, session_id)
    if session is None:  # a new one is stored at the next checkpoint
        control.clock.sleep(control.settings.checkpoint_every)
        session = tables.find_session(control, session_id)
    if session is None:
        raise UcdError(
            f"no open session is called {session_id}: it may be closed, or still on its way"
        )
    pipeline = Pipeline(model or live_model(control), live_policy(control, heard))
    if pipeline.model.facts.graph:
        pipeline.scorer.graph = tables.read_graph(control)
    return explanation_of(pipeline, session)
