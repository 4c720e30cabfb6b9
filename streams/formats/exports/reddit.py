"""The Reddit dumps: comments and submissions, one on each line. A session is a submission."""

import re
from collections.abc import Iterator

from msgspec import Struct, field

from streams.detect.sessions.names import NOBODY
from streams.events import MAX_MENTIONS, from_fields
from streams.formats.dates import Calendar
from streams.formats.exports.chats import Fields, Id, Time
from streams.formats.mapping import split_post
from streams.formats.options import Item, Options, converted
from streams.formats.records import records_of, shaped
from streams.formats.source import Source
from streams.wire import BadEvent
from ucd_core.text.markup import handles_in

_GONE = {"[deleted]": "author", "[removed]": "moderator", "[ Removed by Reddit ]": "moderator"}
_USER = re.compile(r"(?<![\w/])/?[uU]/(?=[\w-])")


class _SecondLook(Struct):
    was_deleted_later: bool = False
    removal_type: str | None = None
    retrieved_2nd_on: float | None = None


class _Thing(Struct):
    id: Id
    created_utc: Time
    author: Id | None = None
    subreddit: str | None = None
    permalink: str | None = None
    later: _SecondLook | None = field(default=None, name="_meta")
    # A comment's:
    link_id: str | None = None
    parent_id: Id | None = None
    body: str | None = None
    is_submitter: bool | None = None
    # A submission's:
    title: str | None = None
    selftext: str | None = None
    score: int | None = None


def read(source: Source, options: Options) -> Iterator[Item]:
    calendar = Calendar(source, options)

    def events(record: object) -> Iterator[Item]:
        thing = shaped(record, _Thing)
        post = thing.link_id.removeprefix("t3_") if thing.link_id else thing.id
        path = thing.permalink or f"/comments/{post}/{f'_/{thing.id}/' if thing.link_id else ''}"
        said: Fields = {
            "session_id": f"t3_{post}",
            "comment_id": f"t1_{thing.id}" if thing.link_id else f"t3_{post}",
            "user_id": thing.author or NOBODY,
            "ts": calendar.seconds(thing.created_utc),
            "community": thing.subreddit,
            "meta": {"url": f"https://www.reddit.com{path}" if path[0] == "/" else path},
        }
        return map(from_fields, (_comment if thing.link_id else _submission)(thing, said))

    return converted(source, records_of(source), events)


def _comment(thing: _Thing, said: Fields) -> Iterator[Fields]:
    if thing.body is None:
        raise BadEvent("the comment has no `body`")
    if by := _GONE.get(thing.body):
        yield said | {"type": "delete", "by": by}
        return
    if thing.is_submitter:
        yield said | {"type": "post", "meta": None}
    parent = None if str(thing.parent_id).startswith("t3_") else thing.parent_id
    yield said | _words(thing.body) | {"reply_to": parent}
    if (later := thing.later) and later.was_deleted_later and later.retrieved_2nd_on:
        by = "moderator" if (later.removal_type or "").startswith("removed") else "author"
        yield said | {"type": "delete", "by": by, "ts": later.retrieved_2nd_on}


def _submission(thing: _Thing, said: Fields) -> list[Fields]:
    if thing.title is None:
        raise BadEvent("neither a comment nor a submission: it has no `link_id` and no `title`")
    body = "" if thing.selftext in _GONE else thing.selftext or ""
    likes = thing.score and max(thing.score, 0)
    post = said | _words(f"{thing.title}\n\n{body}".strip()) | {"type": "post", "likes": likes}
    return split_post(post) if post["mentions"] else [post]


def _words(markdown: str) -> Fields:
    text = markdown.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    with_handles, count = _USER.subn("@", text) if "/" in text else (text, 0)
    return {"text": text, "mentions": (count and handles_in(with_handles)[:MAX_MENTIONS]) or None}
