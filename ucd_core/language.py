"""How far each comment's language lies from what the model was fitted on."""

import numpy as np
import torch

from ucd_core.arrays import Floats, Halves
from ucd_core.model import Model, SessionBatch
from ucd_core.nn.pooling import pooled
from ucd_core.nn.threads import Thread, Threads

SIGNALS = ("unfamiliar", "distance", "energy")

_ALONE = Thread([60.0], ["a"], [False], [None], [False], 0.0, None, None)


@torch.inference_mode()
def language_signals(
    model: Model, vectors: Halves, hostility: Floats, unfamiliar: Floats
) -> Floats:
    """[comments, SIGNALS]. Each comment is read as a session of its own, at a fixed pace, so that
    neither a thread's length nor its speed can look like a change of language."""
    count = len(vectors)
    pools = np.array([pooled([value]) for value in hostility.tolist()], np.float32)
    batch = SessionBatch(
        vectors, hostility, pools, Threads.of([_ALONE] * count), np.zeros(count, bool), None
    )
    kept, (calm, *_) = model.frozen.densities(0)
    points = model.sessions(batch)[0].points[:, kept]
    distance, energy = calm.distances(points).amin(0).log1p(), calm.energy(points)
    return np.stack([unfamiliar, distance.cpu().numpy(), energy.cpu().numpy()], 1).astype(
        np.float32
    )
