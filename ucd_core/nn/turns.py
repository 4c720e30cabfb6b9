"""What no single comment shows: who answers whom, several on one, and going on after "stop".

It is the paper's comment level, an attentive GRU, over each comment's cues and its place among the
others. It never sees a comment's words or vector, from which it would learn its teachers' style.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, compress

import numpy as np
import torch
from torch import Tensor, nn

from ucd_core.arrays import Floats, offsets
from ucd_core.cues import Cue
from ucd_core.nn.gru import Packing
from ucd_core.nn.han import AttentiveGru, group_max, indices
from ucd_core.nn.threads import Thread

MOST_RISE, MOST_FALL = 1.0, 2.5
"""How far the turns can move a session's logit from its pooled hostility."""
FAINT_SIGN, CLEAR_SIGN = 0.2, 0.5
"""It may raise a logit only as far as somebody objects, and lower one only as far as somebody plays
along. Given a free hand, it learns from written threads what is not so of real ones."""
LOWEST = -0.75
"""It lowers no logit below this. Banter must not alert, but it is not calmer than calm talk."""
HIDDEN = 16
CUES = [Cue.HOSTILITY, Cue.AIMED, Cue.GRAVE, Cue.DEFENDS, Cue.OBJECTS, Cue.PLAYFUL]
SIGNS = [Cue.OBJECTS, Cue.PLAYFUL]
PLACES = (
    "by the last speaker",
    "by the owner",
    "names an addressee",
    "its author has attacked",
    "its author has been attacked",
    "its addressee has attacked",
    "others have attacked its addressee",
    "others have attacked anybody",
    "its addressee has objected",
    "its addressee has played along",
)


def room_to_rise(objects: float) -> float:
    """The most that the turns can add to a logit, given the clearest objection."""
    return MOST_RISE * min(max(objects - FAINT_SIGN, 0) / (CLEAR_SIGN - FAINT_SIGN), 1)


def turns_of(threads: Sequence[Thread], cues: Floats) -> Floats:
    """[comments, CUES and then PLACES], for threads whose comments' cues lie end to end.

    A thread where nobody objects or plays along cannot be moved, so its places are left at 0.
    """
    lengths = np.array([len(thread.authors) for thread in threads])
    signs = np.maximum.reduceat(cues[:, SIGNS].max(1), offsets(lengths)) > FAINT_SIGN
    movable, places = np.repeat(signs, lengths), np.zeros((len(cues), len(PLACES)), np.float32)
    rows = iter(cues[movable][:, [Cue.AIMED, *SIGNS]].tolist())
    found = (place for thread in compress(threads, signs) for place in _places(thread, rows))
    places[movable] = np.fromiter(chain.from_iterable(found), np.float32).reshape(-1, len(PLACES))
    return np.hstack([cues[:, CUES], places.clip(max=2)])


def _places(thread: Thread, cues: Iterator[list[float]]) -> Iterator[tuple[float, ...]]:
    """A comment that names nobody is taken to answer the last other speaker."""
    sent: dict[str | None, float] = defaultdict(float)
    objected, played, worst, total = sent.copy(), sent.copy(), sent.copy(), sent.copy()
    between: dict[tuple[str, str | None], float] = defaultdict(float)
    last, other, attacks = None, thread.owner, 0.0
    for author, named in zip(thread.authors, thread.addressees, strict=True):
        aimed, objects, playful = next(cues)
        other = last if last and last != author else other
        addressee = named or (other if other != author else None)
        own, before = between[author, addressee], sent[author]
        yield (
            author == last,
            author == thread.owner,
            named is not None,
            before,
            worst[author],
            sent[addressee],
            total[addressee] - own,
            attacks - before,
            objected[addressee],
            played[addressee],
        )
        if aimed > own:
            between[author, addressee], worst[addressee] = aimed, max(worst[addressee], aimed)
            total[addressee] += aimed - own
        if aimed > before:
            sent[author], attacks = aimed, attacks + aimed - before
        if objects > objected[author]:
            objected[author] = objects
        if playful > played[author]:
            played[author] = playful
        last = author


class TurnNetwork(nn.Module):
    """shift = bound(W [attention(BiGRU(turns)), pooled])."""

    def __init__(self, inputs: int = len(CUES) + len(PLACES)) -> None:
        super().__init__()
        self.turns = AttentiveGru(inputs, HIDDEN)
        self.head = nn.Sequential(
            nn.Linear(2 * HIDDEN + 1, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 1), nn.Tanh()
        )

    def forward(self, turns: Tensor, packing: Packing, pooled: Tensor) -> Tensor:
        """What to add to each session's pooled hostility [sessions]."""
        packed = turns[indices(packing.source, turns)]
        read = self.turns(packed, packing)
        shift = self.head(torch.cat([read.vectors, (pooled[:, None] / 4).tanh()], 1)).squeeze(1)
        signs = packed[:, list(map(CUES.index, SIGNS))]
        most = group_max(signs, indices(packing.sequence, turns), packing.count)
        objects, plays = ((most - FAINT_SIGN) / (CLEAR_SIGN - FAINT_SIGN)).clamp(0, 1).T
        bounded: Tensor = shift * torch.where(shift > 0, MOST_RISE * objects, MOST_FALL * plays)
        return bounded.maximum((LOWEST - pooled).clamp(max=0))
