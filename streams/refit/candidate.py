"""One refit: fit on most of the sample, and judge the result on the rest."""

from copy import copy
from typing import Protocol

from streams.detect.erasure import Erasures
from streams.detect.graph.follows import Graph
from streams.detect.reviews.records import Review
from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.window import Session
from streams.refit.fitting import fit_model, teacher_of
from streams.refit.gate import judge
from streams.refit.outcome import Outcome
from streams.refit.sample import choose, corpus_of
from streams.refit.verdicts import corrected, examples_in, judged_in
from streams.settings import Settings
from ucd_core.bundle import Bundle
from ucd_core.config import Config
from ucd_core.errors import UcdError
from ucd_core.model import Model
from ucd_core.progress import Progress
from ucd_core.training.slang import slang_of
from ucd_core.training.teacher import Teacher
from ucd_core.training.vocabulary import keep_common_words

HELD_OUT_EVERY = 6
LEAST_SESSIONS = 6


class Traffic(Protocol):
    """What a refit learns from. `erasures` may grow while it runs."""

    sessions: list[Session]
    graph: Graph
    reviews: list[Review]  # with verdicts, oldest first
    erasures: Erasures


def fit_candidate(
    settings: Settings, serving: Model, traffic: Traffic, progress: Progress
) -> tuple[Bundle, Outcome]:
    sample = choose(Snapshot.of(session, session.last_ts) for session in traffic.sessions)
    if len(sample) < LEAST_SESSIONS:
        raise UcdError(
            f"too little traffic: {len(sample)} sessions, and a refit needs {LEAST_SESSIONS}"
        )
    held_out = sample[::HELD_OUT_EVERY]
    del sample[::HELD_OUT_EVERY]
    teacher = teacher_of(settings, serving.network.device, progress)
    teacher.slang = slang_of(serving, teacher.starter)
    model = fit_model(sample, traffic.graph, _chosen_by_the_operator(serving.config), teacher)
    if erasures := traffic.erasures:
        model = _without_their_words(model, sample, erasures, teacher)
    model, learned = corrected(model, examples_in(traffic.reviews))
    bundle = Bundle.of(model)
    progress("gate", 0, 1)
    candidate = bundle.open(teacher.device)  # as it will serve, at its stored precision
    judged = judged_in(traffic.sessions, traffic.reviews)
    outcome = judge(candidate, serving, held_out, traffic.graph, teacher, judged)
    if traffic.reviews:
        outcome.detail += f"; {learned.detail}"
        outcome.figures |= learned.figures
    return bundle, outcome


def _chosen_by_the_operator(config: Config) -> Config:
    """The flags of the `ucd fit` that the serving model descends from."""
    return Config(
        method=config.method,
        tau=config.tau,
        use_text=config.use_text,
        use_time=config.use_time,
        use_graph=config.use_graph,
    )


def _without_their_words(
    model: Model, sample: list[Snapshot], erasures: Erasures, teacher: Teacher
) -> Model:
    """A word does not stay in the model on the strength of users who were erased meanwhile."""
    remaining = list(map(copy, sample))
    for each in remaining:
        each.window = [e for e in each.window if not erasures.covers(e.user_id, e.ts)]
    corpus = corpus_of(remaining, Graph())
    corpus = corpus.in_own_words() if model.config.taught else corpus
    return keep_common_words(model, corpus, teacher.starter, [p.words[0] for p in teacher.slang])
