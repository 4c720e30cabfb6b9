"""The gate: whether a candidate may serve, which needs no labels."""

from collections.abc import Sequence
from copy import copy

import numpy as np
from sklearn.metrics import roc_auc_score

from streams.detect.alerting.policy import Policy
from streams.detect.graph.follows import Graph
from streams.detect.scoring import batches
from streams.detect.scoring.joining import encode_windows
from streams.detect.scoring.scorer import Scorer
from streams.detect.sessions.snapshot import Snapshot, pooled_of
from streams.refit.canaries import check_canaries
from streams.refit.outcome import Outcome
from ucd_core.model import Model
from ucd_core.nn.pooling import ATTACK
from ucd_core.training.correction import LEAST_OF_EACH
from ucd_core.training.teacher import Teacher

ERROR_MARGIN = 0.02
"""How much further from the teacher's rating of a comment a candidate may be, on average."""
RATE_MARGIN = 0.05
"""How much further from the teacher's share of alerting sessions it may be."""
MOST_SLANG = 0.25
"""The share of the comments that the teacher finds calm which new slang may make hostile."""
MOST_LOST, SLACK = 0.1, 0.1
"""The share of confirmed bullying that may fall so far below the default threshold."""
AUROC_MARGIN = 0.05
LEAST_RANGE = 1e-3


def _rescored(
    model: Model, graph: Graph, snapshots: Sequence[Snapshot]
) -> tuple[np.ndarray, np.ndarray]:
    """The sessions' scores and the comments' hostility, on copies."""
    copies = list(map(copy, snapshots))
    for snapshot in copies:
        snapshot.window = list(map(copy, snapshot.window))
    entries = [entry for snapshot in copies for entry in snapshot.window]
    scorer = Scorer(model, graph)
    scorer.run(encode_windows(model, [(each.window, Policy.rules) for each in copies]))
    for snapshot in copies:
        snapshot.pooled = pooled_of(snapshot.window)
    scorer.run(batches.score(copies))
    return np.array([each.score for each in copies]), np.array([e.hostility for e in entries])


def judge(
    candidate: Model,
    serving: Model,
    held_out: Sequence[Snapshot],
    graph: Graph,
    teacher: Teacher,
    judged: Sequence[tuple[Snapshot, bool]] = (),
) -> Outcome:
    """`held_out` is traffic that the candidate was not fitted on. A tie passes.

    A correction has seen the `judged` incidents, and is meant to disagree with the teacher. So it
    answers only to the canaries, and to its own cross-validation.
    """
    if not candidate.config.reads_hostility:
        return _judge_without_a_teacher(_rescored(candidate, graph, held_out)[0])
    outcome = check_canaries(candidate)
    candidate, serving = candidate.with_correction(None), serving.with_correction(None)
    if outcome.state == "promoted" and judged:
        outcome = _judge_by_verdicts(candidate, serving, judged, graph, outcome.figures)
    if outcome.state == "rejected":
        return outcome
    figures, found = outcome.figures, _rescored(candidate, graph, held_out)
    if not np.isfinite(found[0]).all():
        return Outcome("rejected", "its scores on live traffic are not finite", figures)

    # Learning slang means disagreeing with the reader, so the teacher is given the candidate's.
    scores, rated = _rescored(teacher.starter.with_words_of(candidate), graph, held_out)
    unaided = rated
    if candidate.facts.slang != serving.facts.slang:
        unaided = _rescored(teacher.starter.with_words_of(serving), graph, held_out)[1]
    calm, expected = unaided < ATTACK / 4, float((scores >= Policy.threshold).mean())
    figures |= {
        "held_out_comments": len(rated),
        "slang_share": round(float((rated[calm] >= ATTACK / 2).sum() / max(calm.sum(), 1)), 4),
        "teacher_alert_rate": round(expected, 4),
    }
    if figures["slang_share"] > MOST_SLANG:
        return Outcome("rejected", "its new slang would make ordinary talk hostile", figures)
    errors, misses = [], []
    for name, (scores, hostility) in (
        ("candidate", found),
        ("serving", _rescored(serving, graph, held_out)),
    ):
        errors.append(float(np.abs(hostility - rated).mean()))
        rate = float((scores >= Policy.threshold).mean())
        misses.append(abs(rate - expected))
        figures |= {f"{name}_error": round(errors[-1], 4), f"{name}_alert_rate": round(rate, 4)}
    if not errors[0] <= errors[1] + ERROR_MARGIN:
        return Outcome(
            "rejected", "it agrees with the teacher less than the serving model does", figures
        )
    if misses[0] > misses[1] + max(RATE_MARGIN, 1 / len(held_out)) + 1e-9:
        return Outcome(
            "rejected",
            "its alert rate is too far from the serving model's and the teacher's",
            figures,
        )
    return Outcome("promoted", "passed every check", figures)


def _judge_by_verdicts(
    candidate: Model,
    serving: Model,
    judged: Sequence[tuple[Snapshot, bool]],
    graph: Graph,
    figures: dict[str, float],
) -> Outcome:
    """Raising fewer of the harmless ones earns nothing, or silence would win."""
    bullying, snapshots = np.array([each for _, each in judged]), [each for each, _ in judged]
    new, old = (_rescored(model, graph, snapshots)[0] for model in (candidate, serving))
    lost = int((bullying & (old >= Policy.threshold) & ~(new >= Policy.threshold - SLACK)).sum())
    figures |= {"confirmed": int(bullying.sum()), "confirmed_lost": lost}
    if lost > max(1, MOST_LOST * bullying.sum()):
        return Outcome("rejected", "it misses bullying that moderators confirmed", figures)
    if min(bullying.sum(), (~bullying).sum()) >= LEAST_OF_EACH:
        ours, theirs = (round(roc_auc_score(bullying, np.nan_to_num(s)), 4) for s in (new, old))
        figures |= {"candidate_auroc": ours, "serving_auroc": theirs}
        if ours < theirs - AUROC_MARGIN:
            return Outcome("rejected", "it agrees less with moderators' verdicts", figures)
    return Outcome("promoted", "passed the verdicts", figures)


def _judge_without_a_teacher(scores: np.ndarray) -> Outcome:
    """A model that reads no hostility can be held to nothing but telling sessions apart."""
    if not np.isfinite(scores).all():
        return Outcome("rejected", "its scores on live traffic are not finite")
    figures = {"candidate_alert_rate": round(float((scores >= Policy.threshold).mean()), 4)}
    if len(scores) > 1 and np.ptp(scores) < LEAST_RANGE:
        return Outcome("rejected", "its scores have collapsed to one value", figures)
    return Outcome("promoted", "its scores are finite and spread out", figures)
