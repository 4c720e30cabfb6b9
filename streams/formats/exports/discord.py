"""DiscordChatExporter's JSON and CSV. A session is a channel or a thread."""

import re
from collections.abc import Iterator

from msgspec import Struct

from streams.formats.documents import End, Record
from streams.formats.exports.chats import Chat, Fields, Id, Time, read_document, read_parts
from streams.formats.mapping import Namer, named_after
from streams.formats.options import Item, Options
from streams.formats.rows import read_rows
from streams.formats.source import Problem, Source
from streams.formats.values import value_of
from streams.recent import Recent
from streams.wire import BadEvent

_NOTICES = {
    *("RecipientAdd", "RecipientRemove", "Call", "ChannelNameChange", "ChannelIconChange"),
    *("ChannelPinnedMessage", "GuildMemberJoin", "ThreadCreated", *map(str, range(1, 19))),
}
_FILE_NAME = re.compile(r"(.+?) - .*\[(\d{5,20})\]")  # Server - Category - channel [id]
_JSON = re.compile(rb"\s*(?:\{|//|```json)")
_IN_VIEW = 50
"""Messages. A reply to an older one needs its ping to say whom it answers."""


class _Named(Struct):
    id: Id
    name: str | None = None
    nickname: str | None = None


class _Reference(Struct, rename="camel"):
    message_id: Id | None = None
    type: Id | None = None


class _Message(Struct):
    id: Id | None
    timestamp: Time
    author: _Named
    content: str | None
    type: Id | None = None
    mentions: list[_Named] | None = None
    reference: _Reference | None = None


class _Channel(Struct):
    channel: _Named
    guild: _Named | None = None


class _Discord(Chat[_Channel, _Message]):
    head, message, key = _Channel, _Message, "messages"

    def __init__(self, source: Source, options: Options) -> None:
        super().__init__(source, options)
        self._in_view, self._namer = Recent[str, None](_IN_VIEW), Namer()

    def meet(self, message: _Message) -> None:
        author = message.author
        self.call(author.id, author.nickname, (author.name or "").partition("#")[0])

    def fields(self, head: _Channel, message: _Message) -> Iterator[Fields]:
        if str(message.type) in _NOTICES:
            return
        channel, text, author = head.channel.id, message.content or "", message.author.id
        ts, to = self.seconds(message.timestamp), message.reference
        parent = to.message_id if to and to.type != "Forward" else None
        named = message.mentions or []
        if str(parent) in self._in_view:
            named = [user for user in named if _is_typed(user, text)]
        self._in_view.put(str(message.id), None)
        server = head.guild and head.guild.id
        link = f"https://discord.com/channels/{'@me' if str(server) == '0' else server}/{channel}"
        said: Fields = {
            "session_id": channel,
            "user_id": author,
            "ts": ts,
            "community": head.guild and head.guild.name,
            "meta": {"url": f"{link}/{message.id}"} if server and message.id else None,
        }
        if str(message.id) == str(channel):  # a forum's post
            yield said | {"type": "post"}
        yield said | {
            "comment_id": message.id or self._namer.name(channel, author, ts, text),
            "text": text,
            "reply_to": parent,
            "mentions": [user.id for user in named] or self.mentioned(text),
        }


def _is_typed(user: _Named, text: str) -> bool:
    return any(f"@{name}" in text for name in (user.nickname, user.name, user.id, f"!{user.id}"))


def read(source: Source, options: Options) -> Iterator[Item]:
    if _JSON.match(source.start):
        return read_document(_Discord, source, options)
    return read_parts(_Discord, source, options, _rows(source))


def _rows(source: Source) -> Iterator[Record | End | Problem | None]:
    """The CSV has no ids for messages, and says where they are from only in the file's name."""
    head: dict[object, object] = {"channel": {"id": named_after(source)}}
    if named := _FILE_NAME.match(named_after(source)):
        head = {"channel": {"id": named[2]}, "guild": {"id": "", "name": named[1]}}
    for row in read_rows(source, ["authorid", "date", "content"], ["author"], "date"):
        if row is None or isinstance(row, Problem):
            yield row
            continue
        line, cells = row
        try:
            fields: dict[object, object] = {
                "id": None,
                "timestamp": value_of("ts", cells["date"]),
                "author": {
                    "id": value_of("user_id", cells["authorid"]),
                    "name": cells.get("author"),
                },
                "content": value_of("text", cells["content"]),
            }
            yield Record(line, fields, head)
        except BadEvent as error:
            yield source.problem(line, error)
    yield End(head)
