"""Bluesky's Jetstream, versions 1 and 2. A session is a thread, named by its root post's URI."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import TypedDict

import msgspec

from streams.events import MAX_RECORD_BYTES, BadEvent, from_fields
from streams.formats.source import Item, Options, Source

POST, FOLLOW = "app.bsky.feed.post", "app.bsky.graph.follow"
MENTION = "app.bsky.richtext.facet#mention"
REMEMBERED = 500_000
"""A delete carries only a record's key, so this many replies and follows are kept in mind."""


class _Link(TypedDict):
    """Points to a post."""

    uri: str


class _Record(TypedDict, total=False):
    """A post or a follow."""

    text: str
    reply: dict[str, _Link]
    facets: list[dict[str, list[dict[str, str]]]]
    subject: str


class _Message(TypedDict, total=False):
    """The fields that are read, in either version. Nothing has checked their types."""

    payload: "_Message"
    commit: "_Message"
    did: str
    time: str
    time_us: int
    collection: str
    rkey: str
    operation: str
    record: _Record


class Reader:
    """Reads any number of files in turn, and remembers across them what a delete refers to."""

    def __init__(self) -> None:
        self._belongs_to: OrderedDict[str, str] = OrderedDict()  # a reply's root, a follow's target

    def __call__(self, source: Source, options: Options) -> Iterator[Item]:
        for number, line in enumerate(source.lines(), 1):
            try:
                if len(line) > MAX_RECORD_BYTES:
                    raise BadEvent(f"the record is over the limit of {MAX_RECORD_BYTES} bytes")
                fields = None if line.isspace() else self._fields(msgspec.json.decode(line))
                yield from_fields(fields) if fields else None
            except (ValueError, OverflowError, RecursionError) as error:
                yield source.problem(number, error)
            except KeyError as error:
                yield source.problem(number, f"not a Jetstream event: it has no {error}")
            except (TypeError, AttributeError):
                yield source.problem(number, "not a Jetstream event: a field has the wrong type")

    def _remember(self, uri: str, belongs_to: str) -> None:
        self._belongs_to[uri] = belongs_to
        if len(self._belongs_to) > REMEMBERED:
            self._belongs_to.popitem(last=False)

    def _fields(self, message: _Message) -> dict[str, object] | None:
        message = message.get("payload", message)
        commit = message.get("commit", message)  # version 2 has the commit's fields at the top
        if "collection" not in commit and ("kind" in message or "$type" in message):
            return None  # identity, account and sync events
        if commit["collection"] not in (POST, FOLLOW):
            return None
        user = message["did"]
        uri = f"at://{user}/{commit['collection']}/{commit['rkey']}"
        common: dict[str, object] = {
            "user_id": user,
            "ts": message["time_us"] / 1e6 if "time_us" in message else message["time"],
        }
        if commit["operation"] == "delete":
            known = self._belongs_to.pop(uri, None)
            if commit["collection"] == FOLLOW:
                return {"type": "unfollow", "target_id": known, **common} if known else None
            whole = {"type": "delete", "session_id": known or uri, "by": "author", **common}
            return whole | {"comment_id": uri} if known else whole
        record = commit["record"]
        if commit["collection"] == FOLLOW:
            self._remember(uri, record["subject"])
            return {"type": "follow", "target_id": record["subject"], **common}
        if not (reply := record.get("reply")):
            return {"type": "post", "session_id": uri, "text": record["text"], **common}
        root, parent = reply["root"]["uri"], reply["parent"]["uri"]
        self._remember(uri, root)
        return {
            "type": "comment",
            "session_id": root,
            "comment_id": uri,
            "text": record["text"],
            "reply_to": None if parent == root else parent,
            "mentions": [
                feature["did"]
                for facet in record.get("facets") or ()
                for feature in facet["features"]
                if feature.get("$type") == MENTION
            ],
            **common,
        }
