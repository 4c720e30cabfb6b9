"""UTF-8 from a file, a compressed file or a pipe, handed on as soon as it arrives."""

import codecs
import gzip
import io
import os
import select
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from streams.wire import MAX_RECORD_BYTES
from ucd_core.errors import UcdError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK = 1 << 20
_WINDOW = {int(zstd.DecompressionParameter.window_log_max): 31}  # 2 GB, as in the Reddit dumps
_NOT_TEXT = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): ("UTF-32", "pass --encoding utf-32"),
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): ("UTF-16", "pass --encoding utf-16"),
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd"): (
        "compressed",
        "unpack it, or end its name with .gz or .zst",
    ),
    (b"PK\x03\x04",): ("a zip archive or a workbook", "unpack it, or save it as CSV"),
}
NAME_THE_ENCODING = "save the file as UTF-8, or name its encoding, as in --encoding cp1252"


class Problem(NamedTuple):
    """A record that was skipped."""

    source: str
    line: int
    reason: str
    unit: str = "line"  # what `line` counts

    def __str__(self) -> str:
        return f"{self.source}: {self.unit} {self.line}: {self.reason}"


def is_pipe(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and not os.path.isfile(path))


def is_table(path: str) -> bool:
    name = path.lower().removesuffix(".gz").removesuffix(".zst")
    return name.endswith((".csv", ".tsv", ".tab"))


class Source:
    """One open input, which knows its name and how far it has been read."""

    def __init__(
        self, path: str, raw: io.BufferedReader, stream: io.BufferedIOBase, encoding: str | None
    ) -> None:
        self.name = "standard input" if path == "-" else path
        self.is_pipe = is_pipe(path)
        self.unit = "line"
        self.takes_encoding = True  # whether --encoding applies to it
        self.drained = False
        """Whether the record given last was the last that could be had without waiting."""
        self._raw, self._stream, self._encoding = raw, stream, encoding
        self._decoded = self._decode()

    def again(self) -> AbstractContextManager["Source"]:
        """The same file, from its start. Not for a pipe."""
        return open_source(self.name, self._encoding)

    def position(self) -> tuple[int, int]:
        """Bytes read and bytes in all; zeros for a pipe."""
        if not self._raw.seekable():
            return 0, 0
        return self._raw.tell(), os.fstat(self._raw.fileno()).st_size

    def problem(self, line: int, reason: object) -> Problem:
        return Problem(self.name, line, str(reason), self.unit)

    def not_utf8(self, line: int) -> UcdError:
        return UcdError(
            f"{self.name}: line {line} is not UTF-8: {self._or_save(NAME_THE_ENCODING)}"
        )

    def _or_save(self, advice: str) -> str:
        return advice if self.takes_encoding or "--encoding" not in advice else "save it as UTF-8"

    @cached_property
    def start(self) -> bytes:
        """The first block, which `blocks` and `lines` still give."""
        block = next(filter(None, self._decoded), b"")
        for marks, (kind, advice) in _NOT_TEXT.items():
            if block.startswith(marks):
                raise UcdError(f"{self.name} is {kind}: {self._or_save(advice)}")
        if block[:8].replace(b"\0", b"").isascii() and 3 < block[:8].count(0) < 7:
            advice = self._or_save("try --encoding utf-16-le or utf-16-be")
            raise UcdError(f"{self.name} is not UTF-8: {advice}")
        return block.removeprefix(codecs.BOM_UTF8)

    def expect_content(self) -> None:
        if not self.start:
            raise UcdError(f"{self.name} is empty")

    def blocks(self) -> Iterator[bytes]:
        return chain([self.start], self._decoded)

    def lines(self) -> Iterator[bytes]:
        """Lines with their endings. One over the record limit is cut just past the limit."""
        rest = b""
        for block in self.blocks():
            lines = (rest + block).splitlines(True)
            rest = b"" if not lines or lines[-1].endswith(b"\n") else lines.pop()
            rest = rest[: MAX_RECORD_BYTES + 1] + rest[MAX_RECORD_BYTES + 1 :][-1:]
            self.drained = False
            yield from lines[:-1]
            self.drained = True
            yield from lines[-1:]
        if rest:
            yield rest

    def _decode(self) -> Iterator[bytes]:
        line, blocks = 1, iter(self._block, b"")
        if self._encoding:
            blocks = map(str.encode, codecs.iterdecode(blocks, self._encoding))
        try:
            for block in blocks:
                line += block.count(b"\n")
                yield block
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            raise UcdError(
                f"{self.name}: line {line} is not {self._encoding}: check --encoding"
            ) from None
        except EOFError:
            raise UcdError(
                f"{self.name} is cut off at line {line}: the compressed data ends too soon"
            ) from None
        except (OSError, zlib.error, zstd.ZstdError) as error:
            raise UcdError(f"cannot read {self.name} from line {line} on: {error}") from None

    def _block(self) -> bytes:
        block = more = self._stream.read1(BLOCK)
        while self.is_pipe and more and len(block) < BLOCK and self._has_more():
            block += (more := self._stream.read1(BLOCK))
        return block

    def _has_more(self) -> bool:
        return bool(select.select([self._raw], [], [], 0.002)[0])


@contextmanager
def open_source(path: str, encoding: str | None = None) -> Iterator[Source]:
    with ExitStack() as stack:
        try:
            "a".encode(encoding or "utf-8")
            raw = stack.enter_context(
                open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-")
            )
        except LookupError:
            raise UcdError(
                f"unknown --encoding {encoding}: try cp1252, latin-1 or utf-16"
            ) from None
        except OSError as error:
            raise UcdError(f"cannot read {path}: {error.strerror}") from None
        stream: io.BufferedIOBase = raw
        if path.lower().endswith(".gz"):
            stream = stack.enter_context(gzip.open(raw))
        elif path.lower().endswith(".zst"):
            stream = stack.enter_context(zstd.ZstdFile(raw, options=_WINDOW))
        yield Source(path, raw, stream, encoding)
