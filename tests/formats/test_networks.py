import csv
import json
from collections import defaultdict
from datetime import UTC, datetime

import pytest

from streams.cli.files import SAMPLE
from streams.detect.pipeline import Pipeline
from streams.events import Comment, Delete, Follow, Post, Profile, Unfollow
from streams.formats import Options, jetstream, read_events
from streams.formats.labels import read_labels
from tests.support.compare import in_threads


def read(path, form=None):
    return [
        e
        for batch in read_events([str(path)], Options(form), lambda p: pytest.fail(str(p)))
        for e in batch
    ]


def flagged(model, events):
    return {
        alert.session_id.rpartition("/")[2] for alert in in_threads(Pipeline(model).process(events))
    }


def commit(version, user, ts, collection, key, record):
    fields = {"operation": "create" if record else "delete", "collection": collection, "rkey": key}
    fields |= {"record": record | {"createdAt": "1999-01-01T00:00:00Z"}} if record else {}
    if version == 1:
        return {"did": user, "time_us": int(ts * 1e6), "kind": "commit", "commit": fields}
    time = datetime.fromtimestamp(ts, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    kind = "network.bsky.jetstream.subscribeEvents#commit"
    return {"$type": "message", "payload": {"$type": kind, "did": user, "time": time, **fields}}


def write(path, messages):
    path.write_text("".join(json.dumps(message) + "\n" for message in messages))
    return path


@pytest.mark.parametrize("version", [1, 2])
def test_jetstream_flags_the_same_sessions(starter, tmp_path, version):
    uris, messages = {}, []
    for e in read(SAMPLE):
        if isinstance(e, Post | Comment):
            key, record = getattr(e, "comment_id", e.session_id), {"text": e.text}
            uris[key] = {"uri": f"at://{e.user_id}/{jetstream.POST}/{key}"}
            if isinstance(e, Comment):
                record["reply"] = {
                    "root": uris[e.session_id],
                    "parent": uris[e.reply_to or e.session_id],
                }
            messages.append(commit(version, e.user_id, e.ts, jetstream.POST, key, record))
    events = read(write(tmp_path / "feed", messages), "jetstream")
    assert flagged(starter, events) == flagged(starter, read(SAMPLE)) != set()


@pytest.mark.parametrize("version", [1, 2])
def test_jetstream_mentions_follows_and_deletes(tmp_path, version):
    root, reply = (f"at://{user}/{jetstream.POST}/{key}" for user, key in (("a", "p"), ("b", "r")))
    facets = [
        {
            "features": [
                {"$type": jetstream.MENTION, "did": "c"},
                {"$type": "app.bsky.richtext.facet#tag"},
            ]
        }
    ]
    record = {
        "text": "hi",
        "facets": facets,
        "reply": {"root": {"uri": root}, "parent": {"uri": root}},
    }
    messages = [
        commit(version, "b", 1, jetstream.POST, "r", record),
        commit(version, "b", 2, jetstream.FOLLOW, "f", {"subject": "a"}),
        commit(version, "b", 3, "app.bsky.feed.like", "l", {"subject": {}}),
        {"did": "b", "time_us": 3, "kind": "identity", "identity": {}},
        commit(version, "b", 4, jetstream.POST, "r", None),
        commit(version, "b", 5, jetstream.FOLLOW, "f", None),
        commit(version, "a", 6, jetstream.POST, "p", None),
    ]
    assert read(write(tmp_path / "feed", messages), "jetstream") == [
        Comment(1, root, reply, "b", "hi", None, ["c"]),
        Follow(2, "b", "a"),
        Delete(4, root, reply, "author"),
        Unfollow(5, "b", "a"),
        Delete(6, root, by="author"),
    ]


def test_instagram_flags_the_same_sessions(starter, tmp_path):
    rows, stamp = (
        defaultdict(dict),
        lambda e: datetime.fromtimestamp(e.ts, UTC).strftime("%Y-%m-%d %H:%M:%S"),
    )
    for e in read(SAMPLE):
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
    events, original = read(path, "instagram"), [e for e in read(SAMPLE) if isinstance(e, Post)]
    assert events[:2] == [
        Profile(original[0].ts, "theo", 31, 5),
        Post(original[0].ts, "kind-sourdough", "theo", original[0].text, 1204, 7),
    ]
    assert [e.ts for e in events if isinstance(e, Post)] == [e.ts for e in original]
    assert flagged(starter, events) == {
        name for name, label in read_labels(str(path), of_instagram=True).items() if label
    }
