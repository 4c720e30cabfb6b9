"""Explain a session from a live cluster."""

from statistics import mode

from streams.bus.admin import workers
from streams.bus.control import models, tables
from streams.bus.control.log import ControlLog
from streams.detect.alerting.policy import Policy
from streams.detect.explanation import Explanation, explanation_of
from streams.detect.pipeline import Pipeline
from ucd_core.errors import UcdError
from ucd_core.model import Model, pick_device


def explain_live(control: ControlLog, session_id: str, model: Model | None) -> Explanation:
    """As of the last checkpoint, by the workers' threshold and, by default, the active model."""
    heard = workers.require_worker(control) or workers.wait_until(control, bool)
    threshold = mode(each.threshold or control.settings.threshold for each in heard)
    session = tables.find_session(control, session_id)
    if session is None:  # a new one is stored at the next checkpoint
        control.clock.sleep(control.settings.checkpoint_every)
        session = tables.find_session(control, session_id)
    if session is None:
        raise UcdError(
            f"no open session is called {session_id}: it may be closed, or still on its way"
        )
    if model is None:
        bundle = models.download(control, control.active.version)
        model = bundle.open(pick_device("cpu"), control.settings.reader)
    pipeline = Pipeline(model, Policy(threshold))
    if model.facts.graph:
        pipeline.scorer.graph = tables.read_graph(control)
    return explanation_of(pipeline, session)
