"""Where the reading of an input partition stands, and what was lost before it was read.

An offset means something only within one log. A topic that is deleted and made again, or cut short
by a broker's failure, uses its offsets again. So each position names its log, and the name is
committed with the offset.
"""

from typing import NamedTuple
from zlib import crc32

import msgspec


class Partition(NamedTuple):
    """Equal to Faust's `TP` and to either client's `TopicPartition`."""

    topic: str
    partition: int


class Position(msgspec.Struct, frozen=True):
    """The next offset to read. `log` is the topic's id, and a plus for each time it was cut.

    It is empty in a commit by Kafka's own tools, which is taken to mean the present log.
    """

    offset: int
    log: str

    def source(self, topic: str) -> int:
        """What a table's values store their last applied offset under."""
        return crc32(f"{topic} {self.log}".encode())


class Loss(msgspec.Struct, frozen=True):
    """Offsets that Kafka deleted before we read them."""

    topic: str
    partition: int
    first: Position
    records: int  # transactions' markers are among them
    at: float

    @property
    def name(self) -> str:
        """The same whoever finds it, and however much it has grown by then."""
        return f"{self.topic}/{self.partition}/{self.first.log}/{self.first.offset}"


def bookmark_name(where: Partition) -> str:
    return f"{where.topic}/{where.partition}"


def resume(
    where: Partition,
    identity: str,
    start: int,
    committed: Position | None,
    bookmark: Position | None,
    now: float,
) -> tuple[Position, Loss | None]:
    """Where to go on in a partition whose log has that `identity` and begins at `start`.

    Kafka forgets the commits of a group that has been away for a week, which is just when records
    are lost. The `bookmark`, a recent copy of the commit, then still shows the gap.
    """
    last = committed or bookmark
    if last is None:
        return Position(start, identity), None
    read = Position(last.offset, last.log or identity)
    if not read.log.startswith(identity):
        read = Position(0, identity)
    if read.offset < start:
        return Position(start, read.log), Loss(*where, read, start - read.offset, now)
    return read if committed else Position(start, read.log), None


def after_overrun(
    where: Partition, read: Position, start: int, now: float
) -> tuple[Position, Loss | None]:
    """Where to go on when the broker no longer has the offset that comes next."""
    if read.offset < start:
        return resume(where, read.log, start, read, None, now)
    return Position(start, f"{read.log}+"), None
