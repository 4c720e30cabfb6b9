"""The `info.json` of `yt-dlp --write-comments`. A session is a video, by its channel."""

import math
from collections.abc import Iterator

from msgspec import Struct

from streams.detect.sessions.names import NOBODY
from streams.formats.documents import ITEM
from streams.formats.exports.chats import NAMES, Chat, Fields, Id, Time, read_document
from streams.formats.options import Item, Options
from streams.formats.source import Source
from streams.recent import Recent
from streams.wire import BadEvent


class _Comment(Struct):
    id: Id
    text: str | None = None
    parent: Id | None = None
    author_id: Id | None = None
    author: str | None = None
    author_is_uploader: bool | None = None
    timestamp: Time | None = None  # a guess, from words such as "2 days ago"


class _Video(Struct):
    id: Id
    title: str | None = None
    channel_id: Id | None = None
    channel: str | None = None
    uploader_id: str | None = None  # the channel's handle
    timestamp: Time | None = None
    upload_date: str | None = None
    like_count: int | None = None
    webpage_url: str | None = None


class _YouTube(Chat[_Video, _Comment]):
    head, message, key = _Video, _Comment, "comments"
    places = (), ("entries", ITEM)

    def __init__(self, source: Source, options: Options) -> None:
        super().__init__(source, options)
        self._times = Recent[str, float](NAMES)
        self._earliest = math.inf
        self._uploader: Id | None = None

    def meet(self, message: _Comment) -> None:
        self.call(message.author_id, message.author)
        if message.author_is_uploader:
            self._uploader = message.author_id
        if message.timestamp is not None:
            self._earliest = min(self._earliest, self.seconds(message.timestamp))

    def fields(self, head: _Video, message: _Comment) -> Iterator[Fields]:
        if math.isinf(posted := self._posted(head)):
            raise BadEvent("neither the comment nor the video has a `timestamp`")
        page = head.webpage_url or f"https://www.youtube.com/watch?v={head.id}"
        where: Fields = {"session_id": head.id, "community": head.channel}
        if self.opens() and (owner := head.channel_id or self._uploader):
            self.call(owner, head.uploader_id)
            yield where | {
                "type": "post",
                "user_id": owner,
                "ts": posted,
                "text": head.title,
                "likes": head.like_count,
                "meta": {"url": page},
            }
        parent = None if str(message.parent).strip().lower() == "root" else message.parent
        guessed = posted if message.timestamp is None else self.seconds(message.timestamp)
        ts = max(guessed, self._times.get(str(parent), guessed))
        self._times.put(str(message.id), ts)
        yield where | {
            "comment_id": message.id,
            "user_id": message.author_id or message.author or NOBODY,
            "ts": ts,
            "text": message.text or "",
            "reply_to": parent,
            "mentions": self.mentioned((message.text or "").replace("@@", "@")),
            "meta": {"url": f"{page}{'&' if '?' in page else '?'}lc={message.id}"},
        }

    def _posted(self, head: _Video) -> float:
        stated = head.timestamp or head.upload_date
        return min(self._earliest, self.seconds(stated) if stated else math.inf)


def read(source: Source, options: Options) -> Iterator[Item]:
    return read_document(_YouTube, source, options)
