"""The hostility task at the word level: teach the small network each comment's cues."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from ucd_core.arrays import Floats
from ucd_core.cues import CATEGORIES, DOUBT, ENGLISH, SKIMMED, Cue
from ucd_core.nn.network import Network
from ucd_core.progress import Progress
from ucd_core.seeds import Example
from ucd_core.text.tokens import Tokenizer
from ucd_core.training.optimizer import Optimizer, within_a_step
from ucd_core.training.teacher import targets_from

BATCH = 256
WEIGHTS: dict[int, float] = {
    **dict.fromkeys((Cue.HOSTILITY, DOUBT), 1.0),
    **dict.fromkeys((Cue.DEFENDS, Cue.AIMED, Cue.GRAVE), 0.3),
    **dict.fromkeys((Cue.ADDRESSED, Cue.OBJECTS, Cue.PLAYFUL, ENGLISH), 0.2),
    **dict.fromkeys(CATEGORIES, 0.05),
}


class Drill(NamedTuple):
    """Texts to learn, and how often each is met."""

    texts: Sequence[str]
    targets: Floats  # [texts, SKIMMED]; NaN marks one that is not known
    times: int

    @classmethod
    def of(cls, examples: Sequence[Example], times: int) -> "Drill":
        """A calm example is of no category. Of a hostile one, only its own three cues are known."""
        cues = np.zeros((len(examples), len(Cue)), np.float32)
        cues[:, : Cue.AIMED] = np.reshape([example[1:] for example in examples], (-1, Cue.AIMED))
        targets = targets_from(np.nan_to_num(cues))
        cues[cues[:, Cue.HOSTILITY] >= 0.1, Cue.GRAVE :] = np.nan
        cues[:, Cue.AIMED], cues[:, [Cue.OBJECTS, Cue.PLAYFUL]] = cues[:, Cue.HOSTILITY], np.nan
        targets[:, :DOUBT] = cues
        return cls([example.text for example in examples], targets, times)


def teach_comments(
    network: Network,
    tokenizer: Tokenizer,
    drills: Sequence[Drill],
    *,
    rate: float,
    table_rate: float,
    rng: np.random.Generator,
    progress: Progress,
) -> None:
    tokens = tokenizer([text for drill in drills for text in drill.texts])
    targets = torch.tensor(np.concatenate([d.targets for d in drills]), device=network.device)
    weights = ~targets.isnan() * targets.new_tensor([WEIGHTS[at] for at in range(SKIMMED)])
    targets = targets.nan_to_num()
    times = np.repeat([drill.times for drill in drills], [len(drill.texts) for drill in drills])
    order = rng.permutation(np.repeat(np.arange(len(times)), times))
    batches = within_a_step(np.array_split(order, -(-len(order) // BATCH)), tokens.lengths)
    optimizer = Optimizer(network, rate, table_rate, len(batches))
    network.words.train()
    for step, batch in enumerate(batches):
        cues = network.read(tokens.select(batch)).cues
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            cues, targets[batch], weights[batch], reduction="sum"
        )
        optimizer.step(loss / BATCH)
        progress("comments", step + 1, len(batches))
    network.words.eval()
