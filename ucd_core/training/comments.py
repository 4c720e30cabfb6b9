"""The hostility task at the word level: teach the network each comment's cues."""

from collections.abc import Sequence

import numpy as np
import torch

from ucd_core.nn.network import Network
from ucd_core.progress import Progress
from ucd_core.seeds import Example
from ucd_core.text.tokens import Tokenizer
from ucd_core.training.optimizer import Optimizer, within_a_step

BATCH = 256
CUE_WEIGHTS = (1.0, 0.3, 0.2)


def teach_comments(
    network: Network,
    tokenizer: Tokenizer,
    examples: Sequence[Example],
    *,
    epochs: int,
    rate: float,
    table_rate: float,
    rng: np.random.Generator,
    progress: Progress,
) -> None:
    tokens = tokenizer([example.text for example in examples])
    targets = torch.tensor([example[1:] for example in examples], device=network.device).float()
    weights = ~targets.isnan() * torch.tensor(CUE_WEIGHTS, device=network.device)
    targets = targets.nan_to_num()
    batches = [
        batch
        for _ in range(epochs)
        for batch in np.array_split(rng.permutation(len(examples)), -(-len(examples) // BATCH))
    ]
    batches = within_a_step(batches, tokens.lengths)
    optimizer = Optimizer(network, rate, table_rate, len(batches))
    network.words.train()
    for step, batch in enumerate(batches):
        cues = network.read(tokens.select(batch)).cues
        optimizer.step(
            torch.nn.functional.binary_cross_entropy_with_logits(
                cues, targets[batch], weights[batch]
            )
        )
        progress("comments", step + 1, len(batches))
    network.words.eval()
