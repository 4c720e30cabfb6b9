"""Build the starter from the teacher, wordfreq's word lists and generated text."""

import random
import re

import numpy as np
import torch
import wordfreq

from ucd_core.config import Config
from ucd_core.model import Model
from ucd_core.nn.network import Network
from ucd_core.progress import Progress
from ucd_core.seeds import Example, generate
from ucd_core.starter.chatter import chatter
from ucd_core.starter.lexicon import FRAME, WORDS, Lexicon, first_vectors, gather
from ucd_core.starter.prose import write_prose
from ucd_core.teacher import Teacher, hostility_of
from ucd_core.text.identities import names_identity
from ucd_core.text.spelling import plain
from ucd_core.text.tokens import Tokenizer, fingerprint, gram_ids
from ucd_core.training import rehearsal
from ucd_core.training.comments import teach_comments
from ucd_core.training.corpus import Corpus
from ucd_core.training.fit import WordLevel, finish

SEEDS, CHATTER, SESSIONS = 160_000, 160_000, 3000
CRUEL_START = re.compile(
    r"(nobody|no ?one|no body|not one person|none of us|every(one|body)) .*\b(you|u)\b"
)
SELF = {"i", "I", "im", "i'm", "I'm", "my", "me", "am"}
FRAMES = (
    FRAME,
    "you {}",
    "ur so {}",
    "you are {}",
    "youre such a {}",
    "u r a {}",
    "what a {} you are",
)


def build(teacher: Teacher, progress: Progress) -> Model:
    config, rng = Config(), random.Random(0)
    prose = _without_cruel_starts(write_prose(teacher.cache, teacher.device, progress))
    natural = [Example(*pair) for pair in zip(prose, _rate_prose(teacher, prose), strict=True)]
    lexicon = gather(teacher, generate(100_000, seed=0))
    fingerprints = np.array([fingerprint(word) for word in lexicon.words])

    torch.manual_seed(0)
    network = Network(config, len(fingerprints))
    network.words.words.weight.data = first_vectors(lexicon, teacher, config.embedding)
    _spell_like_words(network, lexicon)
    filler = [example.text for example in natural if example.hostility < 0.03]
    harmless = [
        w for w, logits in zip(lexicon.english, lexicon.alone, strict=True) if logits[0] < -5
    ]
    rude, ordinary, seeded = _sort_words(lexicon)
    idle = chatter(CHATTER, filler, rude, ordinary, rng)
    filler += [example.text for example in idle[: 3 * len(filler)] if example.text.isascii()]
    seeds = rehearsal.varied(SEEDS, 0, filler * 2, harmless)
    teach_comments(
        network.to(teacher.device),
        Tokenizer(fingerprints.tolist(), config.gram_buckets),
        [*seeds, *idle, *natural * 3, *_word_examples(lexicon, filler, harmless, seeded, rng)],
        epochs=6,
        rate=4e-3,
        table_rate=4e-3,
        rng=np.random.default_rng(0),
        progress=progress,
    )
    threads, rated = rehearsal.conversations([*seeds[:20_000], *natural], SESSIONS, seed=0)
    familiar = np.ones(len(fingerprints), bool)
    return finish(WordLevel(network, fingerprints, familiar, rated), Corpus(threads), 0, progress)


def _spell_like_words(network: Network, lexicon: Lexicon) -> None:
    """Start each n-gram at the shrunken mean of the words that hold it."""
    table, words = network.words.grams.weight.data, network.words.words.weight.data
    grams = torch.tensor([gram_ids(word, len(table)) for word in lexicon.words])
    for column in grams.T:
        table.index_add_(0, column, words)
    table /= torch.bincount(grams.flatten(), minlength=len(table))[:, None] + 10


def _without_cruel_starts(prose: list[str]) -> list[str]:
    """The teacher misses cruelty in clean words, and would contradict the seeds that teach it."""
    return [text for text in prose if not CRUEL_START.match(text.lower())]


def _rate_prose(teacher: Teacher, prose: list[str]) -> list[float]:
    """Where a sentence names an identity, only the teacher's view of it as an insult counts."""
    logits = teacher.toxicity(prose)
    named = np.array(list(map(names_identity, prose)))
    logits[named, 0] = logits[named, 1]
    return list(hostility_of(logits).tolist())


def _sort_words(lexicon: Lexicon) -> tuple[set[str], list[str], set[str]]:
    """Rude words; ordinary words that the seeds use in attacks; and those used in calm seeds."""
    suspect = {
        w for w, logits in zip(lexicon.english, lexicon.alone, strict=True) if logits[0] > -2
    }
    seeds, reader = generate(100_000, seed=0), Tokenizer([], 1)
    hostile, calm = (
        {
            word
            for seed in seeds
            if (seed.hostility > 0.2) == side
            for word in reader.words(seed.text)
        }
        for side in (True, False)
    )
    common = {plain(w) for language in WORDS for w in wordfreq.top_n_list(language, 1500)}
    ordinary = sorted(w for w in hostile - suspect if wordfreq.zipf_frequency(w, "en") > 4)
    return suspect | (hostile - calm - common), ordinary, calm


def _word_examples(
    lexicon: Lexicon, filler: list[str], harmless: list[str], seeded: set[str], rng: random.Random
) -> list[Example]:
    """Every word by itself and in a frame, as the teacher rates it; rude ones among others too,
    a little lower if the seeds show that their sense depends on the sentence."""
    examples = []
    for place, (word, logits) in enumerate(zip(lexicon.english, lexicon.alone, strict=True)):
        alone = float(hostility_of(logits))
        examples.append(Example(word, alone))
        if word in lexicon.framed:
            framed = float(hostility_of(lexicon.framed[word]))
            for _ in range(4 if framed > 0.3 else 1):
                examples.append(Example(rng.choice(FRAMES).format(word), framed))
        for _ in range(0 if alone < 0.25 else 16 if place < 20_000 else 4):
            around = rng.choice(filler).split()[: rng.randint(0, 4)] + rng.sample(harmless, 1)
            around.insert(rng.randint(0, len(around)), word)
            if word not in seeded:
                examples.append(Example(" ".join(around), alone))
            elif SELF.isdisjoint(around):
                examples.append(Example(" ".join(around), 0.7 * alone))
    return examples
