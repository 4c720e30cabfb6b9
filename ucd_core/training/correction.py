"""Learns a `Correction` from verdicts.

Verdicts exist only for what alerted, and a team may record nothing but mistakes. So their balance
teaches nothing: the correction is set to leave confirmed bullying where it was, on average, and to
move other sessions by how unlike it they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from ucd_core.arrays import Flags, Floats
from ucd_core.cues import Cue
from ucd_core.nn.correction import SHAPE, Correction

LEAST_OF_EACH, FOLDS = 10, 5
MISTAKEN = 0.03
"""The share of verdicts that is expected to be wrong, which bounds the pull of any one."""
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
    for train, test in StratifiedKFold(FOLDS).split(traits, bullying):
        unseen[test] = (traits[test] - traits.mean(0)) @ _regress(traits[train], bullying[train])
    before, after = (roc_auc_score(bullying, each) for each in (logits, unseen))
    figures |= {"verdicts_auroc": round(before, 4), "corrected_auroc": round(after, 4)}
    if after <= before:
        return Learned(None, "the verdicts teach nothing that holds for unseen ones", figures)
    known, spread = logits[bullying], logits[bullying] - logits[bullying].mean()
    slope = max((spread @ unseen[bullying] + 1) / (spread @ spread + 1), LEAST_SLOPE)
    weights = _regress(traits, bullying) / slope
    bias = known.mean() - traits.mean(0) @ weights - unseen[bullying].mean() / slope
    weights[0] -= 1
    correction = Correction(tuple(weights.round(6).tolist()), float(bias), float(logits.min()))
    return Learned(correction, f"learned from {len(examples)} verdicts", figures)


def _regress(traits: Floats, bullying: Flags) -> np.ndarray:
    """Logistic regression, with a prior that the model's own logit is right."""
    vector = (traits.shape[1] - 1 - SHAPE - 2 * len(Cue)) // 2
    priors = np.repeat([0.3, 0.25, 0.15, 0.07, 0.05], [1, SHAPE, 2 * len(Cue), vector, vector])
    scale = priors / np.append(1, traits[:, 1:].std(0) + 0.05)
    centred = traits - traits.mean(0)
    inputs, sign = centred * scale, np.where(bullying, 1, -1)

    def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
        bias, weights = guess[0], guess[1:]
        agrees = expit(sign * (bias + centred[:, 0] + inputs @ weights))
        likelihood = MISTAKEN + (1 - 2 * MISTAKEN) * agrees
        slopes = -sign * (1 - 2 * MISTAKEN) * agrees * (1 - agrees) / likelihood
        gradient = np.append(slopes.sum(), slopes @ inputs + weights)
        return weights @ weights / 2 - np.log(likelihood).sum(), gradient

    found = minimize(loss, np.zeros(len(scale) + 1), jac=True, method="L-BFGS-B")
    weights: np.ndarray = found.x[1:] * scale
    weights[0] += 1
    return weights
