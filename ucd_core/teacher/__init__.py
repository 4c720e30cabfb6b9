"""The teacher: public pretrained models that rate a comment's hostility. It runs only in a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from ucd_core.arrays import Floats
from ucd_core.cache import cached
from ucd_core.config import MULTILINGUAL, TOXICITY
from ucd_core.model import Model
from ucd_core.progress import Progress, silent
from ucd_core.seeds import Example
from ucd_core.teacher.english import is_english
from ucd_core.teacher.pretrained import Contempt, Toxicity
from ucd_core.text.identities import names_identity

STARTER_SHARE = 0.2
"""The starter's own rating is blended in. It knows disguises and cruelty in clean words."""
LEAST_FOREIGN = 0.02
"""Below this share of comments in other languages, the multilingual model is not loaded."""


def hostility_of(logits: Floats) -> Floats:
    """From `toxic` and `insult` logits [..., 2]. Insults count for more than rude words."""
    hostility: Floats = (1 / (1 + np.exp(-logits))) @ np.array([0.4, 0.6], np.float32)
    return hostility


@dataclass
class Teacher:
    """Chooses a pretrained model for each text, and caches what it says."""

    cache: Path
    toxicity_model: str = TOXICITY
    multilingual_model: str = MULTILINGUAL
    phrases: Sequence[Example] = ()
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    progress: Progress = silent

    def __post_init__(self) -> None:
        self._toxicity = Toxicity(self.toxicity_model, self.device, self.progress)
        self._contempt = Contempt(self.multilingual_model, self.device, self.progress, tokens=96)

    def toxicity(self, texts: Sequence[str]) -> Floats:
        """The English model's `toxic` and `insult` logits [texts, 2]."""
        return cached(self.cache, f"toxicity {self.toxicity_model}", texts, self._toxicity)

    def contempt(self, texts: Sequence[str]) -> Floats:
        return cached(self.cache, f"contempt {self.multilingual_model}", texts, self._contempt)[
            :, 0
        ]

    def rate(self, texts: Sequence[str], starter: Model) -> Floats:
        """Each text's hostility, from 0 to 1.

        The English model finds identity words toxic in themselves, so where one is named it may
        lower the starter's rating, but raise it only by seeing an insult.
        """
        own = starter.encode(texts).hostility
        english, theirs = np.array(list(map(is_english, texts))), own.copy()
        if chosen := [text for text, keep in zip(texts, english, strict=True) if keep]:
            logits = self.toxicity(chosen)
            ceiling = np.maximum(own[english], hostility_of(logits[:, [1, 1]]))
            named = np.array(list(map(names_identity, chosen)))
            theirs[english] = np.minimum(hostility_of(logits), np.where(named, ceiling, 1))
        if 1 - english.mean() >= LEAST_FOREIGN:
            foreign = [text for text, keep in zip(texts, english, strict=True) if not keep]
            theirs[~english] = self.contempt(foreign)
        rated: Floats = STARTER_SHARE * own + (1 - STARTER_SHARE) * theirs
        return rated
