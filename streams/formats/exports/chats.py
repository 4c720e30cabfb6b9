"""What exports share in which each chat is a *head*, such as a channel, and its messages.

A message may mention somebody who speaks later, and a head may go on after its messages. So a
chat's messages wait in a spool until its end, unless they come from a pipe.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Generic, TypeVar

import msgspec

from streams.detect.sessions.names import as_mentions
from streams.detect.sessions.window import KEPT_MENTIONS
from streams.events import MAX_ID, from_fields
from streams.formats.dates import Calendar
from streams.formats.documents import ITEM, End, Layout, Place, Record, walk
from streams.formats.options import Item, Options, converted
from streams.formats.records import shaped
from streams.formats.source import Problem, Source
from streams.formats.spool import Spool
from streams.recent import Recent
from streams.wire import BadEvent
from ucd_core.errors import UcdError
from ucd_core.text.markup import handles_in

Head = TypeVar("Head", bound=msgspec.Struct)
Message = TypeVar("Message", bound=msgspec.Struct)
Fields = dict[str, object]
Id = str | int
Time = str | int | float

NAMES = 200_000
"""How many people's names a chat keeps in mind."""
_WORDS = 4


class Chat(ABC, Generic[Head, Message]):
    """A subclass knows one tool's fields, and an instance one chat's people."""

    head: type[Head]
    message: type[Message]
    key: str  # of the messages, in a head
    places: Collection[Place] = ((),)  # of the heads

    def __init__(self, source: Source, options: Options) -> None:
        self.source, self.seconds = source, Calendar(source, options).seconds
        self._opened = False
        self._ids = Recent[str, Id](NAMES)

    @abstractmethod
    def meet(self, message: Message) -> None:
        """Learn from a message. Each is met just before `fields`, and perhaps once earlier."""

    @abstractmethod
    def fields(self, head: Head, message: Message) -> Iterator[Fields]:
        """Those of each event that a message stands for."""

    def call(self, user: Id | None, *names: str | None) -> None:
        for name in names:
            if user and name and len(name) + len(str(user)) <= MAX_ID:
                self._ids.put(name.strip().removeprefix("@").casefold(), user)

    def mentioned(self, text: str) -> list[Id]:
        """The ids behind each `@name`, and the names themselves of those who never spoke."""
        names = handles_in(text)[:KEPT_MENTIONS] if "@" in text else ()
        return [self._called(name, text) for name in as_mentions(names)]

    def _called(self, name: str, text: str) -> Id:
        """A display name may have several words, of which `name` is the first."""
        words = text.partition(f"@{name}")[2][:MAX_ID].split(" ", _WORDS)[:_WORDS]
        for count in range(len(words), 1, -1):
            longer = (name + " ".join(words[:count])).rstrip(",.:;!?")
            if user := self._ids.get(longer.casefold()):
                return user
        return self._ids.get(name.casefold(), name)

    def opens(self) -> bool:
        """True the first time only."""
        first, self._opened = not self._opened, True
        return first

    def events(self, head: Head, messages: Iterable[tuple[int, Message]]) -> Iterator[Item]:
        def convert(message: Message) -> Iterator[Item]:
            self.meet(message)
            for fields in self.fields(head, message):
                yield from_fields(fields | {"mentions": fields.get("mentions") or None})

        return converted(self.source, messages, convert)


def read_document(
    kind: type[Chat[Head, Message]], source: Source, options: Options
) -> Iterator[Item]:
    layout = Layout(
        [(*place, kind.key, ITEM) for place in kind.places],
        frozenset(kind.message.__struct_encode_fields__),
        kind.places,
        kind.head.__struct_encode_fields__,
    )
    return read_parts(kind, source, options, walk(source, layout))


def read_parts(
    kind: type[Chat[Head, Message]],
    source: Source,
    options: Options,
    parts: Iterable[Record | End | Problem | None],
) -> Iterator[Item]:
    chat, start = kind(source, options), 0
    with Spool[tuple[int, Message]](tuple[int, kind.message]) as waiting:  # type: ignore[name-defined]
        for part in parts:
            if isinstance(part, Record):
                try:
                    message = shaped(part.fields, kind.message)
                    if head := source.is_pipe and start == waiting.written and _known(kind, part):
                        yield from chat.events(head, [(part.number, message)])
                        continue
                    chat.meet(message)
                    waiting.write([(part.number, message)])
                except (BadEvent, OverflowError) as error:
                    yield source.problem(part.number, error)
            elif isinstance(part, End):
                source.drained = False
                if start < waiting.written:
                    yield from chat.events(
                        _head(kind, source, part), waiting.read(start, waiting.written)
                    )
                chat, start = kind(source, options), waiting.written
            else:
                yield part


def _known(kind: type[Chat[Head, Message]], record: Record) -> Head | None:
    with suppress(BadEvent):
        return shaped(record.head, kind.head)
    return None


def _head(kind: type[Chat[Head, Message]], source: Source, end: End) -> Head:
    try:
        return shaped(end.head, kind.head)
    except BadEvent as error:
        raise UcdError(f"{source.name}: around its `{kind.key}`: {error}") from None
