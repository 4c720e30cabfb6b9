"""What all stored values have in common."""

import hashlib

from ucd_core.errors import UcdError

_LONG_ARRAY = 0xDC  # msgpack: two bytes of length follow


def check_format(data: bytes, known: int, what: str) -> int:
    """Returns the format: a small integer, which starts every stored value's msgpack array."""
    found = data[3 if data[0] == _LONG_ARRAY else 1]
    if found > known:
        raise UcdError(
            f"a stored {what} has format {found}, and this release reads up to {known}: upgrade ucd"
        )
    return found


def digest(key: bytes, user: str) -> str:
    """What is stored of an erased user's id."""
    return hashlib.blake2b(user.encode(), key=key, digest_size=16).hexdigest()
