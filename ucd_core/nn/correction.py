"""What moderators' verdicts teach: a bounded, linear shift of a session's logit.

It reads a few sums over a window's comments, which hold no text. So an example can be kept after
the comments that it came from have been deleted, as those of confirmed bullying mostly are.
"""

import msgspec
import numpy as np

from ucd_core.arrays import Floats, Halves, Ints, offsets
from ucd_core.cues import Cue

MOST_RISE, MOST_FALL = 0.5, 2.0
"""So no number of verdicts silences a score above 0.89, at the default threshold."""
FADES = (-2.0, -0.5)
"""Verdicts say nothing of calm threads. Over this range below the lowest logit that was reviewed,
the shift falls to nothing."""
SHAPE = 6


def traits_of(
    logits: Floats, pooled: Floats, cues: Floats, characters: Ints, vectors: Halves, lengths: Ints
) -> Floats:
    """[sessions, ...]: the logit; `SHAPE` counts and lengths; the cues' rates; the cues, and then
    the vectors, of its hostile comments; and the vectors of all."""
    starts, hostility, sizes = offsets(lengths), cues[:, [Cue.HOSTILITY]], lengths[:, None]
    comments = np.hstack([cues, vectors], dtype=np.float32)
    sums, hostile = (np.add.reduceat(x, starts) for x in (comments, comments * hostility))
    logits, split = logits.clip(-7, 7)[:, None], cues.shape[1]
    wordy, force = np.log1p(characters)[:, None], sums[:, [Cue.HOSTILITY]] + 0.3
    parts = [
        logits,
        np.log(sizes),
        np.maximum.reduceat(hostility, starts),
        np.log1p(np.add.reduceat(hostility > 0.5, starts, dtype=np.float32)),
        pooled[:, None] - logits,
        np.add.reduceat(wordy, starts) / sizes,
        np.add.reduceat(wordy * hostility, starts) / force,
        np.log((sums[:, :split] + 0.05) / (sizes + 4)),
        hostile / force,
        sums[:, split:] / sizes,
    ]
    return np.hstack(parts, dtype=np.float32)


class Correction(msgspec.Struct, frozen=True):
    """shift = fade(logit) * clip(weights . traits + bias)."""

    weights: tuple[float, ...]
    bias: float
    lowest: float

    def scaled(self, share: float) -> "Correction":
        return Correction(tuple(share * w for w in self.weights), share * self.bias, self.lowest)

    def shifts(self, traits: Floats) -> Floats:
        linear = traits @ np.array(self.weights) + self.bias
        fade = np.interp(traits[:, 0] - self.lowest, FADES, (0, 1))
        shifts: Floats = (fade * linear.clip(-MOST_FALL, MOST_RISE)).astype(np.float32)
        return shifts
