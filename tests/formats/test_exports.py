import json
import re
from pathlib import Path

import pytest

from streams.detect.pipeline import Pipeline
from streams.events import Comment, Delete, Post
from streams.formats.source import zstd
from tests.formats.reading import as_lines, clean, read
from tests.formats.writers import WRITERS
from tests.support.compare import in_threads
from tests.support.traffic import INSULTS, SMALL_TALK, START
from ucd_core.errors import UcdError

EXPORTS = Path(__file__).parents[1] / "fixtures/exports"
SAMPLES = {
    "discord": ["discord-bully.csv", "discord-kind.csv"],
    "reddit": ["reddit-comments.zst"],
    "telegram": ["telegram-result.json"],
    "twitch": ["twitch-bully.json", "twitch-kind.json"],
    "youtube": ["ytdlp.info.json"],
}


def incidents(model, events):
    """Each one's target and aggressors, by the digits in their ids, and its evidence's times."""
    last = {alert.incident_id: alert for alert in in_threads(Pipeline(model).process(events))}
    times = {event.comment_id: event.ts for event in events if isinstance(event, Comment)}
    return sorted(
        (
            re.sub(r"\D", "", alert.target_user_id or ""),
            sorted(re.sub(r"\D", "", user) for user in alert.aggressors),
            sorted(times[item.comment_id] - START for item in alert.evidence),
        )
        for alert in last.values()
    )


@pytest.mark.parametrize("name", WRITERS)
def test_one_conversation_gives_the_same_incidents_in_every_format(starter, file, name):
    turns = [
        ("12", SMALL_TALK[1], None, None),
        ("21", INSULTS[0], "101", ["12"]),
        ("22", INSULTS[1], None, ["12"]),
        ("11", SMALL_TALK[0], None, None),
        ("31", INSULTS[2], None, ["13"]),
        ("32", INSULTS[3], None, ["13"]),
        ("13", SMALL_TALK[2], None, None),
    ]
    comments = [Comment(START + at, "5", str(100 + at), *turn) for at, turn in enumerate(turns, 1)]
    text = "".join(WRITERS[name](Post(START, "5", "11", "have a look at this"), comments))
    events = clean(file(text), format=name.partition(".")[0])
    assert incidents(starter, events) == [
        ("12", ["21", "22"], [2, 3]),
        ("13", ["31", "32"], [5, 6]),
    ]
    users = {event.user_id for event in events}
    assert {user for event in events for user in getattr(event, "mentions", None) or ()} < users
    if name not in ("twitch", "discord.csv"):  # which have no replies
        first, second = [event for event in events if isinstance(event, Comment)][:2]
        assert second.reply_to == first.comment_id
    if name not in ("jsonl", "csv"):
        with pytest.raises(UcdError, match=f"pass --format {name.partition('.')[0]}$"):
            read(file(text))


@pytest.mark.parametrize("form", SAMPLES)
def test_only_the_cruel_thread_of_each_sample_alerts(starter, form):
    events = clean(*(EXPORTS / name for name in SAMPLES[form]), format=form)
    assert sum(isinstance(event, Comment) for event in events) == 9
    alerts = in_threads(Pipeline(starter).process(events))
    assert len({alert.incident_id for alert in alerts}) == 1
    cruel = {event.user_id for event in events if re.search("loser|freak", event.text)}
    assert set(alerts[-1].aggressors) == cruel


def test_the_order_of_a_documents_keys_does_not_matter(file):
    for form in "telegram", "twitch", "youtube":
        path = EXPORTS / SAMPLES[form][0]
        turned = json.loads(path.read_text(), object_pairs_hook=lambda pairs: dict(pairs[::-1]))
        assert clean(file(turned), format=form) == clean(path, format=form)


def test_the_wrong_kind_of_file_is_named(file):
    with pytest.raises(UcdError, match="pass --format telegram"):
        read(EXPORTS / "telegram-result.json", format="twitch")
    paths = file({"id": "a"}), EXPORTS / "ytdlp.info.json"
    assert read(*paths, format="youtube")[1] == [(1, "the file has no list of `comments`")]
    with pytest.raises(UcdError, match="--map is for"):
        read(*paths, format="youtube", columns={"text": "body"})


def test_discord_json(file):
    ann, bob = {"id": "1", "name": "ann"}, {"id": "2", "name": "bob"}

    def message(name, author, kind="Default", to=None, **more):
        fields = {"id": name, "type": kind, "timestamp": 1, "content": "hi", "author": author}
        return fields | {"reference": to and {"messageId": to}} | more

    messages = [
        message("5", ann),
        message("6", bob, "GuildMemberJoin"),
        message("7", bob, "Reply", "5", mentions=[ann], reactions=[["x" * 1000] * 1200]),
        message("8", bob, "Reply", "4", mentions=[ann]),
        message("9", bob, reference={"type": "Forward", "messageId": "5"}),
    ]
    head = {"guild": {"id": "9", "name": "Crafts"}, "channel": {"id": "5"}}
    post, *comments = clean(file(head | {"messages": messages}), format="discord")
    link = {"url": "https://discord.com/channels/9/5/5"}
    assert post == Post(1, "5", "1", community="Crafts", meta=link)
    assert [(c.comment_id, c.reply_to, c.mentions) for c in comments] == [
        ("5", None, None),
        ("7", "5", None),
        ("8", "4", ["1"]),
        ("9", None, None),
    ]


