"""The training sample: a bounded choice of sessions, and their part of the graph."""

from collections import Counter
from collections.abc import Iterable

from streams.detect.graph.follows import Graph
from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.window import id_hash
from ucd_core.training.corpus import Conversation, Corpus

MOST_COMMENTS = 25_000
MOST_CHARACTERS = 1_600_000
"""Counted over distinct texts. This bounds the reader's time in a fit."""
MOST_BY_ONE_USER = 400
MOST_EDGES = 200_000


def drawn(snapshot: Snapshot) -> int:
    """A fixed random order of sessions."""
    return id_hash(f"{snapshot.session.session_id} {snapshot.episode}")


def choose(snapshots: Iterable[Snapshot]) -> list[Snapshot]:
    """Trim the snapshots to a sample. A window bounds one thread's share, and a cap one user's."""
    chosen: list[Snapshot] = []
    said: Counter[str] = Counter()
    texts: set[str] = set()
    characters = comments = 0
    for snapshot in sorted(snapshots, key=drawn):
        if comments >= MOST_COMMENTS or characters >= MOST_CHARACTERS:
            break
        kept = []
        for entry in snapshot.window:
            said[entry.user_id] += 1
            if said[entry.user_id] <= MOST_BY_ONE_USER and not entry.retracted:
                kept.append(entry)
                characters += 0 if entry.text in texts else len(entry.text)
                texts.add(entry.text)
        if kept:
            snapshot.window = kept
            chosen.append(snapshot)
            comments += len(kept)
    return chosen


def corpus_of(sample: list[Snapshot], graph: Graph) -> Corpus:
    nodes = [graph.node(snapshot.owner) for snapshot in sample]
    known = [node for node in nodes if node >= 0]
    part, number = graph.part(known, MOST_EDGES) if known else (None, {})
    conversations = [
        Conversation(
            [entry.text for entry in each.window], each.thread(graph), number.get(node, -1)
        )
        for each, node in zip(sample, nodes, strict=True)
    ]
    return Corpus(conversations, part)
