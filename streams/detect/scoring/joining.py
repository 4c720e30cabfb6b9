"""Reads each run of fragments as one text, and gives the last of them what the whole says."""

from collections.abc import Iterable, Sequence

from streams.detect.scoring.batches import Batch, Encoding, Steps, encode
from streams.detect.sessions.fragments import MOST_PARTS, adds_up, continued
from streams.detect.sessions.window import Entry, Session
from ucd_core.model import Model
from ucd_core.text.disguises import rejoined
from ucd_core.text.spelling import Rank


class Joiner:
    """For one batch of events. The runs are those in the windows, wherever the batch began."""

    def __init__(self, rank: Rank) -> None:
        self._rank = rank
        self._read: dict[str, Encoding] = {}

    @classmethod
    def of(cls, model: Model) -> "Joiner | None":
        """A model of format 1 reads each message by itself."""
        return cls(model.tokenizer.rank) if model.config.reads_cues else None

    def prefetch(self, arrivals: Iterable[tuple[Session, Entry | None]]) -> Steps[None]:
        """Read, in one call, the runs that there will be if each entry joins its window's end."""
        tails: dict[str, list[Entry]] = {}
        texts = []
        for session, entry in arrivals:
            if entry:
                if (tail := tails.get(session.session_id)) is None:
                    tail = tails[session.session_id] = session.window[-MOST_PARTS:]
                tail.append(entry)
                if before := continued(tail, len(tail) - 1):
                    texts.append(self._text(entry, before))
        yield from self._fetch(texts)

    def join(self, entry: Entry, before: Sequence[Entry]) -> Steps[None]:
        yield from self._fetch([text := self._text(entry, before)])
        if adds_up((whole := self._read[text]).hostility, [*before, entry]):
            whole.give_cues(entry)
            entry.parts = len(before) + 1

    def join_all(self, windows: Sequence[list[Entry]]) -> Steps[None]:
        """For windows whose every comment has just been encoded."""
        places = [(window, at) for window in windows for at in range(1, len(window))]
        runs = [(window, at, run) for window, at in places if (run := continued(window, at))]
        yield from self._fetch([self._text(window[at], run) for window, at, run in runs])
        for window, at, _ in runs:
            if before := continued(window, at):
                yield from self.join(window[at], before)

    def _text(self, entry: Entry, before: Sequence[Entry]) -> str:
        return rejoined([each.text for each in (*before, entry)], self._rank)

    def _fetch(self, texts: list[str]) -> Steps[None]:
        if missing := [text for text in dict.fromkeys(texts) if text not in self._read]:
            scores = yield Batch(texts=missing)
            self._read.update(zip(missing, scores.encodings, strict=True))


def encode_windows(model: Model, windows: Sequence[list[Entry]]) -> Steps[None]:
    """Encode whole windows afresh, with their runs of fragments."""
    yield from encode([entry for window in windows for entry in window])
    if windows and (joiner := Joiner.of(model)):
        yield from joiner.join_all(windows)
