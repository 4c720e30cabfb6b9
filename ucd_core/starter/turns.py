"""Train the turn network, on conversations that the reader has not learned from."""

import itertools
import random
from collections.abc import Sequence

import numpy as np
import torch

from ucd_core.arrays import offsets, spans
from ucd_core.cues import Cue
from ucd_core.model import Model
from ucd_core.nn.gru import Packing
from ucd_core.nn.han import indices
from ucd_core.nn.pooling import grave_floor, pooled
from ucd_core.nn.threads import Thread
from ucd_core.nn.turns import TurnNetwork, turns_of
from ucd_core.progress import Progress
from ucd_core.starter.lessons.lines import HERE, Line, read_talks
from ucd_core.starter.lessons.scenes import Case, Turn, crowds, planted, scenes

PLANTINGS, SCENES, CROWDS, CHAT_LINES = 6, 2500, 6000, 12
EPOCHS, BATCH, RATE = 5, 128, 5e-3
RESTRAINT = 0.01
"""The cost of a squared shift, which keeps the network near `pooled` where it has no reason."""


def read_turns(model: Model, threads: Sequence[Sequence[Line]]) -> list[list[Turn]]:
    cues = iter(model.encode([line.text for lines in threads for line in lines]).cues)
    return [[Turn(next(cues), x.author, x.addressee, x.tag) for x in lines] for lines in threads]


def cases_for(model: Model, chats: list[list[Line]], comments: list[str]) -> list[Case]:
    """`chats` are real and calm. `comments` are real, and of every temper."""
    rng, talks = random.Random(0), read_talks(HERE / "turns.txt")
    written = read_turns(model, [talk.lines for talk in talks])
    calm = read_turns(model, [chat[:CHAT_LINES] for chat in chats])
    (real,) = read_turns(model, [[Line("", text) for text in comments]])
    return [
        *(
            case
            for talk, turns in zip(talks * PLANTINGS, written * PLANTINGS, strict=True)
            for case in planted(turns, talk.bullying, rng.choice(calm), rng)
        ),
        *(Case(chat[: rng.randint(1, len(chat))], 0) for chat in calm * 4),
        *scenes([*itertools.chain(*written)], SCENES, rng),
        *crowds([*real, *itertools.chain(*calm)], CROWDS, rng),
    ]


def teach_turns(network: TurnNetwork, cases: Sequence[Case], progress: Progress) -> None:
    weight = next(network.parameters())
    lengths = np.array([len(case.turns) for case in cases])
    cues = np.stack([turn.cues for case in cases for turn in case.turns])
    each = np.split(cues, offsets(lengths)[1:])
    turns, pools, floors, labels = (
        torch.tensor(np.asarray(values, np.float32), device=weight.device)
        for values in (
            turns_of([_thread(case.turns) for case in cases], cues),
            [pooled(part[:, Cue.HOSTILITY].tolist()) for part in each],
            [grave_floor(part[:, Cue.GRAVE].max()) for part in each],
            [case.bullying for case in cases],
        )
    )
    rng, starts = np.random.default_rng(0), offsets(lengths)
    order = np.concatenate([rng.permutation(len(cases)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH)
    optimizer = torch.optim.AdamW(network.parameters(), RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.02, len(batches))
    for step, rows in enumerate(batches):
        comments = indices(spans(starts[rows], lengths[rows]), weight)
        shifts = network(turns[comments], Packing(lengths[rows]), pools[rows])
        logits = torch.maximum(pools[rows] + shifts, floors[rows])
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels[rows])
        optimizer.zero_grad()
        (loss + RESTRAINT * shifts.square().mean()).backward()
        optimizer.step()
        schedule.step()
        progress("turns", step + 1, len(batches))


def _thread(turns: list[Turn]) -> Thread:
    authors, addressees = [turn.author for turn in turns], [turn.addressee for turn in turns]
    return Thread((), authors, (), addressees, (), 0, authors[0], None)
