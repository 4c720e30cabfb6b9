"""Which of a corpus's words earn a row of their own."""

from collections import defaultdict
from dataclasses import dataclass, field

import msgspec
import numpy as np
import torch

from ucd_core.model import Model
from ucd_core.text.tokens import Tokenizer, fingerprint, token_of
from ucd_core.training.corpus import Corpus

LEAST_USERS, LEAST_SESSIONS = 5, 3
"""A word enters a model only when this many people used it, so no model holds a private one."""
MOST_NEW_WORDS = 10_000


@dataclass
class Usage:
    """Who used one word, and where."""

    users: set[str] = field(default_factory=set)
    sessions: set[int] = field(default_factory=set)
    comments: list[int] = field(default_factory=list)  # places in `Corpus.texts`


def common_words(corpus: Corpus, tokenizer: Tokenizer) -> dict[str, Usage]:
    """The words that enough people used, most widely used first. A user's id is never one."""
    usage: dict[str, Usage] = defaultdict(Usage)
    people: set[str] = set()
    place = 0
    for session, conversation in enumerate(corpus.conversations):
        for text, author in zip(conversation.texts, conversation.thread.authors, strict=True):
            people.add(author.casefold())
            for word in dict.fromkeys(map(token_of, tokenizer.words(text))):
                used = usage[word]
                used.users.add(author)
                used.sessions.add(session)
                used.comments.append(place)
            place += 1
    common = [
        (word, used)
        for word, used in usage.items()
        if len(used.users) >= LEAST_USERS
        and len(used.sessions) >= LEAST_SESSIONS
        and (word not in people or tokenizer.rank(word) is not None)
    ]
    return dict(sorted(common, key=lambda pair: -len(pair[1].users)))


def keep_common_words(model: Model, corpus: Corpus, starter: Model, earlier: list[int]) -> Model:
    """The model, which it consumes, with only the words that are common in `corpus`, the
    starter's, the operator's, and those among the fingerprints of `earlier` slang."""
    common = list(map(fingerprint, common_words(corpus, starter.tokenizer)))
    familiar = np.isin(model.fingerprints, common)
    given = [mark for phrase in model.facts.phrases for mark in phrase.words]
    kept = familiar | np.isin(model.fingerprints, [*starter.fingerprints, *earlier, *given])
    table, fingerprints = model.network.words.words, model.fingerprints[kept]
    table.weight = torch.nn.Parameter(table.weight.detach()[np.flatnonzero(kept).tolist()])
    slang = tuple(phrase for phrase in model.facts.slang if phrase.words[0] in fingerprints)
    facts = msgspec.structs.replace(model.facts, slang=slang)
    mixtures, calibration = model.frozen.mixtures, model.frozen.calibration
    return Model(model.network, fingerprints, familiar[kept], mixtures, calibration, facts)
