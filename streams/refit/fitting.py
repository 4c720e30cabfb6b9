"""A fit, from the settings and a sample of sessions."""

import torch

from streams.detect.graph.follows import Graph
from streams.detect.sessions.snapshot import Snapshot
from streams.formats.phrases import read_phrases
from streams.refit.sample import corpus_of
from streams.settings import Settings
from ucd_core.bundle import load_model
from ucd_core.config import Config
from ucd_core.model import Model
from ucd_core.progress import Progress
from ucd_core.teacher import Teacher
from ucd_core.training.fit import finish, random_words, teach_words


def teacher_of(settings: Settings, device: torch.device, progress: Progress) -> Teacher:
    phrases = read_phrases(str(settings.teacher_phrases)) if settings.teacher_phrases else []
    return Teacher(
        settings.teacher_cache,
        settings.teacher_toxicity,
        settings.teacher_multilingual,
        phrases,
        device,
        progress,
    )


def fit_model(
    sample: list[Snapshot], graph: Graph, config: Config, teacher: Teacher, seed: int = 0
) -> Model:
    """The default method starts from the starter, so one refit's errors never feed the next."""
    corpus, device, progress = corpus_of(sample, graph), teacher.device, teacher.progress
    if config.taught:
        words = teach_words(corpus, config, load_model(device=device), teacher, seed, progress)
    else:
        words = random_words(corpus, config, device, seed)
    return finish(words, corpus, seed, progress)
