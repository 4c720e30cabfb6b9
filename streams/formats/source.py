"""Lines of UTF-8 from a file, a `.gz` file or a pipe, handed on as soon as they arrive."""

import codecs
import gzip
import io
import os
import select
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from streams.events import MAX_RECORD_BYTES, Event
from ucd_core.errors import UcdError

BLOCK = 1 << 20


@dataclass(frozen=True)
class Options:
    """How to read files: the flags `--format`, `--encoding` and `--map`."""

    format: str | None = None  # by default, from the file's name
    encoding: str | None = None
    columns: dict[str, str] = field(default_factory=dict)  # a field's name in a table's header


class Problem(NamedTuple):
    """A record that was skipped."""

    source: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.source}: line {self.line}: {self.reason}"


Item = Event | Problem | None
"""What a reader gives for each record. None stands for one that holds nothing of use."""


class Source:
    """One open input, which knows its name and how far it has been read."""

    def __init__(
        self, name: str, raw: io.BufferedReader, stream: io.BufferedIOBase, encoding: str | None
    ) -> None:
        self.name, self._raw, self._stream, self._encoding = name, raw, stream, encoding
        self.drained = False
        """Whether the line given last was the last that could be had without waiting."""

    def position(self) -> tuple[int, int]:
        """Bytes read and bytes in all; zeros for a pipe."""
        if not self._raw.seekable():
            return 0, 0
        return self._raw.tell(), os.fstat(self._raw.fileno()).st_size

    def problem(self, line: int, reason: object) -> Problem:
        return Problem(self.name, line, str(reason))

    def _block(self) -> bytes:
        if self._raw.seekable():
            return self._stream.read(BLOCK)
        block = more = self._stream.read1(BLOCK)
        while more and len(block) < BLOCK and select.select([self._raw], [], [], 0.002)[0]:
            block += (more := self._stream.read1(BLOCK))
        return block

    def _blocks(self) -> Iterator[bytes]:
        blocks = iter(self._block, b"")
        if self._encoding:
            return map(str.encode, codecs.iterdecode(blocks, self._encoding))
        return blocks

    def lines(self) -> Iterator[bytes]:
        """Lines with their endings. One over the record limit is cut just past the limit."""
        rest, first = b"", True
        try:
            for block in self._blocks():
                if first and block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                    raise UcdError(f"{self.name} is UTF-16: pass --encoding utf-16")
                lines = (
                    rest + (block.removeprefix(codecs.BOM_UTF8) if first else block)
                ).splitlines(True)
                first = False
                rest = b"" if not lines or lines[-1].endswith(b"\n") else lines.pop()
                rest = rest[: MAX_RECORD_BYTES + 1] + rest[MAX_RECORD_BYTES + 1 :][-1:]
                self.drained = False
                yield from lines[:-1]
                self.drained = True
                yield from lines[-1:]
        except UnicodeError as error:
            raise UcdError(
                f"{self.name} is not {self._encoding} ({error}): check --encoding"
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            raise UcdError(f"cannot read {self.name}: {error}") from None
        if rest:
            yield rest


@contextmanager
def open_source(path: str, encoding: str | None = None) -> Iterator[Source]:
    with ExitStack() as stack:
        try:
            codecs.lookup(encoding or "utf-8")
            raw = stack.enter_context(
                open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-")
            )
        except LookupError:
            raise UcdError(
                f"unknown --encoding {encoding}: try cp1252, latin-1 or utf-16"
            ) from None
        except OSError as error:
            raise UcdError(f"cannot read {path}: {error.strerror}") from None
        stream = stack.enter_context(gzip.open(raw)) if path.lower().endswith(".gz") else raw
        yield Source("standard input" if path == "-" else path, raw, stream, encoding)
