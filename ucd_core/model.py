"""A fitted model, ready to encode comments and score sessions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ucd_core.arrays import Flags, Floats, Halves, Ints
from ucd_core.cascade import Cascade, Encoded
from ucd_core.config import Config, Reading
from ucd_core.nn import correction
from ucd_core.nn.correction import Correction, traits_of
from ucd_core.nn.energy import MOST_ENERGY_SHIFT, FrozenMixtures, patterns
from ucd_core.nn.gru import Packing
from ucd_core.nn.han import exactly
from ucd_core.nn.mixture import Mixture
from ucd_core.nn.network import MOST_HEAD_SHIFT, Network, Owners, Sessions
from ucd_core.nn.subgraphs import Neighbourhoods
from ucd_core.nn.threads import Threads
from ucd_core.nn.turns import room_to_rise
from ucd_core.skimmer import Skimmer
from ucd_core.text.glossary import Glossary, Phrase


class Facts(msgspec.Struct, frozen=True, kw_only=True):
    """What a fit saw. A branch that it did not see takes no part in scoring."""

    graph: bool = False
    social: bool = False
    sessions: int = 0
    comments: int = 0
    seed: int = 0
    language_mean: tuple[float, ...] = (0, 0, 0)  # of `ucd_core.language.SIGNALS`
    language_spread: tuple[float, ...] = (1, 1, 1)
    slang: tuple[Phrase, ...] = ()  # learned, by this fit or one before it
    phrases: tuple[Phrase, ...] = ()  # the operator's
    correction: Correction | None = None  # from verdicts


@dataclass(slots=True)
class SessionBatch:
    """Sessions whose comments are already encoded, end to end."""

    vectors: Halves
    hostility: Floats  # [comments]
    pooled: Floats  # [sessions]
    threads: Threads
    has_graph: Flags  # [sessions]
    around: Neighbourhoods | None  # of the owners that `has_graph` marks
    cues: Floats | None = None  # [comments, cues], for a model that reads them; so are the rest
    characters: Ints | None = None  # [comments]
    turns: Floats | None = None  # [comments, ...]
    floors: Floats | None = None  # [sessions]: the least logit, for a grave comment


class Scored(NamedTuple):
    """Sessions as the network judged them."""

    scores: NDArray[np.float64]  # [sessions], 0 to 1
    points: Floats
    attention: Floats  # [comments]
    traits: Floats  # [sessions, ...]: what a correction reads. Empty in a model that can have none


class Model:
    """The network with its vocabulary, its frozen mixtures and, if it has one, the reader."""

    def __init__(
        self,
        network: Network,
        fingerprints: Ints,
        familiar: Flags,
        mixtures: list[Mixture],
        calibration: Tensor,
        facts: Facts,
        version: str = "unsaved",
        reading: Reading = "auto",
    ) -> None:
        self.network, self.fingerprints, self.familiar = network, fingerprints, familiar
        self.facts, self.version = facts, version
        self.frozen = FrozenMixtures(network, mixtures, calibration)
        glossary = Glossary([*facts.slang, *facts.phrases])
        self.skim = Skimmer(network, fingerprints, familiar, list(glossary.by_first_word))
        self.tokenizer = self.skim.tokenizer
        self.cascade = Cascade(self.skim, glossary, reading)
        self.encoder: Callable[[Sequence[str]], Encoded] = self.cascade.encode  # or one ahead of it

    @property
    def config(self) -> Config:
        return self.network.config

    def most_rise(self, objects: float = 1) -> float:
        """Under the default method, the most that a session's logit exceeds its pooled hostility,
        unless a grave comment holds it up. `objects` is the highest of that cue in it."""
        taught = correction.MOST_RISE if self.facts.correction else 0
        turns = room_to_rise(objects) * self.config.reads_cues
        return turns + MOST_HEAD_SHIFT + MOST_ENERGY_SHIFT + taught

    def with_words_of(self, other: "Model") -> "Model":
        """The same model, told the other's slang and phrases."""
        return self._with(slang=other.facts.slang, phrases=other.facts.phrases)

    def with_correction(self, correction: Correction | None) -> "Model":
        return self._with(correction=correction)

    def _with(self, **changed: object) -> "Model":
        facts = msgspec.structs.replace(self.facts, **changed)
        parts = self.fingerprints, self.familiar, self.frozen.mixtures, self.frozen.calibration
        return Model(self.network, *parts, facts, self.version, self.cascade.reading)

    def encode(self, texts: Sequence[str]) -> Encoded:
        return self.encoder(texts)

    @torch.inference_mode()
    def sessions(self, batch: SessionBatch) -> tuple[Sessions, np.ndarray]:
        """The network's outputs, and each session's pattern of branches."""
        network, device, threads = self.network, self.network.device, batch.threads
        threads.has_social &= self.facts.social
        threads.context[:, -1] *= self.facts.graph
        has_graph = batch.has_graph & self.facts.graph
        embeddings = torch.zeros(len(has_graph), self.config.graph, device=device)
        if batch.around is not None and self.facts.graph:
            rows = torch.as_tensor(np.flatnonzero(has_graph), device=device)
            embeddings[rows] = network.users(batch.around)
        vectors, hostility, pooled = (
            torch.tensor(values, device=device).float()
            for values in (batch.vectors, batch.hostility, batch.pooled)
        )
        with exactly():
            found = network(vectors, hostility, pooled, threads, Owners(embeddings, has_graph))
        return found, patterns(has_graph, threads.has_social)

    @torch.inference_mode()
    def score(self, batch: SessionBatch) -> Scored:
        found, pattern = self.sessions(batch)
        logits, device = self.frozen.logits(found.points, pattern), self.network.device
        lengths, traits = batch.threads.lengths, np.empty((len(logits), 0), np.float32)
        if self.network.turns and batch.cues is not None and batch.characters is not None:
            turns, pooled, floors = (
                torch.tensor(each, device=device)
                for each in (batch.turns, batch.pooled, batch.floors)
            )
            with exactly():
                shifts = self.network.turns(turns, Packing(lengths), pooled)
            logits = torch.maximum(logits + shifts, floors)
            own = logits.float().cpu().numpy()
            traits = traits_of(
                own, batch.pooled, batch.cues, batch.characters, batch.vectors, lengths
            )
            if self.facts.correction:  # a grave comment still reaches the default threshold
                shifts = torch.tensor(self.facts.correction.shifts(traits), device=device)
                logits = torch.maximum(logits + shifts, floors.clamp(max=0))
        outputs = logits.sigmoid(), found.points, found.attention
        scores, points, attention = (each.cpu().numpy() for each in outputs)
        return Scored(scores, points, attention, traits)
