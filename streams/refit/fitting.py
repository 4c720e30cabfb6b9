"""A fit, from the settings and a sample of sessions."""

import torch

from streams.detect.graph.follows import Graph
from streams.detect.sessions.snapshot import Snapshot
from streams.formats.phrases import read_phrases
from streams.refit.sample import corpus_of
from streams.settings import Settings
from ucd_core.config import Config
from ucd_core.model import Model
from ucd_core.progress import Progress
from ucd_core.training.fit import finish, random_words, teach_words
from ucd_core.training.teacher import Teacher


def teacher_of(settings: Settings, device: torch.device, progress: Progress) -> Teacher:
    phrases = read_phrases(str(settings.teacher_phrases)) if settings.teacher_phrases else []
    return Teacher(phrases, device=device, progress=progress)


def fit_model(
    sample: list[Snapshot], graph: Graph, config: Config, teacher: Teacher, seed: int = 0
) -> Model:
    """The default method starts from the starter, so only slang passes from one fit to the next."""
    corpus = corpus_of(sample, graph)
    if config.taught:
        corpus = corpus.in_own_words()
        words = teach_words(corpus, config, teacher, seed)
    else:
        words = random_words(corpus, config, teacher.device, seed)
    return finish(words, corpus, seed, teacher.progress)
