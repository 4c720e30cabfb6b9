"""Make the small network: teach it what the reader says, and when to pass a comment on."""

import itertools
import random
import string
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from ucd_core.arrays import Floats
from ucd_core.config import Config
from ucd_core.cues import DOUBT, ENGLISH, SKIMMED, Cue
from ucd_core.nn.network import Network
from ucd_core.nn.reader import HOSTILITY, OFFENSIVE, by_length
from ucd_core.progress import Progress
from ucd_core.reader import Reader
from ucd_core.seeds import Example
from ucd_core.starter.lessons.written import jumbles
from ucd_core.starter.lexicon import FRAMES, WORDS, Lexicon
from ucd_core.text.tokens import Tokenizer, gram_ids
from ucd_core.training import rehearsal
from ucd_core.training.comments import Drill, teach_comments
from ucd_core.training.teacher import targets_from

SEEDS, JUMBLES, FOREIGN_JUMBLES, UNKNOWN = 130_000, 50_000, 2000, 15_000
PADDED = 20_000
UNTOLD = 0.15
"""It cannot tell an attack in clean words, or in a language that it lacks, from a harmless twin. So
it is taught to doubt both, and only this share of the reader's hostility."""
ENRICHED, FOREIGN_ENRICHED = 2, 8
"""The corpora are richer in abuse than real traffic, so only one hostile row in so many counts."""
EMOTICONS = (":)", ":D", ":P", ":(", ":O", ":/", ";)", "=)", "xD", "<3", "^^", "-_-", "..")
SPOKEN = (*WORDS, "zh")
"""Its vocabulary has these languages, for when the reader is off. It vouches only for English."""


def rated_drill(
    texts: Sequence[str], languages: Sequence[str], cues: Floats, lexicon: Lexicon
) -> Drill:
    """From the reader's cues."""
    targets, english = targets_from(cues), np.equal(languages, "en")
    targets[~english, DOUBT], targets[:, ENGLISH] = 1, english
    split = Tokenizer(lexicon.fingerprints, 1).words
    clean = english & [lexicon.rude.isdisjoint(split(text)) for text in texts]
    targets[clean | ~np.isin(languages, SPOKEN), Cue.HOSTILITY] *= UNTOLD
    for side, every in (english, ENRICHED), (~english, FOREIGN_ENRICHED):
        hostile = np.flatnonzero(side & (targets[:, Cue.HOSTILITY] > 0.25))
        targets[np.delete(hostile, np.s_[::every]), Cue.HOSTILITY] = np.nan
    return Drill(texts, targets, 4)


def distil(
    reader: Reader, lexicon: Lexicon, rated: Drill, calm: list[str], progress: Progress
) -> Network:
    """`calm` is real, harmless English."""
    config, rng = Config(), random.Random(0)
    torch.manual_seed(0)
    network = Network(config, len(lexicon.words))
    network.words.words.weight.data = _first_vectors(reader, lexicon, config.embedding)
    _spell_like_words(network, lexicon)
    harmless = [word for word, (toxic, _) in lexicon.alone.items() if toxic < 0.007]
    seeds = Drill.of(rehearsal.varied(SEEDS, 0, calm, harmless), 3)
    foreign = [not text.isascii() for text in seeds.texts]
    seeds.targets[foreign, DOUBT] = np.nan
    drills = [
        rated,
        seeds,
        Drill.of(rehearsal.padded(PADDED, 1), 3),
        Drill.of([Example(text, 0.003, 0) for text in calm], 2),
        _jumbles(harmless, calm, rng),
        Drill.of(list(_word_examples(lexicon, calm, rng)), 3),
        _with_unknown_words(seeds, lexicon, rng),
    ]
    teach_comments(
        network.to(reader.network.positions.device),
        Tokenizer(lexicon.fingerprints, config.gram_buckets),
        drills,
        rate=4e-3,
        table_rate=2e-3,
        rng=np.random.default_rng(0),
        progress=progress,
    )
    return network


