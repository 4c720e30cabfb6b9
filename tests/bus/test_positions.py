import pytest

from streams.bus.kafka.positions import Partition, Position, after_overrun, resume

WHERE = Partition("comments", 0)


@pytest.mark.parametrize(
    ("committed", "bookmark", "position", "lost"),
    [
        (None, None, Position(10, "id"), None),
        (Position(15, "id"), Position(3, "id"), Position(15, "id"), None),
        (Position(15, ""), None, Position(15, "id"), None),
        (Position(15, "id+"), None, Position(15, "id+"), None),
        (Position(4, "id"), None, Position(10, "id"), 6),
        (None, Position(3, "id"), Position(10, "id"), 7),
        (None, Position(15, "id"), Position(10, "id"), None),
        (Position(500, "deleted"), None, Position(10, "id"), 10),
    ],
    ids=["new", "usual", "by a tool", "cut", "expired", "forgotten", "reset", "made again"],
)
def test_where_reading_resumes_in_a_log_that_starts_at_10(committed, bookmark, position, lost):
    found, loss = resume(WHERE, "id", 10, committed, bookmark, now=0)
    assert (found, loss and loss.records) == (position, lost)


def test_offsets_that_are_used_again_are_not_taken_for_replays():
    read = Position(500, "id")
    found, loss = after_overrun(WHERE, read, start=0, now=0)
    assert (found.offset, loss) == (0, None)
    assert found.source("comments") != read.source("comments")
