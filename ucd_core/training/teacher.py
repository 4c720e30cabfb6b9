"""The teacher of a fit: the reader, on every comment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch

from ucd_core.arrays import Floats
from ucd_core.bundle import load_model
from ucd_core.cues import Cue
from ucd_core.devices import retry_on_oom
from ucd_core.model import Model
from ucd_core.progress import Progress, silent
from ucd_core.seeds import Example
from ucd_core.text.glossary import Phrase

VOUCHED, DOUBTED = 0.05, 0.2
"""The small network should vouch for a comment up to the first hostility, and pass it on from the
second."""
RATED_AT_ONCE = 1000


def targets_from(cues: Floats) -> Floats:
    """The small network's targets [comments, SKIMMED]. The cues do not tell the language."""
    hostile = (cues[:, Cue.HOSTILITY] - VOUCHED) / (DOUBTED - VOUCHED)
    answers = 2 * cues[:, [Cue.DEFENDS, Cue.OBJECTS]].max(1) - 0.5
    doubt = np.maximum(hostile, answers).clip(0, 1)
    return np.column_stack([cues, doubt, np.full_like(doubt, np.nan)])


@dataclass
class Teacher:
    """With what the reader cannot know: the operator's phrases, and the slang of earlier fits."""

    phrases: Sequence[Example] = ()
    slang: Sequence[Phrase] = ()
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    progress: Progress = silent

    @cached_property
    def starter(self) -> Model:
        return load_model(device=self.device, reading="always")

    def rate(self, texts: Sequence[str]) -> Floats:
        """[texts, cues]."""
        distinct, rated = sorted(set(texts), key=lambda text: (len(text), text)), []
        for start in range(0, len(distinct), RATED_AT_ONCE):
            part = distinct[start : start + RATED_AT_ONCE]
            rated += retry_on_oom(lambda some: list(self.starter.encode(some).cues), part)
            self.progress("reading", len(rated), len(distinct))
        cues = dict(zip(distinct, rated, strict=True))
        return np.array([cues[text] for text in texts])
