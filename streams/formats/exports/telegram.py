"""Telegram Desktop's `result.json`, for one chat or a whole account. A session is a chat."""

from collections.abc import Iterator

from msgspec import Struct, field

from streams.detect.sessions.names import NOBODY
from streams.formats.documents import ITEM
from streams.formats.exports.chats import NAMES, Chat, Fields, Id, Time, read_document
from streams.formats.options import Item, Options
from streams.formats.source import Source
from streams.recent import Recent
from streams.wire import BadEvent


class _Part(Struct):
    text: str
    type: str = "plain"
    user_id: int | None = None


class _Message(Struct):
    id: Id
    type: str = "message"
    date: str | None = None  # in the time of the computer that exported it
    date_unixtime: Time | None = None
    name: str | None = field(default=None, name="from")
    from_id: Id | None = None
    text: str | list[str | _Part] | None = None
    reply_to_message_id: Id | None = None
    reply_to_peer_id: str | None = None
    forwarded_from: str | None = ""  # null for a deleted account


class _Head(Struct):
    id: Id
    name: str | None = None
    type: str | None = None


class _Telegram(Chat[_Head, _Message]):
    head, message, key = _Head, _Message, "messages"
    places = (), ("chats", "list", ITEM), ("left_chats", "list", ITEM)

    def __init__(self, source: Source, options: Options) -> None:
        super().__init__(source, options)
        self._notices = Recent[str, None](NAMES)

    def meet(self, message: _Message) -> None:
        self.call(message.from_id, message.name)

    def fields(self, head: _Head, message: _Message) -> Iterator[Fields]:
        if message.type.lower() in ("service", "unsupported"):
            self._notices.put(str(message.id), None)
            return
        if message.text is None:
            raise BadEvent("the message has no `text`")
        own = message.forwarded_from in ("", message.name)
        parts = message.text if isinstance(message.text, list) else [message.text]
        parts = parts if own else []
        text = "".join(map(_written, parts))
        by_id = [part.user_id for part in parts if isinstance(part, _Part) and part.user_id]
        prefix = "user" * (not str(message.from_id).isdigit())  # older exports have bare numbers
        has_links = (head.type or "").endswith(("supergroup", "channel"))
        yield {
            "session_id": head.id,
            "comment_id": message.id,
            "user_id": message.from_id or NOBODY,
            "ts": self.seconds(message.date_unixtime or message.date),
            "text": text,
            "reply_to": self._parent(head, message),
            "mentions": [*(f"{prefix}{user}" for user in by_id), *self.mentioned(text)],
            "community": head.name,
            "meta": {"url": f"https://t.me/c/{head.id}/{message.id}"} if has_links else None,
        }

    def _parent(self, head: _Head, message: _Message) -> Id | None:
        """Each message in a forum's topic is marked as a reply to the notice that opened it."""
        parent, chat = message.reply_to_message_id, message.reply_to_peer_id
        if chat and chat not in (f"channel{head.id}", f"chat{head.id}", f"user{head.id}"):
            return f"{chat}/{parent}"
        return None if str(parent) in self._notices else parent


def _written(part: str | _Part) -> str:
    if isinstance(part, str):
        return part
    if part.type == "blockquote":
        return "".join(f"> {line}\n" for line in part.text.splitlines())
    return part.text


def read(source: Source, options: Options) -> Iterator[Item]:
    return read_document(_Telegram, source, options)
