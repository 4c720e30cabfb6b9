"""A store, for a table that keeps in memory only what has changed since the last checkpoint."""

from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

from streams.bus.driver.store import ChangelogStore, Changes

Value = TypeVar("Value")


class WriteBack(Generic[Value]):
    """It answers from the latest changes too, which the store has only once they are written."""

    def __init__(
        self,
        store: ChangelogStore,
        key_of: Callable[[str], bytes],
        pack: Callable[[Value], bytes],
        unpack: Callable[[bytes], Value],
    ) -> None:
        self._store, self._key_of, self._pack, self._unpack = store, key_of, pack, unpack
        self._being_written: Changes = {}

    def values(self) -> Iterator[Value]:
        return (self._unpack(value) for _, value in self._store.items())

    def get(self, name: str) -> Value | None:
        key = self._key_of(name)
        value = self._being_written.get(key) or self._store.get([key])[0]
        return self._unpack(value) if value else None

    def changes(self, changed: Mapping[str, Value | None]) -> Changes:
        self._being_written = {
            self._key_of(name): None if value is None else self._pack(value)
            for name, value in changed.items()
        }
        return self._being_written
