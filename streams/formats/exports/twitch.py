"""TwitchDownloader's chat JSON. A session is a video, whose author is the streamer."""

from collections.abc import Iterator

from msgspec import Struct, field

from streams.detect.sessions.names import NOBODY
from streams.formats.exports.chats import Chat, Fields, Id, Time, read_document
from streams.formats.mapping import named_after
from streams.formats.options import Item, Options
from streams.formats.source import Source


class _Commenter(Struct):
    id: Id | None = field(default=None, name="_id")
    name: str | None = None
    display_name: str | None = None


class _Body(Struct):
    body: str


class _Comment(Struct):
    id: Id = field(name="_id")
    created_at: Time
    message: _Body
    commenter: _Commenter | None = None
    channel_id: Id | None = None
    content_id: Id | None = None
    content_offset_seconds: float | None = None


class _Streamer(Struct):
    id: Id | None = None
    name: str | None = None
    login: str | None = None


class _Video(Struct):
    id: Id | None = None
    title: str | None = None


class _Head(Struct):
    streamer: _Streamer = field(default_factory=_Streamer)
    video: _Video = field(default_factory=_Video)


class _Twitch(Chat[_Head, _Comment]):
    head, message, key = _Head, _Comment, "comments"

    def meet(self, message: _Comment) -> None:
        if user := message.commenter:
            self.call(user.id, user.display_name, user.name)

    def fields(self, head: _Head, message: _Comment) -> Iterator[Fields]:
        video = head.video.id or message.content_id or named_after(self.source)
        streamer, user = head.streamer, message.commenter
        page = f"https://www.twitch.tv/videos/{video}" if str(video).isdigit() else None
        where: Fields = {"session_id": video, "community": streamer.login or streamer.name}
        ts, offset = self.seconds(message.created_at), message.content_offset_seconds or 0
        minutes, second = divmod(int(offset) if 0 < offset < ts else 0, 60)
        if self.opens() and (owner := streamer.id or message.channel_id):
            self.call(owner, streamer.name, streamer.login)
            yield where | {
                "type": "post",
                "user_id": owner,
                "ts": ts - 60 * minutes - second,
                "text": head.video.title,
                "meta": page and {"url": page},
            }
        yield where | {
            "comment_id": message.id,
            "user_id": (user and (user.id or user.name)) or NOBODY,
            "ts": ts,
            "text": message.message.body,
            "mentions": self.mentioned(message.message.body),
            "meta": page and {"url": f"{page}?t={minutes // 60}h{minutes % 60}m{second}s"},
        }


def read(source: Source, options: Options) -> Iterator[Item]:
    return read_document(_Twitch, source, options)
