"""The encodings of the latest texts. Chats repeat themselves, and a raid pastes one text."""

from collections.abc import Callable, Sequence
from copy import copy

from streams.detect.scoring.batches import Encoding

MOST_BYTES, ENCODING_BYTES = 16 << 20, 600


class Memo:
    """For one model. It starts afresh when it is full."""

    def __init__(self) -> None:
        self._known: dict[str, Encoding] = {}
        self._size = 0

    def encodings(
        self, texts: Sequence[str], encode: Callable[[list[str]], list[Encoding]]
    ) -> list[Encoding]:
        """Copies, which the caller may change."""
        known = self._known
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, encode(new), strict=True))
            self._size += sum(map(len, new)) + ENCODING_BYTES * len(new)
        if self._size > MOST_BYTES:
            self._known, self._size = {}, 0
        return [copy(known[text]) for text in texts]
