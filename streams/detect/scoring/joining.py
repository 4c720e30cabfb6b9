"""Reads each run of fragments as one text, and gives the last of them what the whole says."""

from collections.abc import Iterable, Sequence

from streams.detect.scoring import batches
from streams.detect.scoring.batches import Encoding, Steps
from streams.detect.scoring.house_rules import HouseRules, WordRules
from streams.detect.sessions.fragments import LONGEST, MOST_PARTS, adds_up, continued
from streams.detect.sessions.window import Entry, Session
from ucd_core.model import Model
from ucd_core.text.disguises import rejoined
from ucd_core.text.spelling import Rank

Window = tuple[list[Entry], HouseRules]
_Run = tuple[str, WordRules | None]


class Joiner:
    """For one batch of events. The runs are those in the windows, wherever the batch began."""

    def __init__(self, rank: Rank) -> None:
        self._rank = rank
        self._read: dict[_Run, Encoding] = {}

    @classmethod
    def of(cls, model: Model) -> "Joiner | None":
        """A model of format 1 reads each message by itself."""
        return cls(model.tokenizer.rank) if model.config.reads_cues else None

    def prefetch(self, arrivals: Iterable[tuple[Session, Entry | None, HouseRules]]) -> Steps[None]:
        """Read, in one call, the runs that there will be if each entry joins its window's end."""
        tails: dict[str, list[Entry]] = {}
        runs = []
        for session, entry, rules in arrivals:
            if entry:
                if (tail := tails.get(session.session_id)) is None:
                    tail = tails[session.session_id] = session.window[-MOST_PARTS:]
                tail.append(entry)
                if len(entry.text) <= LONGEST and (before := continued(tail, len(tail) - 1)):
                    runs.append(self._run(entry, before, rules))
        yield from self._fetch(runs)

    def join(self, entry: Entry, before: Sequence[Entry], rules: HouseRules) -> Steps[None]:
        yield from self._fetch([run := self._run(entry, before, rules)])
        if adds_up((whole := self._read[run]).hostility, [*before, entry]):
            whole.give_cues(entry)
            entry.parts = len(before) + 1

    def join_all(self, windows: Sequence[Window]) -> Steps[None]:
        """For windows whose every comment has just been encoded."""
        places = [(window, at, rules) for window, rules in windows for at in range(1, len(window))]
        ends = [(w, at, rules, run) for w, at, rules in places if (run := continued(w, at))]
        yield from self._fetch([self._run(w[at], run, rules) for w, at, rules, run in ends])
        for window, at, rules, _ in ends:
            if before := continued(window, at):
                yield from self.join(window[at], before, rules)

    def _run(self, entry: Entry, before: Sequence[Entry], rules: HouseRules) -> _Run:
        text = rejoined([each.text for each in (*before, entry)], self._rank)
        return text, rules.for_author(entry.user_id)

    def _fetch(self, runs: list[_Run]) -> Steps[None]:
        if missing := [run for run in dict.fromkeys(runs) if run not in self._read]:
            texts, rules = zip(*missing, strict=True)
            encodings = yield from batches.read(texts, rules, self._rank)
            self._read.update(zip(missing, encodings, strict=True))


def encode_windows(model: Model, windows: Sequence[Window]) -> Steps[None]:
    """Encode whole windows afresh, with their runs of fragments."""
    entries = [entry for window, _ in windows for entry in window]
    rules = [rules.for_author(entry.user_id) for window, rules in windows for entry in window]
    yield from batches.encode(entries, rules, model.tokenizer.rank)
    if windows and (joiner := Joiner.of(model)):
        yield from joiner.join_all(windows)
