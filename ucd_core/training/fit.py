"""Fit a model to a corpus, by either method. The same corpus and seed give the same model."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import torch

from ucd_core.arrays import Flags, Ints
from ucd_core.config import Config
from ucd_core.errors import UcdError
from ucd_core.language import language_signals
from ucd_core.model import Facts, Model
from ucd_core.nn.network import Network
from ucd_core.progress import Progress, silent
from ucd_core.seeds import Example
from ucd_core.teacher import Teacher
from ucd_core.text.tokens import SPECIAL, Tokenizer, fingerprint, gram_ids
from ucd_core.training import rehearsal
from ucd_core.training.comments import teach_comments
from ucd_core.training.corpus import Corpus
from ucd_core.training.sessions import SessionTask
from ucd_core.training.slang import find_slang
from ucd_core.training.vocabulary import MOST_NEW_WORDS, common_words

REHEARSED_SESSIONS = 600
LEAST_FOR_A_BRANCH = 10
"""Sessions with likes, or with an owner in the graph, below which that branch stays off."""
EPOCHS = {"ucd": 4, "paper": 8}


class WordLevel(NamedTuple):
    """What the first stage of a fit hands to the second."""

    network: Network
    fingerprints: Ints
    familiar: Flags
    rated: Sequence[float] = ()  # the teacher's hostility for each of the corpus's comments
    rehearsed: Sequence[Example] = ()


def random_words(corpus: Corpus, config: Config, device: torch.device, seed: int = 0) -> WordLevel:
    """The paper's first stage: the corpus's vocabulary, random weights and no teacher."""
    _begin(corpus, seed)
    words = [*SPECIAL, *common_words(corpus, Tokenizer([], 1))][: 5 * MOST_NEW_WORDS]
    fingerprints = np.array(list(dict.fromkeys(map(fingerprint, words))))
    network = Network(config, len(fingerprints))
    for table in network.words.words, network.words.grams:
        torch.nn.init.normal_(table.weight, std=0.5)
    familiar = np.ones(len(fingerprints), bool)
    return WordLevel(network.to(device), fingerprints, familiar)


def teach_words(
    corpus: Corpus,
    config: Config,
    starter: Model,
    teacher: Teacher,
    seed: int = 0,
    progress: Progress = silent,
) -> WordLevel:
    """The default method's first stage: the starter, taught the corpus's comments."""
    _begin(corpus, seed)
    texts, common = corpus.texts, common_words(corpus, starter.tokenizer)
    unknown = [word for word in common if starter.tokenizer.rank(word) is None]
    novel = unknown[:MOST_NEW_WORDS]
    rated = teacher.rate(texts, starter)
    slang = find_slang(corpus, rated, common, starter)
    for word, hostility in slang.items():
        rated[common[word].comments] = rated[common[word].comments].clip(min=hostility)

    fingerprints = np.array([*starter.fingerprints.tolist(), *map(fingerprint, novel)])
    network = _grown(starter, config, novel)
    said = Counter(texts)
    real = [Example(*pair) for pair in dict(zip(texts, rated.tolist(), strict=True)).items()]
    real = [example for example in real for _ in range(min(said[example.text], 3))]
    calm = [example.text for example in real if example.hostility < rehearsal.CALM / 2]
    rehearsed = rehearsal.varied(max(len(real), 4000), seed, calm)
    new_phrases = [*teacher.phrases, *(Example(*pair) for pair in slang.items())]
    teach_comments(
        network,
        Tokenizer(fingerprints.tolist(), config.gram_buckets),
        [*real, *rehearsed, *rehearsal.drilled(new_phrases, calm, seed)],
        epochs=10,
        rate=1e-3,
        table_rate=1e-2,
        rng=np.random.default_rng(seed),
        progress=progress,
    )
    familiar = np.isin(fingerprints, list(map(fingerprint, common)))
    return WordLevel(network, fingerprints, familiar, rated.tolist(), rehearsed)


def _begin(corpus: Corpus, seed: int) -> None:
    if not corpus.conversations:
        raise UcdError("there are no comments to fit a model on")
    torch.manual_seed(seed)


@torch.no_grad()
def _grown(starter: Model, config: Config, words: list[str]) -> Network:
    """The starter's network, with a row for each new word that starts as its spelling."""
    old, device = starter.network, starter.network.device
    grams = torch.tensor([gram_ids(w, config.gram_buckets) for w in words], device=device)
    rows = [old.words.words.weight, *([old.words.grams(grams)] if words else [])]
    network = Network(config, len(starter.fingerprints) + len(words)).to(device)
    weights = {
        name: value
        for name, value in old.state_dict().items()
        if config.components == starter.config.components or not name.startswith("membership")
    }
    network.load_state_dict(weights | {"words.words.weight": torch.cat(rows)}, strict=False)
    return network


def finish(words: WordLevel, corpus: Corpus, seed: int = 0, progress: Progress = silent) -> Model:
    """The second stage: train on sessions, freeze the mixtures, and describe the corpus."""
    network, fingerprints, familiar, rated, rehearsed = words
    config, real = network.config, corpus.conversations
    social = sum(each.thread.social is not None for each in real) >= LEAST_FOR_A_BRANCH
    graph = config.use_graph and sum(each.owner_node >= 0 for each in real) >= LEAST_FOR_A_BRANCH
    real = [
        each._replace(
            thread=each.thread if social else each.thread._replace(social=None),
            owner_node=each.owner_node if graph else -1,
        )
        for each in real
    ]
    if rehearsed:
        made, hostility = rehearsal.conversations(rehearsed, REHEARSED_SESSIONS, seed)
        real, rated = real + made, [*rated, *hostility]
    tokenizer = Tokenizer(fingerprints.tolist(), config.gram_buckets)
    task = SessionTask(network, tokenizer, Corpus(real, corpus.graph if graph else None), rated)
    if task.graph:
        task.graph.warm_up(progress=progress)
    rng = np.random.default_rng(seed)
    task.train(EPOCHS[config.method], rng, progress)
    texts = corpus.texts
    facts = Facts(
        graph=graph,
        social=social,
        sessions=len(corpus.conversations),
        comments=len(texts),
        seed=seed,
    )
    model = Model(network.eval(), fingerprints, familiar, *task.freeze(), facts)
    vectors, cues, unfamiliar = model.encode(
        [texts[at] for at in rng.permutation(len(texts))[:2000]]
    )
    signals = language_signals(model, vectors, cues[:, 0], unfamiliar)
    model.facts = msgspec.structs.replace(
        facts,
        language_mean=tuple(signals.mean(0).tolist()),
        language_spread=tuple(np.maximum(signals.std(0), 0.1).tolist()),
    )
    return model
