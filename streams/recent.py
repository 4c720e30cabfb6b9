"""A map of bounded size."""

from collections import OrderedDict
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(OrderedDict[K, V]):
    """Keeps the `most` keys that were put last."""

    def __init__(self, most: int) -> None:
        self._most = most

    def put(self, key: K, value: V) -> tuple[K, V] | None:
        """Returns what had to go."""
        self[key] = value
        self.move_to_end(key)
        return self.popitem(last=False) if len(self) > self._most else None
