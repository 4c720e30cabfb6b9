import os
import random

import msgspec
import pytest

from streams.events import Comment, Delete, Follow, Unfollow
from streams.formats import Options, read_events
from tests.formats import writers
from tests.formats.reading import clean
from tests.support.traffic import SMALL_TALK, thread
from ucd_core.errors import UcdError

encode = msgspec.json.Encoder().encode_lines


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr("streams.formats.order.RUN", 2000)
    monkeypatch.setattr("streams.formats.spool.FRAME", 500)
    monkeypatch.setattr("streams.formats.spool.IN_MEMORY", 1000)


def jumbled():
    rng = random.Random(0)
    kinds = [
        lambda ts, name: Comment(ts, "s", name, "u", "hi"),
        lambda ts, name: Delete(ts, "s", name),
        lambda ts, name: Follow(ts, "u", name),
        lambda ts, name: Unfollow(ts, "u", name),
    ]
    return [rng.choice(kinds)(rng.randrange(40), str(at)) for at in range(5000)]


@pytest.mark.parametrize("step", [0, 1, -1], ids=["jumbled", "in order", "newest first"])
def test_files_are_sorted_together_and_ties_keep_their_order(file, small, step):
    events = sorted(jumbled(), key=lambda event: step * event.ts)
    paths = file(encode(events[:3000])), file(encode(events[3000:]), "b.jsonl")
    assert clean(*paths) == sorted(events, key=lambda event: event.ts)


def test_a_batch_of_long_comments_is_short(file):
    path = file(encode([Comment(at, "s", "c", "u", "x" * 50_000) for at in range(200)]))
    assert max(map(len, read_events([str(path)], Options(), print))) < 100


def test_no_room_to_sort_names_the_way_out(file, small, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    with pytest.raises(UcdError, match="set TMPDIR"):
        clean(file(encode(jumbled())))


@pytest.mark.timeout(20)
@pytest.mark.parametrize("name", ["jsonl", "csv", "discord.json", "discord.csv", "youtube"])
def test_a_pipe_is_taken_as_it_comes_before_it_ends(name):
    post, *comments = thread("1", [f"7: {text}" for text in SMALL_TALK])
    text = "".join(writers.WRITERS[name](post, comments[::-1])).removesuffix("]}")
    out, into = os.pipe()
    os.write(into, text.encode())
    batches = read_events([f"/dev/fd/{out}"], Options(name.partition(".")[0]), pytest.fail)
    assert [event.text for event in next(batches) if isinstance(event, Comment)] == SMALL_TALK[::-1]
    batches.close()
    os.close(into)
    os.close(out)
