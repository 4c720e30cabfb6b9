"""One refit: fit on most of the sample, and judge the result on the rest."""

from streams.detect.graph.follows import Graph
from streams.detect.scoring import Snapshot
from streams.detect.sessions.window import Session
from streams.refit.fitting import fit_model, teacher_of
from streams.refit.gate import judge
from streams.refit.outcome import Outcome
from streams.refit.sample import choose
from streams.settings import Settings
from ucd_core.bundle import Bundle
from ucd_core.config import Config
from ucd_core.errors import UcdError
from ucd_core.model import Model
from ucd_core.progress import Progress

HELD_OUT_EVERY = 6
LEAST_SESSIONS = 6


def fit_candidate(
    settings: Settings, serving: Model, sessions: list[Session], graph: Graph, progress: Progress
) -> tuple[Bundle, Outcome]:
    sample = choose(Snapshot.of(session, session.last_ts) for session in sessions)
    if len(sample) < LEAST_SESSIONS:
        raise UcdError(
            f"too little traffic: {len(sample)} sessions, and a refit needs {LEAST_SESSIONS}"
        )
    held_out = sample[::HELD_OUT_EVERY]
    del sample[::HELD_OUT_EVERY]
    teacher = teacher_of(settings, serving.network.device, progress)
    bundle = Bundle.of(fit_model(sample, graph, Config(), teacher))
    progress("gate", 0, 1)
    candidate = bundle.open(teacher.device)  # as it will serve, at its stored precision
    return bundle, judge(candidate, serving, held_out, graph, teacher)
