"""The tokens of a JSON document of any size, a piece at a time."""

from collections.abc import Iterator

import ijson

from streams.formats.source import Source
from streams.wire import mended
from ucd_core.errors import UcdError

MAX_STRING = 16 << 20
"""Bytes, even for a string that is not read, such as a picture."""

_PIECE = 64 << 10


def tokens_of(source: Source) -> Iterator[tuple[list[tuple[str, object]], int]]:
    """Each piece's tokens, and how many bytes it has."""
    source.expect_content()
    tokens = ijson.sendable_list()
    parser = ijson.basic_parse_coro(
        tokens, multiple_values=True, allow_comments=True, use_float=True
    )
    line, piece, unfinished = 1, b"", 0
    try:
        for piece, size in _pieces(source):
            piece.decode()
            if piece:
                parser.send(piece)
            if (unfinished := 0 if tokens else unfinished + size) > MAX_STRING:
                raise UcdError(
                    f"{source.name}: line {line}: a value is over the limit of {MAX_STRING} bytes"
                )
            yield tokens, size
            line += piece.count(b"\n")
            tokens.clear()
    except UnicodeDecodeError as error:
        raise source.not_utf8(line + piece.count(b"\n", 0, error.start)) from None
    except ijson.JSONError as error:
        cause, near, *_ = *str(error).split("\n"), ""
        last = line + piece.rstrip().count(b"\n")
        place = f"line {line}" if last == line else f"lines {line} to {last}"
        raise UcdError(f"{source.name}: {place}: {cause} Near: {near.strip()}") from None
    try:
        parser.close()
    except ijson.JSONError:
        raise UcdError(f"{source.name} is cut off at line {line}: its JSON does not end") from None


def _pieces(source: Source) -> Iterator[tuple[bytes, int]]:
    """Cut after a quote, a comma or a bracket, and so never inside an emoji."""
    rest: list[bytes] = []
    for block in source.blocks():
        for at in range(0, len(block), _PIECE):
            more, whole = block[at : at + _PIECE], b""
            if cut := max(map(more.rfind, b'",]}')) + 1:
                whole, rest = b"".join([*rest, more[:cut]]), []
            rest.append(more[cut:])
            yield mended(whole), len(more)
    yield b"".join(rest).decode(errors="ignore").encode(), 0
