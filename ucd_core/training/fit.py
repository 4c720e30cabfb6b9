"""Fit a model to a corpus, by either method. The same corpus and seed give the same model."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import torch

from ucd_core.arrays import Flags, Floats, Ints
from ucd_core.config import Config
from ucd_core.cues import ENGLISH, HOSTILE_CUES, Cue
from ucd_core.errors import UcdError
from ucd_core.language import language_signals
from ucd_core.model import Facts, Model
from ucd_core.nn.network import Network
from ucd_core.progress import Progress, silent
from ucd_core.seeds import Example
from ucd_core.text.glossary import Phrase
from ucd_core.text.tokens import SPECIAL, Tokenizer, fingerprint, gram_ids, token_of
from ucd_core.training import rehearsal
from ucd_core.training.comments import Drill, teach_comments
from ucd_core.training.corpus import Corpus
from ucd_core.training.sessions import SessionTask
from ucd_core.training.slang import judge_new_words, updated
from ucd_core.training.teacher import Teacher, targets_from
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
    facts: Facts = Facts()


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


def teach_words(corpus: Corpus, config: Config, teacher: Teacher, seed: int = 0) -> WordLevel:
    """The default method's first stage: the starter, taught the corpus's comments by the reader."""
    _begin(corpus, seed)
    starter, texts = teacher.starter, corpus.texts
    split, common = starter.tokenizer.words, common_words(corpus, starter.tokenizer)
    rated = teacher.rate(texts)
    beliefs = judge_new_words(corpus, rated[:, Cue.HOSTILITY], common, starter)
    slang = updated(teacher.slang, beliefs)
    phrases = [Phrase.of(split(each.text), each.hostility) for each in teacher.phrases]
    hostile = {phrase.words[0]: phrase.hostility for phrase in slang}
    in_use = [Example(w, hostile[fingerprint(w)]) for w in common if fingerprint(w) in hostile]
    for word, hostility, *_ in in_use:
        at = np.ix_(common[word].comments, HOSTILE_CUES)
        rated[at] = rated[at].clip(min=hostility)

    unknown = [word for word in common if starter.tokenizer.rank(word) is None][:MOST_NEW_WORDS]
    unknown += [token_of(word) for each in teacher.phrases for word in split(each.text)]
    network, fingerprints = _grown(starter, config, unknown, list(hostile))
    places = {text: at for at, text in enumerate(texts)}
    real = [at for text, said in Counter(texts).items() for at in [places[text]] * min(said, 3)]
    calm = [texts[at] for at in real if rated[at, Cue.HOSTILITY] < rehearsal.CALM / 2]
    rehearsed = rehearsal.varied(max(len(real), 4000), seed, calm)
    written = rehearsal.written(max(2 * len(real), 4000), seed)
    teach_comments(
        network,
        Tokenizer(fingerprints.tolist(), config.gram_buckets),
        [
            _rated_drill([texts[at] for at in real], rated[real], starter),
            Drill.of(rehearsed, 3),
            Drill(written, starter.skim(written).cues, 3),
            Drill.of(rehearsal.drilled([*teacher.phrases, *in_use], calm, seed), 10),
        ],
        rate=1e-3,
        table_rate=1e-2,
        rng=np.random.default_rng(seed),
        progress=teacher.progress,
    )
    familiar = np.isin(fingerprints, list(map(fingerprint, common)))
    facts = Facts(slang=tuple(slang), phrases=tuple(phrases))
    hostilities = rated[:, Cue.HOSTILITY].tolist()
    return WordLevel(network, fingerprints, familiar, hostilities, rehearsed, facts)


def _rated_drill(texts: list[str], rated: Floats, starter: Model) -> Drill:
    """In English it keeps half of its own view, or it would have nothing to add to the reader's."""
    targets, own = targets_from(rated), starter.skim(texts).cues
    targets[:, ENGLISH] = own[:, ENGLISH]
    targets[:, Cue.HOSTILITY] += own[:, ENGLISH] / 2 * (own - targets)[:, Cue.HOSTILITY]
    return Drill(texts, targets, 6)


def _begin(corpus: Corpus, seed: int) -> None:
    if not corpus.conversations:
        raise UcdError("there are no comments to fit a model on")
    torch.manual_seed(seed)


@torch.no_grad()
def _grown(
    starter: Model, config: Config, words: list[str], marks: list[int]
) -> tuple[Network, Ints]:
    """The starter's network and fingerprints, with a row for each word or mark that it lacks.

    A word's row starts as its spelling. Of a mark the spelling is not known.
    """
    old, device = starter.network, starter.network.device
    spellings = dict.fromkeys(marks, "") | {fingerprint(word): word for word in words}
    new = np.setdiff1d(np.array(list(spellings), np.int64), starter.fingerprints)
    grams = [gram_ids(spellings[mark] or "?", config.gram_buckets) for mark in new.tolist()]
    spelled = [old.words.grams(torch.tensor(grams, device=device))] if grams else []
    rows, fingerprints = [old.words.words.weight, *spelled], np.append(starter.fingerprints, new)
    network = Network(config, len(fingerprints)).to(device)
    weights = {
        name: value
        for name, value in old.state_dict().items()
        if config.components == starter.config.components or not name.startswith("membership")
    }
    network.load_state_dict(weights | {"words.words.weight": torch.cat(rows)}, strict=False)
    return network, fingerprints


def finish(words: WordLevel, corpus: Corpus, seed: int = 0, progress: Progress = silent) -> Model:
    """The second stage: train on sessions, freeze the mixtures, and describe the corpus."""
    network, fingerprints, familiar, rated, rehearsed, facts = words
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
    facts = msgspec.structs.replace(
        facts,
        graph=graph,
        social=social,
        sessions=len(corpus.conversations),
        comments=len(texts),
        seed=seed,
    )
    model = Model(network.eval(), fingerprints, familiar, *task.freeze(), facts)
    seen = model.skim([texts[at] for at in rng.permutation(len(texts))[:2000]])
    signals = language_signals(model, seen.vectors, seen.cues[:, Cue.HOSTILITY], seen.unfamiliar)
    model.facts = msgspec.structs.replace(
        facts,
        language_mean=tuple(signals.mean(0).tolist()),
        language_spread=tuple(np.maximum(signals.std(0), 0.1).tolist()),
    )
    return model
