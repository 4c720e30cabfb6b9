"""Learn new words from their company: slang that turns up in hostile threads is hostile."""

import numpy as np

from ucd_core.text import offsets
from ucd_core.training.corpus import Corpus
from ucd_core.training.vocabulary import Usage
from ucd_core.users import Floats

KNOWN_HOSTILE = 0.5
LEAST_VOTES = 5
CERTAINTY = 3.0
"""Standard errors by which a word's company must exceed the usual before it counts at all."""


def learn_from_company(corpus: Corpus, rated: Floats, novel: dict[str, Usage]) -> Floats:
    """`rated`, raised for the comments that hold a novel word with hostile company.

    A comment's company is the mean rating of the other comments in its session. Each user and each
    session has one vote on a word, and a comment that is hostile anyway has none, so a few accounts
    cannot taint a word by posting it beside insults. The yardstick is the company of the comments
    that the teacher knows to be hostile: where that is no worse than usual, nothing is learned.
    """
    lengths = np.array([len(conversation.texts) for conversation in corpus.conversations])
    session = np.repeat(np.arange(len(lengths)), lengths)
    others = (lengths - 1)[session]
    company = (np.add.reduceat(rated, offsets(lengths))[session] - rated) / np.maximum(others, 1)
    mild, hostile = (others > 0) & (rated < KNOWN_HOSTILE), (others > 0) & (rated >= KNOWN_HOSTILE)
    if min(mild.sum(), hostile.sum()) < 30:
        return rated
    usual, spread = company[mild].mean(), company[mild].std() + 1e-6
    yardstick = company[hostile].mean() - usual
    if yardstick < spread / 4:
        return rated

    authors = [
        name for conversation in corpus.conversations for name in conversation.thread.authors
    ]
    raised = rated.copy()
    for used in novel.values():
        by_session = {session[at]: at for at in used.comments if mild[at]}
        votes = list({authors[at]: at for at in by_session.values()}.values())
        if len(votes) < LEAST_VOTES:
            continue
        excess = company[votes].mean() - usual
        if excess > CERTAINTY * spread / np.sqrt(len(votes)):
            hostility = min(excess / yardstick, 1) * rated[hostile].mean()
            raised[used.comments] = np.maximum(raised[used.comments], hostility)
    return raised
