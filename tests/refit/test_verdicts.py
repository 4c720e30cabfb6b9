import random
from types import SimpleNamespace

import pytest
import torch

from streams.detect.alerting.policy import Policy
from streams.detect.erasure import Erasures
from streams.detect.graph.follows import Graph
from streams.detect.pipeline import Pipeline
from streams.detect.reviews.records import briefs_of
from streams.refit import gate
from streams.refit.candidate import fit_candidate
from streams.refit.outcome import Outcome
from streams.refit.verdicts import JudgedEvents, corrected, judged_in
from streams.settings import Settings
from tests.support.attacks import THREAT, raised
from tests.support.moderation import verdict_on
from tests.support.traffic import INSULTS, SMALL_TALK, said
from ucd_core.bundle import load_model
from ucd_core.cues import Cue
from ucd_core.progress import silent


def threads(count, seed):
    """The team minds the first three insults, and not the others."""
    rng, events = random.Random(seed), []
    for n in range(count):
        for kind, pool in ("bullying", INSULTS[:3]), ("harmless", INSULTS[3:]):
            texts = rng.choices(pool, k=rng.randint(2, 3)) + rng.choices(
                SMALL_TALK, k=rng.randint(1, 4)
            )
            events += said(f"{kind} {n}", rng.sample(texts, len(texts)))
    return events


def truth(alert):
    return alert.session_id.split()[0]


SEEN, UNSEEN = threads(40, 0), threads(30, 1)


def learned_from(model, word_for):
    alerts = raised(Pipeline(model).process(SEEN))
    judged = JudgedEvents([verdict_on(alert, word_for(alert)) for alert in alerts])
    list(judged.kept_from([SEEN]))
    return corrected(model, judged.examples(model, Policy(), Graph()))


def caught(model):
    found = {alert.session_id for alert in Pipeline(model).process(UNSEEN)}
    return [sum(name.startswith(kind) for name in found) for kind in ("bullying", "harmless")]


def test_verdicts_cut_false_alarms_and_keep_the_bullying_and_any_threat(starter):
    model, _ = learned_from(starter, truth)
    before, after = caught(starter), caught(model)
    assert after[0] >= 0.9 * before[0] and after[1] <= before[1] / 2
    assert Pipeline(model).process(said("s", [*SMALL_TALK, THREAT]))


def test_a_team_that_records_mostly_mistakes_does_not_teach_silence(starter):
    assert learned_from(starter, lambda _: "harmless")[0].facts.correction is None
    rng = random.Random(0)
    model, _ = learned_from(starter, lambda _: "bullying" if rng.random() < 0.2 else "harmless")
    assert sum(caught(model)) >= 0.85 * sum(caught(starter))


@pytest.fixture(scope="module")
def traffic(starter):
    """As the trainer finds it in a cluster's tables."""
    pipeline = Pipeline(starter)
    alerts, _, examples = pipeline.scorer.run(pipeline.apply(SEEN))
    pipeline.take([*briefs_of(alerts), *examples, *(verdict_on(a, truth(a)) for a in alerts)])
    sessions, reviews = pipeline.sessions.values(), pipeline.reviews.loaded.values()
    return SimpleNamespace(
        sessions=list(sessions), graph=Graph(), erasures=Erasures(), reviews=list(reviews)
    )


def test_a_refit_learns_from_them_and_passes_the_gate(starter, traffic):
    bundle, outcome = fit_candidate(Settings(), starter, traffic, silent)
    assert (outcome.state, outcome.figures["verdicts"]) == ("promoted", len(traffic.reviews)), (
        outcome
    )
    assert outcome.figures["corrected_auroc"] > outcome.figures["verdicts_auroc"]
    found = caught(bundle.open(torch.device("cpu")))
    assert found[1] < found[0] / 2


def test_the_gate_rejects_a_model_that_misses_what_was_confirmed(
    starter, teacher, traffic, monkeypatch
):
    monkeypatch.setattr(gate, "check_canaries", lambda model: Outcome("promoted", ""))
    meek = load_model(reading="off")
    with torch.no_grad():
        meek.network.cues[-1].bias[Cue.HOSTILITY] -= 5
    judged = judged_in(traffic.sessions, traffic.reviews)
    outcome = gate.judge(meek, starter, [judged[0][0]], Graph(), teacher, judged)
    assert (outcome.state, "moderators confirmed" in outcome.detail) == ("rejected", True)
