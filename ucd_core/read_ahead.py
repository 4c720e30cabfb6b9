"""Encode coming batches on the other cores, while this process works on the present one."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ucd_core.arrays import runs_within
from ucd_core.cascade import Encoded
from ucd_core.errors import UcdError
from ucd_core.model import Model

Batch = TypeVar("Batch")

PART = 24_000
"""Characters in one process's task. Fewer than so many are not worth sending."""
TEXT = 16
"""What a text costs by itself, in characters."""

_model: Model  # in a forked process


def _serve(model: Model) -> None:
    global _model
    _model = model
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _encode(texts: list[str]) -> Encoded:
    return _model.cascade.encode(texts)


class _Sent(NamedTuple):
    """Distinct texts, and their encodings to come."""

    texts: list[str]
    parts: list[Future[Encoded]]


class ReadAhead(Generic[Batch]):
    """The processes are forked, so they share the weights. The model has to be on the CPU."""

    def __init__(
        self, model: Model, processes: int, texts_of: Callable[[Batch], Iterable[str]]
    ) -> None:
        self._model, self._processes, self._texts_of = model, processes, texts_of
        self._rows: dict[str, int] = {}
        self._ready: list[Encoded] = []

    def over(self, batches: Iterable[Batch], ahead: int) -> Iterator[Batch]:
        """The same batches. Until the next is asked for, the model knows this one's texts."""
        fork = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(self._processes, fork, _serve, (self._model,))
        waiting: deque[tuple[Batch, _Sent]] = deque()
        self._model.encoder = self._encode
        try:
            for batch in _until_failure(batches, failures := list[Exception]()):
                waiting.append((batch, _send(pool, self._texts_of(batch))))
                if len(waiting) > ahead:
                    yield self._await(*waiting.popleft())
            while waiting:
                yield self._await(*waiting.popleft())
            if failures:
                raise failures[0]
        except BrokenProcessPool:
            raise UcdError("a process was killed, perhaps for memory: lower UCD_CORES") from None
        finally:
            self._model.encoder = self._model.cascade.encode
            pool.shutdown(cancel_futures=True)

    def _await(self, batch: Batch, sent: _Sent) -> Batch:
        self._ready = [part.result() for part in sent.parts]
        self._rows = {text: row for row, text in enumerate(sent.texts)}
        return batch

    def _encode(self, texts: Sequence[str]) -> Encoded:
        """What was not foreseen, such as a run of short messages read as one, is encoded here."""
        unforeseen = [text for text in dict.fromkeys(texts) if text not in self._rows]
        if unforeseen:
            self._ready.append(self._model.cascade.encode(unforeseen))
            self._rows |= {text: row for row, text in enumerate(unforeseen, len(self._rows))}
        if len(self._ready) > 1:
            self._ready = [Encoded(*map(np.concatenate, zip(*self._ready, strict=True)))]
        return self._ready[0].select([self._rows[text] for text in texts])


def _send(pool: ProcessPoolExecutor, texts: Iterable[str]) -> _Sent:
    """Texts of a like length go together, the longest first, so that the processes end together."""
    ordered = sorted(dict.fromkeys(texts), key=len, reverse=True)
    sizes = np.array(list(map(len, ordered))) + TEXT
    if sizes.sum() < PART:
        return _Sent([], [])
    parts = (ordered[run[0] : run[-1] + 1] for run in runs_within(sizes, PART))
    return _Sent(ordered, [pool.submit(_encode, part) for part in parts])


def _until_failure(batches: Iterable[Batch], failures: list[Exception]) -> Iterator[Batch]:
    """A fault in the input must not lose the batches that came before it."""
    try:
        yield from batches
    except Exception as error:
        failures.append(error)
