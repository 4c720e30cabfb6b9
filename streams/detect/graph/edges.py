"""The graph's stored form: one last-write-wins key for each edge and each profile count."""

from collections.abc import Iterable, Iterator

import msgspec
from xxhash import xxh3_128_digest

from streams.detect.graph.follows import stamp_of
from streams.events import GraphEvent, Profile
from streams.stored import check_format

FORMAT = 1


class _Ends(msgspec.Struct, gc=False):
    """All that is needed of an event to tell whose it is."""

    user_id: str
    target_id: str = ""


_decode_ends = msgspec.msgpack.Decoder(list[tuple[int, _Ends]]).decode
_decode_all = msgspec.msgpack.Decoder(list[tuple[int, GraphEvent]]).decode
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[int, GraphEvent]).decode


def _as_array(values: Iterable[bytes]) -> bytes:
    return _encode(list(map(msgspec.Raw, values)))


def _key(user: str, other: str | int) -> bytes:
    """A hash, because tombstones and RocksDB's manifest keep a key after its erasure."""
    return b"e" + xxh3_128_digest(_encode((user, other)))


def keyed(event: GraphEvent) -> Iterator[tuple[bytes, GraphEvent]]:
    if not isinstance(event, Profile):
        yield _key(event.user_id, event.target_id), event
        return
    if event.followers is not None:
        yield _key(event.user_id, 0), msgspec.structs.replace(event, following=None)
    if event.following is not None:
        yield _key(event.user_id, 1), msgspec.structs.replace(event, followers=None)


def precedence(event: GraphEvent) -> tuple[float, int]:
    """Of two events for one key, the one with the greater value stands."""
    if isinstance(event, Profile):
        return event.ts, event.followers or event.following or 0
    return stamp_of(event), 0


def pack(event: GraphEvent) -> bytes:
    return _encode((FORMAT, event))


def unpack(data: bytes) -> GraphEvent:
    check_format(data, FORMAT, "edge")
    return _decode(data)[1]


def unpack_all(values: list[bytes]) -> list[GraphEvent]:
    """Quicker than one at a time."""
    if values:
        check_format(max(values), FORMAT, "edge")  # they sort by their formats
    return [event for _, event in _decode_all(_as_array(values))]


def users_in(values: Iterable[bytes]) -> set[str]:
    """Far quicker than to unpack each."""
    found = _decode_ends(_as_array(values))
    return {ends.user_id for _, ends in found} | {ends.target_id for _, ends in found}