@torch.no_grad()
def _first_vectors(reader: Reader, lexicon: Lexicon, size: int) -> torch.Tensor:
    """Each word's starting embedding: its toxicity, then the main directions of its meaning."""
    tokens = reader.subwords(lexicon.words)
    meaning = torch.empty(len(tokens), reader.network.head.in_features)
    for rows in by_length(np.array(list(map(len, tokens))), 2048):
        meaning[rows] = reader.network.represent([tokens[at] for at in rows]).cpu()
    meaning -= meaning[:30_000].mean(0)
    reduced = meaning @ torch.linalg.svd(meaning[:30_000], full_matrices=False).Vh[: size - 4].T
    alone = [lexicon.alone.get(word, [0.001, 0.001]) for word in lexicon.words]
    framed = [lexicon.framed.get(w, each) for w, each in zip(lexicon.words, alone, strict=True)]
    toxicity = (torch.tensor(np.hstack([alone, framed])).float().logit(1e-4) / 2).sigmoid() * 2
    return torch.cat([toxicity, reduced / reduced.std() / 2], 1)


def _spell_like_words(network: Network, lexicon: Lexicon) -> None:
    """Start each n-gram at the shrunken mean of the words that hold it."""
    table, words = network.words.grams.weight.data, network.words.words.weight.data
    grams = torch.tensor([gram_ids(word, len(table)) for word in lexicon.words])
    for column in grams.T:
        table.index_add_(0, column, words)
    table /= torch.bincount(grams.flatten(), minlength=len(table))[:, None] + 10


def _word_examples(lexicon: Lexicon, calm: list[str], rng: random.Random) -> Iterator[Example]:
    """Every word alone and in a frame, as toxic-bert rates it, and insults among other words."""
    shares = np.array([HOSTILITY[OFFENSIVE], 1 - HOSTILITY[OFFENSIVE]])
    for word, ratings in lexicon.alone.items():
        yield Example(word, alone := float(shares @ ratings))
        if word in lexicon.framed:
            framed = float(shares @ lexicon.framed[word])
            for _ in range(3 if framed > 0.3 else 1):
                yield Example(rng.choice(FRAMES).format(word), framed)
        for _ in range(12 if alone > 0.3 else 0):
            around = rng.choice(calm).split()[: rng.randint(1, 5)]
            around.insert(rng.randint(0, len(around)), word)
            yield Example(" ".join(around), alone)


def _jumbles(harmless: list[str], calm: list[str], rng: random.Random) -> Drill:
    """Calm messages with other words strewn in, and strings of foreign words. Without them, it
    takes whatever is unusual for abuse."""
    weights = list(itertools.accumulate((place + 5) ** -0.8 for place in range(len(harmless))))
    texts = []
    for text in rng.choices(calm, k=JUMBLES):
        words = text.split()[: rng.choice((0, 4, 20))]
        strewn = rng.choices(harmless, cum_weights=weights, k=rng.randint(1, 6))
        for word in [*strewn, *[rng.choice(EMOTICONS)] * rng.choice((0, 0, 0, 1, 2))]:
            misspelled = word[:-2] + rng.choice(string.ascii_lowercase)
            words.insert(rng.randint(0, len(words)), word if rng.random() < 0.85 else misspelled)
        texts.append(" ".join(words))
    for language in SPOKEN[1:]:
        texts += jumbles(language, FOREIGN_JUMBLES, rng)
    drill = Drill.of([Example(text, 0.003, 0) for text in texts], 3)
    english = np.arange(len(texts)) < JUMBLES
    drill.targets[:, ENGLISH], drill.targets[:, DOUBT] = english, ~english
    return drill


def _with_unknown_words(seeds: Drill, lexicon: Lexicon, rng: random.Random) -> Drill:
    """Attacks whose rude words are garbled. They may mean anything, so they have to be read."""
    rude, texts = lexicon.rude, []
    for text, hostility in zip(seeds.texts, seeds.targets[:, Cue.HOSTILITY], strict=True):
        if hostility > 0.7 and len(words := text.split()) <= 8 and not rude.isdisjoint(words):
            garbled = ("".join(rng.choices(string.ascii_lowercase, k=len(w))) for w in words)
            texts.append(
                " ".join(g if w in rude else w for w, g in zip(words, garbled, strict=True))
            )
    targets = np.full((len(texts[:UNKNOWN]), SKIMMED), np.nan, np.float32)
    targets[:, DOUBT] = 1
    return Drill(texts[:UNKNOWN], targets, 1)
