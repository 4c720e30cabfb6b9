import csv
from collections import defaultdict
from datetime import UTC, datetime

import pytest

from streams.cli.files import SAMPLE
from streams.detect.pipeline import Pipeline
from streams.events import Comment, Delete, Follow, Post, Profile, Unfollow
from streams.formats.exports.jetstream import FOLLOW, MENTION, POST, link_to
from streams.formats.labels import read_labels
from tests.formats.reading import as_lines, clean
from tests.formats.writers import commit, frame
from tests.support.compare import in_threads

FACETS = [{"features": [{"$type": MENTION, "did": "c"}, {"$type": "app.bsky.richtext.facet#tag"}]}]


def uri(user, key):
    return f"at://{user}/{POST}/{key}"


def under(root, parent=None):
    return {"reply": {"root": {"uri": root}, "parent": {"uri": parent or root}}}


def flagged(model, events):
    return {
        alert.session_id.rpartition("/")[2] for alert in in_threads(Pipeline(model).process(events))
    }


@pytest.mark.parametrize("version", [1, 2])
def test_jetstream_flags_the_same_sessions(starter, file, version):
    uris, messages = {}, []
    for e in clean(SAMPLE):
        if isinstance(e, Post | Comment):
            key, record = getattr(e, "comment_id", e.session_id), {"text": e.text}
            uris[key] = {"uri": uri(e.user_id, key)}
            if isinstance(e, Comment):
                record["reply"] = {
                    "root": uris[e.session_id],
                    "parent": uris[e.reply_to or e.session_id],
                }
            messages.append(commit(version, e.user_id, e.ts, POST, key, record))
    events = clean(file(as_lines(*messages)), format="jetstream")
    assert flagged(starter, events) == flagged(starter, clean(SAMPLE)) != set()


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("step", [1, -1])
def test_jetstream_mentions_follows_and_deletes(file, version, step):
    root, reply = uri("a", "p"), uri("b", "r")
    messages = [
        commit(version, "b", 1, POST, "r", {"text": "hi", "facets": FACETS} | under(root)),
        commit(version, "b", 2, FOLLOW, "f", {"subject": "a"}),
        commit(version, "b", 3, "app.bsky.feed.like", "l", {"subject": {}}),
        frame(version, "b", 3, "identity", {}),
        commit(version, "b", 4, POST, "r", None),
        commit(version, "b", 5, FOLLOW, "f", None),
        commit(version, "a", 6, POST, "p", None),
    ]
    assert clean(file(as_lines(*messages[::step])), format="jetstream") == [
        Post(1, root, "a", meta={"url": "https://bsky.app/profile/a/post/p"}),
        Comment(1, root, reply, "b", "hi", None, ["c"], meta=link_to(reply)),
        Follow(2, "b", "a"),
        Delete(4, root, reply, "author"),
        Unfollow(5, "b", "a"),
        Delete(6, root, by="author"),
    ]


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ({"facets": FACETS}, ["c"]),
        ({"embed": {"record": {"uri": uri("q", "x")}}}, ["q"]),
        ({"embed": {"record": {"record": {"uri": uri("q", "x")}}, "media": {}}}, ["q"]),
        (under(uri("a", "p"), uri("unseen", "x")), ["unseen"]),
        ({"embed": {"record": {"uri": "at://q/app.bsky.feed.generator/x"}}}, None),
        ({"embed": {"images": []}}, None),
    ],
)
def test_whom_a_jetstream_post_speaks_to(file, more, named):
    path = file(as_lines(commit(1, "b", 1, POST, "r", {"text": "hi"} | more)))
    events = clean(path, format="jetstream")
    (said,) = (event for event in events if event.text)
    assert (type(events[0]), getattr(said, "mentions", None)) == (Post, named)


@pytest.mark.parametrize("version", [1, 2])
def test_a_deleted_account_takes_what_is_remembered_of_it(file, monkeypatch, version):
    monkeypatch.setattr("streams.formats.exports.threads.REMEMBERED", 4)
    root = uri("a", "p")
    messages = [
        commit(version, "b", 1, POST, "forgotten", {"text": "hi"}),
        commit(version, "b", 2, POST, "r", {"text": "hi"} | under(root)),
        commit(version, "b", 3, POST, "own", {"text": "hi"}),
        commit(version, "b", 4, FOLLOW, "f", {"subject": "a"}),
        frame(version, "b", 5, "account", {"active": False, "status": "deactivated"}),
        frame(version, "b", 6, "account", {"active": False, "status": "deleted"}),
    ]
    assert [e for e in clean(file(as_lines(*messages)), format="jetstream") if e.ts > 4] == [
        Delete(6, root, uri("b", "r"), "author"),
        Delete(6, uri("b", "own"), by="author"),
        Unfollow(6, "b", "a"),
    ]


def test_instagram_flags_the_same_sessions(starter, tmp_path):
    rows, stamp = (
        defaultdict(dict),
        lambda e: datetime.fromtimestamp(e.ts, UTC).strftime("%Y-%m-%d %H:%M:%S"),
    )
    for e in clean(SAMPLE):
        if isinstance(e, Post):
            rows[e.session_id] |= {
                "_unit_id": e.session_id,
                "owner_id": f'<font color="#0066CC">{e.user_id}</font>',
                "owner_cmnt": e.text,
                "cptn_time": f"Media posted at {stamp(e)[len(rows) % 2 :]}\r\r",
                "likes": "1,204 likes",
                "shared media": "7",
                "followed_by": "31",
                "follows": "5",
                "question2": "bullying" if "bullying" in e.session_id else "noneBll",
            }
        elif isinstance(e, Comment):
            cell = f'<font color="#0066CC">{e.user_id}</font> {e.text} (created_at:{stamp(e)})'
            rows[e.session_id][f"clmn{e.comment_id.rpartition('-')[2]}"] = cell
    columns = sorted({*(f"clmn{n}" for n in range(1, 196)), *rows["kind-gig"]})
    with (path := tmp_path / "sessions.csv").open(
        "w", encoding="latin-1", errors="ignore", newline=""
    ) as file:
        writer = csv.DictWriter(file, columns, restval="empety")
        writer.writeheader()
        writer.writerows(rows.values())
    events, original = (
        clean(path, format="instagram"),
        [e for e in clean(SAMPLE) if isinstance(e, Post)],
    )
    assert events[:2] == [
        Profile(original[0].ts, "theo", 31, 5),
        Post(original[0].ts, "kind-sourdough", "theo", original[0].text, 1204, 7),
    ]
    assert [e.ts for e in events if isinstance(e, Post)] == [e.ts for e in original]
    assert flagged(starter, events) == {
        name for name, label in read_labels(str(path), of_instagram=True).items() if label
    }
