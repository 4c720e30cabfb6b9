"""Events from records that are not quite events: other names, missing ids, a foreign `type`."""

from collections.abc import Iterator
from pathlib import PurePath

import xxhash

from streams.events import COUNT_FIELDS, ID_FIELDS, Comment, Event, from_fields
from streams.formats.dates import Calendar
from streams.formats.options import Item, Options
from streams.formats.source import Source
from streams.formats.values import value_of
from streams.recent import Recent
from streams.wire import BadEvent
from ucd_core.errors import UcdError

FIELDS = ("type", "ts", "text", "mentions", "by", *ID_FIELDS, *COUNT_FIELDS, "meta")
META = "meta."
TWINS_WITHIN = 10_000
"""Comments. Two that are alike in every field, and no further apart, still get two ids."""


def columns_from(pairs: list[str]) -> dict[str, str]:
    """From the values of `--map`."""
    columns = {}
    for pair in pairs:
        name, equals, column = pair.partition("=")
        if not equals or not (name in FIELDS or name.removeprefix(META) not in (name, "")):
            raise UcdError(
                f"--map {pair}: write FIELD=COLUMN, with a field from {', '.join(FIELDS)} "
                "or meta.KEY"
            )
        if not column and name in ("ts", "user_id", "text"):
            raise UcdError(f"--map {pair}: name the column that holds `{name}`")
        columns[name] = column
    return columns


def named_after(source: Source) -> str:
    """The session of a file that is one conversation, and does not say which."""
    return PurePath(source.name.removesuffix(".gz").removesuffix(".zst")).stem


def split_post(post: dict[str, object]) -> list[dict[str, object]]:
    """A post has no id and no mentions of its own. Where it needs them, its text is a comment."""
    return [post | {"text": None}, post | {"type": "comment"}]


class Namer:
    """Ids for comments that have none: from what they hold, whatever their place in the file."""

    def __init__(self) -> None:
        self._twins = Recent[str, int](TWINS_WITHIN)

    def name(self, session: object, user: object, ts: float, text: str) -> str:
        name = xxhash.xxh3_64_hexdigest(repr((session, user, ts, text)).encode())
        self._twins.put(name, count := self._twins.get(name, 0) + 1)
        return f"{name}-{count}" if count > 1 else name


class Mapper:
    """For one file. In a `foreign` one, `type` may mean something else."""

    def __init__(self, source: Source, options: Options, calendar: Calendar, foreign: bool) -> None:
        self._calendar, self._foreign, self._namer = calendar, foreign, Namer()
        self._source, self._has_warned = source, False
        alone = options.columns.get("session_id") == ""
        self._given = {"session_id": named_after(source)} if alone else {}

    def events(self, found: dict[str, object]) -> Iterator[Item]:
        """From one record's values, by field."""
        fields: dict[str, object] = dict(self._given)
        for name, value in found.items():
            if (value := value_of(name, value) if isinstance(value, str) else value) is not None:
                fields[name] = value
        if added := {name[len(META) :]: fields[name] for name in fields if name.startswith(META)}:
            fields["meta"] = meta | added if isinstance(meta := fields.get("meta"), dict) else added
        if "ts" in fields:
            fields["ts"] = self._calendar.seconds(fields["ts"])
        if "reply_to" in fields and "comment_id" not in fields and not self._has_warned:
            self._has_warned = True
            yield self._source.problem(1, "replies need ids: pass --map comment_id=YOUR_COLUMN")
        parts = [fields]
        if self._foreign and fields.get("text") and fields.keys() >= {"session_id", "user_id"}:
            if fields.get("type") not in ("post", "delete"):
                fields["type"] = "comment"
            elif fields["type"] == "post" and _has_own_id(fields):
                parts = split_post(fields)
        yield from map(self._event, parts)

    def _event(self, fields: dict[str, object]) -> Event:
        nameless = "comment_id" not in fields and fields.get("type", "comment") == "comment"
        try:
            event = from_fields(fields | {"comment_id": "?"} if nameless else fields)
        except BadEvent as error:
            if "missing" in str(error):
                raise BadEvent(f"{error}: if it has another name, pass --map") from None
            if "Unknown event type" in str(error):
                raise BadEvent(f"{error}: if it means something else, pass --map type=") from None
            raise
        if nameless and isinstance(event, Comment):
            event.comment_id = self._namer.name(
                event.session_id, event.user_id, event.ts, event.text
            )
        return event


def _has_own_id(post: dict[str, object]) -> bool:
    return post.get("comment_id", "post") not in ("post", post["session_id"])


def paths_of(options: Options) -> dict[str, str]:
    """The column or path of each field that a file may have."""
    paths = {name: name for name in FIELDS} | options.columns
    return {name: path for name, path in paths.items() if path}
