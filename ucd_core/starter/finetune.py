"""Make the reader: fine-tune a pretrained encoder's first layers, and compress its embeddings."""

import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from huggingface_hub import hf_hub_download
from sklearn.cluster import KMeans
from torch import nn

from ucd_core.arrays import Ints
from ucd_core.cues import CATEGORIES, Cue
from ucd_core.nn import reader
from ucd_core.nn.reader import ABUSIVE, OFFENSIVE, QuantizedEmbedding, ReaderNetwork, by_length
from ucd_core.progress import Progress
from ucd_core.reader import Reader
from ucd_core.starter.lessons.tags import Lesson
from ucd_core.text.subwords import MOST_TOKENS, Subwords

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
RATE, EMBEDDING_RATE, BIAS_RATE, WARM_UP = 1.2e-4, 1.5e-4, 3e-3, 0.03
GROUP_TOKENS, GROUPS = 250, 4
"""A step has this many groups, each of about one length."""
WEIGHTS: dict[int, float] = {
    **dict.fromkeys((OFFENSIVE, ABUSIVE, Cue.AIMED), 1.0),
    **dict.fromkeys((Cue.GRAVE, Cue.DEFENDS), 0.6),
    **dict.fromkeys((Cue.OBJECTS, Cue.PLAYFUL), 0.4),
    **dict.fromkeys((Cue.ADDRESSED, *CATEGORIES), 0.2),
}
_PARTS = {
    "merge": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "norm2": "output.LayerNorm",
}


def pretrained() -> Reader:
    """The base model's first layers, under a new head."""
    weights, pieces = (
        hf_hub_download(BASE, name, revision=REVISION)
        for name in ("model.safetensors", "sentencepiece.bpe.model")
    )
    bert = safetensors.torch.load_file(weights)
    words = bert["embeddings.word_embeddings.weight"][: reader.VOCABULARY]
    network = ReaderNetwork(nn.Embedding.from_pretrained(words, freeze=False, sparse=True))
    state = {
        "positions": bert["embeddings.position_embeddings.weight"][:MOST_TOKENS]
        + bert["embeddings.token_type_embeddings.weight"][0]
    }
    for kind in "weight", "bias":
        state[f"norm.{kind}"] = bert[f"embeddings.LayerNorm.{kind}"]
        for n in range(reader.LAYERS):
            layer = f"encoder.layer.{n}"
            state[f"layers.{n}.project.{kind}"] = torch.cat(
                [
                    bert[f"{layer}.attention.self.{part}.{kind}"]
                    for part in ("query", "key", "value")
                ]
            )
            for ours, theirs in _PARTS.items():
                state[f"layers.{n}.{ours}.{kind}"] = bert[f"{layer}.{theirs}.{kind}"]
    network.load_state_dict(state, strict=False)
    nn.init.normal_(network.head.weight, std=0.02)
    nn.init.constant_(network.head.bias, -3.5)
    network.head.bias.data[[OFFENSIVE, ABUSIVE, Cue.AIMED, Cue.ADDRESSED, Cue.INSULT]] = -0.8
    return Reader(network, Subwords(Path(pieces).read_bytes()))


def finetune(pupil: Reader, lessons: Sequence[Lesson], progress: Progress, pace: float = 1) -> None:
    """`pace` scales the learning rates. Each corpus has a bias of its own, as their raters disagree
    on where abuse begins. Embeddings that are compressed already stay as they are."""
    network, device = pupil.network.train(), pupil.network.positions.device
    rng = random.Random(0)
    lessons = rng.sample(lessons, len(lessons))
    tokens = pupil.subwords([lesson.text for lesson in lessons])
    targets = torch.tensor(np.stack([lesson.targets for lesson in lessons]), device=device)
    weights = ~targets.isnan() * targets.new_tensor([WEIGHTS[at] for at in range(reader.OUTPUTS)])
    targets = targets.nan_to_num()
    names, raters = np.unique([lesson.raters for lesson in lessons], return_inverse=True)
    biases = nn.Parameter(targets.new_zeros(len(names), reader.OUTPUTS))
    biased = targets.new_zeros(biases.shape)
    biased[1:, [OFFENSIVE, ABUSIVE]] = 1

    groups = list(by_length(np.array(list(map(len, tokens))), GROUP_TOKENS))
    rng.shuffle(groups)
    steps, mean_rows = len(groups) // GROUPS, GROUPS * len(lessons) / len(groups)
    body = [value for name, value in network.named_parameters() if "embedding" not in name]
    optimizers = [
        torch.optim.AdamW(body, RATE, (0.9, 0.98), fused=True),
        torch.optim.AdamW([biases], BIAS_RATE, (0.9, 0.98)),
        *(
            torch.optim.SparseAdam([each], EMBEDDING_RATE)
            for each in network.embedding.parameters()
        ),
    ]

    def rate(step: int) -> float:
        return pace * min((step + 1) / (WARM_UP * steps), 1 - step / steps)

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, rate) for each in optimizers]

    def learn(rows: Ints) -> None:
        logits = network([tokens[at] for at in rows]) + (biases * biased)[raters[rows]]
        loss = nn.functional.binary_cross_entropy_with_logits(
            logits, targets[rows], weights[rows], reduction="sum"
        )
        (loss / mean_rows).backward()

    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // GROUPS, 1))  # a group is too small to share out
    with ThreadPoolExecutor(min(threads, GROUPS)) as pool:
        for step in range(steps):
            list(pool.map(learn, groups[GROUPS * step : GROUPS * (step + 1)]))
            nn.utils.clip_grad_norm_(body, 2.0)
            for optimizer, schedule in zip(optimizers, schedules, strict=True):
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
            progress("reader", step + 1, steps)
    torch.set_num_threads(threads)
    network.eval()


@torch.no_grad()
def compressed(pupil: Reader, progress: Progress) -> Reader:
    """The codes are placed by k-means on a sample of the rows, with common tokens favoured."""
    (table,) = pupil.network.embedding.parameters()
    embedding, parts = QuantizedEmbedding(), table.detach().cpu().split(reader.CODE_WIDTH, 1)
    sample = np.unique(np.geomspace(1, len(table) - 1, 60_000).astype(np.int64))
    for at, part in enumerate(part.contiguous().numpy() for part in parts):
        means = KMeans(reader.CODES, init="random", n_init=1, max_iter=15, random_state=0)
        means.fit(part[sample])
        embedding.vectors[at] = torch.from_numpy(means.cluster_centers_)
        embedding.codes[:, at] = torch.from_numpy(means.predict(part))
        progress("compressing", at + 1, len(parts))
    pupil.network.embedding = embedding.to(table.device)
    return pupil
