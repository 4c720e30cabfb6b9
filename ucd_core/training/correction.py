"""Learns a `Correction` from verdicts.

Verdicts exist only for what alerted, and a team may record nothing but mistakes. So their balance
teaches nothing: the correction is set to leave confirmed bullying where it was, on average, and to
move other sessions by how unlike it they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from ucd_core.arrays import Flags, Floats
from ucd_core.cues import Cue
from ucd_core.nn.correction import SHAPE, Correction

LEAST_OF_EACH, FOLDS = 10, 5
LEAST_SLOPE = 0.7
"""Reviewed logits may span too little to show how much the logit itself is worth."""


class Learned(NamedTuple):
    """A correction if it helped, and why or why not."""

    correction: Correction | None
    detail: str
    figures: dict[str, float]


def learn_correction(examples: Sequence[tuple[Floats, bool]]) -> Learned:
    """Each example is an incident's traits at its peak, and whether it was bullying."""
    bullying = np.array([verdict for _, verdict in examples], bool)
    figures: dict[str, float] = {"verdicts": len(examples)}
    if min(bullying.sum(), (~bullying).sum()) < LEAST_OF_EACH:
        return Learned(None, f"learning needs {LEAST_OF_EACH} verdicts of each kind", figures)
    traits = np.array([each for each, _ in examples], np.float32)
    logits, unseen = traits[:, 0], np.zeros(len(traits))
    weights, bias = _regress(traits, bullying)
    for train, test in StratifiedKFold(FOLDS).split(traits, bullying):
        part = _regress(traits[train], bullying[train])[0]
        unseen[test] = (traits[test] - traits.mean(0)) @ part
    before, after = (roc_auc_score(bullying, each) for each in (logits, unseen))
    figures |= {"verdicts_auroc": round(before, 4), "corrected_auroc": round(after, 4)}
    if after <= before:
        return Learned(None, "the verdicts teach nothing that holds for unseen ones", figures)
    known, spread = logits[bullying], logits[bullying] - logits[bullying].mean()
    slope = max((spread @ unseen[bullying] + 1) / (spread @ spread + 1), LEAST_SLOPE)
    bias = known.mean() + (bias - unseen[bullying].mean()) / slope
    weights /= slope
    weights[0] -= 1
    correction = Correction(tuple(weights.round(6).tolist()), float(bias), float(logits.min()))
    return Learned(correction, f"learned from {len(examples)} verdicts", figures)


def _regress(traits: Floats, bullying: Flags) -> tuple[np.ndarray, float]:
    """Weights, and the bias that makes their mean answer 0. Each trait has a prior of its own."""
    vector = (traits.shape[1] - 1 - SHAPE - 2 * len(Cue)) // 2
    priors = np.repeat([1, 0.2, 0.15, 0.07, 0.05], [1, SHAPE, 2 * len(Cue), vector, vector])
    scale = priors / (traits.std(0) + 0.05)
    fitted = LogisticRegression(max_iter=1000).fit((traits - traits.mean(0)) * scale, bullying)
    weights = fitted.coef_[0] * scale
    return weights, float(-traits.mean(0) @ weights)
