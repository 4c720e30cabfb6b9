"""Records set aside in a private temporary file, which has no name and goes with the process."""

import tempfile
from collections.abc import Iterator
from itertools import chain
from typing import Generic, Self, TypeVar

import msgspec

from ucd_core.errors import UcdError

T = TypeVar("T")

IN_MEMORY = 8 << 20
FRAME = 32 << 10
"""Bytes. A reader holds one frame at a time."""

_HEADER = 4


class Spool(Generic[T]):
    """Any stretch of what was written can be read back, and many at once."""

    def __init__(self, kind: object) -> None:
        self._decoder = msgspec.msgpack.Decoder(list[kind])  # type: ignore[valid-type]
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        self.written = self.read_back = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def write(self, records: list[T]) -> None:
        frame = msgspec.msgpack.encode(records)
        if len(frame) > FRAME and len(records) > 1:
            self.write(records[: len(records) // 2])
            self.write(records[len(records) // 2 :])
            return
        try:
            self._file.seek(self.written)
            self.written += self._file.write(len(frame).to_bytes(_HEADER) + frame)
            self._file.flush()
        except OSError as error:
            raise UcdError(
                f"cannot write a temporary file in {tempfile.gettempdir()} ({error.strerror}): "
                "set TMPDIR to a folder with more room"
            ) from None

    def read(self, start: int, end: int) -> Iterator[T]:
        """Between two values that `written` has had."""
        return chain.from_iterable(self._frames(start, end))

    def _frames(self, at: int, end: int) -> Iterator[list[T]]:
        while at < end:
            self._file.seek(at)
            size = int.from_bytes(self._file.read(_HEADER))
            at += _HEADER + size
            self.read_back += _HEADER + size
            yield self._decoder.decode(self._file.read(size))
