"""The gate: whether a candidate may serve, decided with no labels."""

from collections.abc import Sequence
from copy import copy

import numpy as np

from streams.detect.alerting.policy import Policy
from streams.detect.graph.follows import Graph
from streams.detect.scoring import batches
from streams.detect.scoring.scorer import Scorer
from streams.detect.sessions.snapshot import Snapshot, pooled_of
from streams.refit.canaries import check_canaries
from streams.refit.outcome import Outcome
from ucd_core.arrays import offsets
from ucd_core.bundle import load_model
from ucd_core.model import Model
from ucd_core.nn.pooling import pooled
from ucd_core.teacher import Teacher

ERROR_MARGIN = 0.02
"""How much further from the teacher's rating of a comment a candidate may be, on average."""
RATE_MARGIN = 0.05
"""How much further from the teacher's share of alerting sessions it may be."""


def _rescored(
    model: Model, graph: Graph, snapshots: Sequence[Snapshot]
) -> tuple[np.ndarray, np.ndarray]:
    """The sessions' scores and the comments' hostility, on copies."""
    copies = list(map(copy, snapshots))
    for snapshot in copies:
        snapshot.window = list(map(copy, snapshot.window))
    entries = [entry for snapshot in copies for entry in snapshot.window]
    scorer = Scorer(model, graph)
    scorer.run(batches.encode(entries))
    for snapshot in copies:
        snapshot.pooled = pooled_of(snapshot.window)
    scorer.run(batches.score(copies))
    return np.array([each.score for each in copies]), np.array([e.hostility for e in entries])


def _in_known_words(starter: Model, snapshots: Sequence[Snapshot]) -> list[Snapshot]:
    """Learning slang means disagreeing with the teacher, so new words are left out."""
    kept = []
    for snapshot in map(copy, snapshots):
        tokens = starter.tokenizer([entry.text for entry in snapshot.window])
        known = np.minimum.reduceat(tokens.ids, offsets(tokens.lengths)) >= 0
        snapshot.window = [
            entry for entry, keep in zip(snapshot.window, known, strict=True) if keep
        ]
        kept += [snapshot] * bool(snapshot.window)
    return kept


def judge(
    candidate: Model, serving: Model, held_out: Sequence[Snapshot], graph: Graph, teacher: Teacher
) -> Outcome:
    """`held_out` is traffic that the candidate was not fitted on. A tie passes."""
    outcome = check_canaries(candidate)
    if outcome.state == "rejected":
        return outcome
    figures = outcome.figures
    if not np.isfinite(_rescored(candidate, graph, held_out)[0]).all():
        return Outcome("rejected", "its scores on live traffic are not finite", figures)
    starter = load_model(device=teacher.device)
    if not (known := _in_known_words(starter, held_out)):
        return Outcome(
            "promoted", "passed the canaries; the teacher knew none of the words", figures
        )

    rated = teacher.rate([entry.text for each in known for entry in each.window], starter)
    parts = np.split(rated, offsets(np.array([len(each.window) for each in known]))[1:])
    expected = float(np.mean([pooled(part.tolist()) >= 0 for part in parts]))
    figures |= {"held_out_comments": len(rated), "teacher_alert_rate": round(expected, 4)}
    errors, misses = [], []
    for name, model in ("candidate", candidate), ("serving", serving):
        scores, hostility = _rescored(model, graph, known)
        errors.append(float(np.abs(hostility - rated).mean()))
        rate = float((scores >= Policy().threshold).mean())
        misses.append(abs(rate - expected))
        figures |= {f"{name}_error": round(errors[-1], 4), f"{name}_alert_rate": round(rate, 4)}
    if not errors[0] <= errors[1] + ERROR_MARGIN:
        return Outcome(
            "rejected", "it agrees with the teacher less than the serving model does", figures
        )
    if misses[0] > misses[1] + max(RATE_MARGIN, 1 / len(known)) + 1e-9:
        return Outcome(
            "rejected",
            "its alert rate is too far from the serving model's and the teacher's",
            figures,
        )
    return Outcome("promoted", "passed every check", figures)
