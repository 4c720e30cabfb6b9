"""The files and pipes of one command, as batches of what a reader makes of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TypeVar

from streams.formats.options import Options
from streams.formats.order import BATCH, Timed, by_time
from streams.formats.signs import check_format
from streams.formats.source import (
    NAME_THE_ENCODING,
    Problem,
    Source,
    is_pipe,
    is_table,
    open_source,
)
from ucd_core.progress import Progress

T = TypeVar("T", bound=Timed)
Reader = Callable[[Source, Options], Iterator[T | Problem | None]]


class Inputs:
    """Knows afterwards whether anything was read, refused, or in another encoding."""

    def __init__(
        self,
        paths: Sequence[str],
        options: Options,
        on_problem: Callable[[Problem], None],
        progress: Progress,
    ) -> None:
        self._paths, self._options = paths, options
        self._on_problem, self._progress = on_problem, progress
        self.read = self.refused = False
        self.misencoded: Problem | None = None

    def batches(self, reader_of: Callable[[str], Reader[T]], kind: object) -> Iterator[list[T]]:
        files = (self._file(path, reader_of) for path in self._paths if not is_pipe(path))
        pipes = (self._pipe(path, reader_of) for path in self._paths if is_pipe(path))
        for batch in chain(by_time(chain.from_iterable(files), kind, self._progress), *pipes):
            self.read = True
            yield batch

    def _file(self, path: str, reader_of: Callable[[str], Reader[T]]) -> Iterator[T]:
        with self._open(path) as (source, form):
            for item in reader_of(form)(source, self._options):
                if type(item) is Problem:
                    self._refuse(item)
                elif item is not None:
                    yield item  # type: ignore[misc]
                if source.drained:
                    self._progress(f"reading {source.name}", *source.position())

    def _pipe(self, path: str, reader_of: Callable[[str], Reader[T]]) -> Iterator[list[T]]:
        """A batch ends early when the pipe has nothing more to give for now."""
        with self._open(path) as (source, form):
            batch: list[T] = []
            for item in reader_of(form)(source, self._options):
                if isinstance(item, Problem):
                    self._refuse(item)
                elif item is not None:
                    batch.append(item)
                if batch and (source.drained or len(batch) >= BATCH):
                    yield batch
                    batch = []
                    self._progress(f"reading {source.name}", *source.position())
            if batch:
                yield batch

    @contextmanager
    def _open(self, path: str) -> Iterator[tuple[Source, str]]:
        form = self._options.format or ("csv" if is_table(path) else "jsonl")
        encoding = self._options.encoding or ("latin-1" if form == "instagram" else None)
        with open_source(path, encoding) as source:
            if not self._options.columns:
                check_format(source, form)
            yield source, form

    def _refuse(self, problem: Problem) -> None:
        if "UTF-8" in problem.reason:
            problem = problem._replace(reason=f"{problem.reason}: {NAME_THE_ENCODING}")
            self.misencoded = self.misencoded or problem
        self.refused = True
        self._on_problem(problem)