def test_discord_csv_is_placed_by_its_name(file):
    rows = "AuthorID,Author,Date,Content\n1,ann#0042,1,@Big Dan: hi @everyone\n2,Big Dan,2,@ANN\n"
    path = file(rows, "Crafts - Text - quilts [123456789] [part 2].csv")
    assert [(c.session_id, c.community, c.mentions) for c in clean(path, format="discord")] == [
        ("123456789", "Crafts", ["2", "[deleted]"]),
        ("123456789", "Crafts", ["1"]),
    ]


def test_reddit_in_a_window_of_two_gigabytes(file):
    common = {"author": "ann", "subreddit": "crafts", "created_utc": "1"}
    later = {"was_deleted_later": True, "removal_type": "deleted", "retrieved_2nd_on": 9}
    comment = common | {"link_id": "t3_p", "parent_id": "t3_p", "author": "bob"}
    text = as_lines(
        common
        | {"id": "p", "title": "A &amp; B", "selftext": "hm", "score": 3, "permalink": "/r/x"},
        comment | {"id": "a", "body": "&gt; u/quoted\n\nhello /u/Ann", "_meta": later},
        comment | {"id": "b", "body": "[deleted]"},
        comment | {"id": "c", "body": "[removed]"},
        comment | {"id": "d", "body": "mine", "link_id": "t3_q", "is_submitter": True},
    )
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 10})
    packed = bytearray(packer.compress(text.encode()) + packer.flush())
    packed[5] = (31 - 10) << 3  # the frame's window
    post, said, *rest = clean(file(bytes(packed), "RC.zst"), format="reddit")
    link = {"url": "https://www.reddit.com/r/x"}
    assert post == Post(1, "t3_p", "ann", "A & B\n\nhm", 3, None, "crafts", link)
    assert (said.reply_to, said.mentions) == (None, ["Ann"])
    assert [event for event in rest if not isinstance(event, Comment)] == [
        Delete(1, "t3_p", "t1_b", "author"),
        Delete(1, "t3_p", "t1_c", "moderator"),
        Post(1, "t3_q", "bob", community="crafts"),
        Delete(9, "t3_p", "t1_a", "author"),
    ]


def test_telegram(file):
    def message(name, **more):
        return {"id": name, "date": "1970-01-01T00:00:01", "from_id": "user1", "text": "hi"} | more

    messages = [
        message(1, type="service", action="topic_created"),
        {"id": 2, "type": "unsupported"},
        message(3, reply_to_message_id=1),
        message(4, reply_to_message_id=3, reply_to_peer_id="channel8", forwarded_from="bob"),
        message(5, text=[{"type": "blockquote", "text": "a\nb"}, "c"]),
        message(6, text=7),
    ]
    chat = {"name": "Crafts", "type": "public_supergroup", "id": 7, "messages": messages}
    events, ((number, _),) = read(file({"left_chats": {"list": [chat]}}), format="telegram")
    assert [(c.reply_to, c.text) for c in events] == [
        (None, "hi"),
        ("channel8/3", ""),
        (None, "> a\n> b\nc"),
    ]
    assert (events[0].community, events[0].meta) == ("Crafts", {"url": "https://t.me/c/7/3"})
    assert number == 6


def test_twitch_has_its_streamer_and_a_link_to_the_moment():
    post, *comments = clean(EXPORTS / "twitch-bully.json", format="twitch")
    assert (post.user_id, post.community) == (comments[0].user_id, "marit")
    assert comments[2].meta == {"url": "https://www.twitch.tv/videos/770?t=0h1m20s"}


def test_a_youtube_reply_is_never_before_its_parent(file):
    comments = [
        {"id": "a", "parent": "root", "author_id": "UC1", "text": "hi", "timestamp": 9},
        {"id": "b", "parent": "a", "author_id": "UC2", "text": "ho", "timestamp": 5},
        {"id": "c", "parent": "root", "author_id": "UC3", "author_is_uploader": True},
    ]
    post, *events = clean(file({"entries": [{"id": "v", "comments": comments}]}), format="youtube")
    assert (post.user_id, post.ts) == ("UC3", 5)
    assert [(c.comment_id, c.ts) for c in events] == [("c", 5), ("a", 9), ("b", 9)]
    assert events[1].meta == {"url": "https://www.youtube.com/watch?v=v&lc=a"}
