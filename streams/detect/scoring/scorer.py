"""Runs the network on batches."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from streams.detect.graph.follows import Graph
from streams.detect.scoring.batches import (
    WORDS,
    Batch,
    Encoding,
    Result,
    Scores,
    SessionScore,
    Steps,
)
from streams.detect.scoring.memo import Memo
from streams.detect.sessions.snapshot import Snapshot, floor_of, hostility_of
from streams.detect.sessions.window import KEPT_TEXT, Entry
from ucd_core.arrays import Floats, Halves, offsets
from ucd_core.cues import Cue
from ucd_core.devices import retry_on_oom
from ucd_core.language import language_signals
from ucd_core.model import Model, SessionBatch
from ucd_core.nn.threads import Threads
from ucd_core.nn.turns import turns_of
from ucd_core.text.tokens import SPECIAL

SCORED_SESSIONS = {"cpu": 256, "cuda": 8192}
"""At a time: on a CPU they fit the cache, and on a GPU they fill it."""
OVERLAP = 200
"""Characters shared by neighbouring parts of a very long comment, so that no sentence is lost."""


class Scorer:
    """The model, and the graph that it reads. Either may be replaced between batches."""

    def __init__(self, model: Model, graph: Graph) -> None:
        self._model, self.graph, self._memo = model, graph, Memo()

    @property
    def model(self) -> Model:
        return self._model

    @model.setter
    def model(self, model: Model) -> None:
        if model is not self._model:
            self._model, self._memo = model, Memo()

    def forget(self) -> None:
        """Drop every cached piece of text."""
        self._memo = Memo()
        self.model.tokenizer.forget()

    def score(self, batch: Batch) -> Scores:
        """Changes nothing in the batch."""
        size, snapshots = SCORED_SESSIONS[self.model.network.device.type], batch.snapshots
        parts = (snapshots[at : at + size] for at in range(0, len(snapshots), size))
        return Scores(
            self._memo.encodings(batch.texts, partial(retry_on_oom, self._encode)),
            [each for part in parts for each in retry_on_oom(self._score, part)],
            retry_on_oom(self._weigh, batch.evidence),
            retry_on_oom(self._measure, batch.samples),
        )

    def run(self, steps: Steps[Result]) -> Result:
        """Answer each of the steps' batches in turn, and return their result."""
        try:
            batch = next(steps)
            while True:
                batch = steps.send(self.score(batch))
        except StopIteration as done:
            result: Result = done.value
            return result

    def inputs(self, snapshots: Sequence[Snapshot]) -> SessionBatch:
        """The snapshots as the network's session level reads them."""
        graph = self.graph if self.model.facts.graph else None
        nodes = np.array([graph.node(each.owner) if graph else -1 for each in snapshots])
        entries = [entry for each in snapshots for entry in each.window]
        threads = [each.thread(graph) for each in snapshots]
        batch = SessionBatch(
            *_stacked(entries),
            np.array([each.pooled for each in snapshots], np.float32),
            Threads.of(threads),
            nodes >= 0,
            self.graph.around(nodes[nodes >= 0].tolist()) if (nodes >= 0).any() else None,
        )
        if self.model.config.reads_cues:
            batch.cues = _rows([entry.cues for entry in entries]).astype(np.float32)
            batch.characters = np.array([len(entry.text) for entry in entries])
            batch.turns = turns_of(threads, batch.cues)
            batch.floors = np.array([floor_of(each.window) for each in snapshots], np.float32)
        return batch

    def _encode(self, texts: Sequence[str]) -> list[Encoding]:
        kept = [text if len(text) <= KEPT_TEXT else self._worst_part(text) for text in texts]
        vectors, cues, unfamiliar, read = self.model.encode(kept)
        named = cues.T[[Cue.HOSTILITY, Cue.DEFENDS, Cue.ADDRESSED, Cue.GRAVE]].tolist()
        columns = _packed(vectors), unfamiliar.tolist(), *named, _packed(cues), read.tolist()
        return list(map(Encoding, kept, *columns))

    def _worst_part(self, text: str) -> str:
        """By the small network alone, as the reader would take a minute over the longest."""
        parts = [text[cut : cut + KEPT_TEXT] for cut in range(0, len(text), KEPT_TEXT - OVERLAP)]
        cues = self.model.skim(self.model.cascade.own_words(parts)).cues
        return parts[int(cues[:, Cue.HOSTILITY].round(2).argmax())]

    def _score(self, snapshots: Sequence[Snapshot]) -> list[SessionScore]:
        batch = self.inputs(snapshots)
        scored, starts = self.model.score(batch), offsets(batch.threads.lengths).tolist()
        weights = (
            batch.hostility if self.model.config.reads_hostility else scored.attention
        ).tolist()
        each = [weights[at : at + len(s.window)] for at, s in zip(starts, snapshots, strict=True)]
        return list(map(SessionScore, scored.scores.tolist(), scored.points, each, scored.traits))

    def _weigh(self, texts: Sequence[str]) -> list[list[str]]:
        return list(map(_weightiest, self.model.cascade.weigh_words(texts)))

    def _measure(self, samples: Sequence[Sequence[Entry]]) -> list[list[float]]:
        """Each sample's mean signals, in standard deviations of a fitted comment."""
        entries, facts = [entry for sample in samples for entry in sample], self.model.facts
        unfamiliar = np.array([entry.unfamiliar for entry in entries], np.float32)
        signals = language_signals(self.model, *_stacked(entries), unfamiliar)
        scaled = ((signals - facts.language_mean) / facts.language_spread).clip(-4, 4)
        lengths = np.array([len(sample) for sample in samples])
        means: list[list[float]] = (
            (np.add.reduceat(scaled, offsets(lengths)) / lengths[:, None]).round(3).tolist()
        )
        return means


def _packed(rows: Floats | Halves) -> list[bytes]:
    halves = np.ascontiguousarray(rows, np.float16)
    packed: list[bytes] = halves.view(f"V{halves[0].nbytes}").ravel().tolist()
    return packed


def _rows(packed: list[bytes]) -> Halves:
    return np.frombuffer(b"".join(packed), np.float16).reshape(len(packed), -1)


def _stacked(entries: Sequence[Entry]) -> tuple[Halves, Floats]:
    """The entries' vectors and hostility."""
    hostility = np.array(list(map(hostility_of, entries)), np.float32)
    return _rows([entry.vector for entry in entries]), hostility


def _weightiest(words: list[tuple[str, float]]) -> list[str]:
    """Weights are rounded, so that the order does not turn on how a batch was summed."""
    ranked = sorted(
        (pair for pair in words if pair[0] not in SPECIAL), key=lambda pair: -round(pair[1], 2)
    )
    heavy = (word for word, weight in ranked if weight >= ranked[0][1] / 5)
    return list(dict.fromkeys(heavy))[:WORDS]
