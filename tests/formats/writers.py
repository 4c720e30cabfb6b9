"""One thread's events as each tool would export them. Users' ids are numbers, in every format.

Each writer takes a post and an iterable of its comments, and gives the file in pieces.
"""

import csv
import io
import json
from datetime import UTC, datetime

import msgspec

from streams.formats.exports.jetstream import MENTION, POST


def iso(ts):
    return datetime.fromtimestamp(ts, UTC).isoformat()


def handle(user):
    return f"person_{user}"


def typed(comment, sign="@"):
    return "".join(f"{sign}{handle(user)} " for user in comment.mentions or ()) + comment.text


def lines(records):
    return (json.dumps(record) + "\n" for record in records)


def document(head, key, records, indent=None):
    yield json.dumps(head | {key: []}, indent=indent).rpartition("[")[0] + "["
    for at, record in enumerate(records):
        yield "," * bool(at) + json.dumps(record, indent=indent)
    yield "]}"


def rows(header, cells, **dialect):
    yield header + "\r\n"
    for row in cells:
        csv.writer(text := io.StringIO(), **dialect).writerow(row)
        yield text.getvalue()


def jsonl(post, comments):
    for events in [post], comments:
        yield from (msgspec.json.encode(event).decode() + "\n" for event in events)


def table(post, comments):
    def cells():
        yield "post", post.ts, post.session_id, "", post.user_id, post.text, "", ""
        for c in comments:
            mentions = "{" + ",".join(c.mentions or ()) + "}"
            yield "", iso(c.ts), c.session_id, c.comment_id, c.user_id, c.text, c.reply_to, mentions

    return rows("type,ts,session_id,comment_id,user_id,text,reply_to,mentions", cells())


def discord_json(post, comments):
    def user(number):
        return {"id": number, "name": f"u{number}", "nickname": handle(number), "roles": []}

    def message(c):
        reference = {"reference": {"type": "Default", "messageId": c.reply_to}}
        return {
            "id": c.comment_id,
            "type": "Reply" if c.reply_to else "Default",
            "timestamp": iso(c.ts),
            "content": typed(c),
            "author": user(c.user_id),
            "attachments": [],
            "reactions": [],
            "mentions": list(map(user, c.mentions or ())),
        } | (reference if c.reply_to else {})

    head = {"guild": {"id": "9", "name": "Crafts"}, "channel": {"id": post.session_id}}
    return document(head, "messages", map(message, comments), indent=2)


def discord_csv(post, comments):
    cells = ((c.user_id, handle(c.user_id), iso(c.ts), typed(c), "", "") for c in comments)
    header = "AuthorID,Author,Date,Content,Attachments,Reactions"
    return rows(header, cells, quoting=csv.QUOTE_ALL)


def reddit(post, comments):
    def thing(event, **own):
        return {"author": handle(event.user_id), "created_utc": int(event.ts), "score": 1} | own

    yield from lines([thing(post, id=post.session_id, title=post.text, subreddit="crafts")])
    yield from lines(
        thing(
            c,
            id=c.comment_id,
            link_id=f"t3_{c.session_id}",
            parent_id=f"t1_{c.reply_to}" if c.reply_to else f"t3_{c.session_id}",
            body=typed(c, "u/"),
            subreddit="crafts",
        )
        for c in comments
    )


def telegram(post, comments):
    def message(c):
        named = [
            {"type": "mention_name", "text": "hey ", "user_id": int(u)} for u in c.mentions or ()
        ]
        return {
            "id": int(c.comment_id),
            "type": "message",
            "date": "1999-01-01T00:00:00",
            "date_unixtime": str(int(c.ts)),
            "from": handle(c.user_id),
            "from_id": f"user{c.user_id}",
            "text": [*named, c.text] if named else c.text,
            "text_entities": [*named, {"type": "plain", "text": c.text}],
        } | ({"reply_to_message_id": int(c.reply_to)} if c.reply_to else {})

    head = {"name": "Crafts", "type": "private_supergroup", "id": int(post.session_id)}
    return document(head, "messages", map(message, comments), indent=1)


def twitch(post, comments):
    def comment(c):
        name = handle(c.user_id)
        return {
            "_id": c.comment_id,
            "created_at": iso(c.ts),
            "content_offset_seconds": c.ts - post.ts,
            "commenter": {"display_name": name.title(), "_id": c.user_id, "name": name},
            "message": {"body": typed(c), "fragments": [{"text": typed(c), "emoticon": None}]},
        }

    streamer = {"name": handle(post.user_id), "id": int(post.user_id)}
    head = {"streamer": streamer, "video": {"title": post.text, "id": post.session_id}}
    return document(head, "comments", map(comment, comments))


def youtube(post, comments):
    def comment(c):
        return {
            "id": c.comment_id,
            "parent": c.reply_to or "root",
            "text": typed(c),
            "author_id": f"UC{c.user_id}",
            "author": f"@{handle(c.user_id)}",
            "_time_text": "2 days ago",
            "timestamp": int(c.ts),
        }

    head = {"id": post.session_id, "title": post.text, "channel_id": f"UC{post.user_id}"}
    head |= {"channel": "Crafts", "timestamp": int(post.ts)}
    return document(head, "comments", map(comment, comments))


def commit(version, user, ts, collection, key, record):
    fields = {"operation": "create" if record else "delete", "collection": collection, "rkey": key}
    fields |= {"record": record | {"createdAt": "1999-01-01T00:00:00Z"}} if record else {}
    return frame(version, user, ts, "commit", fields)


def frame(version, user, ts, kind, fields):
    if version == 1:
        return {"did": user, "time_us": int(ts * 1e6), "kind": kind, kind: fields}
    payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "did": user}
    payload |= {"time": iso(ts)} | (fields if kind == "commit" else {kind: fields})
    return {"$type": "message", "payload": payload}


def jetstream(post, comments):
    root = {"uri": f"at://did:{post.user_id}/{POST}/{post.session_id}"}
    links = {}
    yield from lines(
        [commit(1, f"did:{post.user_id}", post.ts, POST, post.session_id, {"text": post.text})]
    )
    for c in comments:
        links[c.comment_id[-3:]] = {"uri": f"at://did:{c.user_id}/{POST}/{c.comment_id}"}
        record = {
            "text": c.text,
            "reply": {"root": root, "parent": links[c.reply_to[-3:]] if c.reply_to else root},
            "facets": [
                {"features": [{"$type": MENTION, "did": f"did:{user}"}]}
                for user in c.mentions or ()
            ],
        }
        yield from lines([commit(1, f"did:{c.user_id}", c.ts, POST, c.comment_id, record)])


WRITERS = {
    "jsonl": jsonl,
    "csv": table,
    "discord.json": discord_json,
    "discord.csv": discord_csv,
    "reddit": reddit,
    "telegram": telegram,
    "twitch": twitch,
    "youtube": youtube,
    "jetstream": jetstream,
}
"""By the format's name, and then the file's ending where it has two."""
