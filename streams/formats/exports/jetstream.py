"""Bluesky's Jetstream, versions 1 and 2. A session is a thread, named by its root post's URI."""

from collections.abc import Iterator

from msgspec import Struct, field

from streams.events import Event, from_fields
from streams.formats.options import Options, converted
from streams.formats.records import records_of, shaped
from streams.formats.source import Problem, Source
from streams.wire import BadEvent

POST, FOLLOW = "app.bsky.feed.post", "app.bsky.graph.follow"
MENTION = "app.bsky.richtext.facet#mention"


class Commit(Struct):
    """A record that was written or deleted. With no `uri`, the whole account was deleted."""

    ts: float
    user: str
    uri: str | None
    event: Event  # a follow, a delete, or any post as a comment


class _Link(Struct):
    uri: str | None = None
    record: "_Link | None" = None  # an embed's, which is one deeper if it also has media


class _Reply(Struct):
    root: _Link
    parent: _Link


class _Feature(Struct):
    type: str | None = field(default=None, name="$type")
    did: str | None = None


class _Facet(Struct):
    features: list[_Feature]


class _Post(Struct):
    text: str
    reply: _Reply | None = None
    facets: list[_Facet] | None = None
    embed: _Link | None = None


class _Follow(Struct):
    subject: str


class _Account(Struct):
    active: bool = True
    status: str | None = None


class _Message(Struct):
    """Version 2 has a commit's fields at the top, inside a `payload`."""

    payload: "_Message | None" = None
    commit: "_Message | None" = None
    account: _Account | None = None
    kind: str | None = None
    type: str | None = field(default=None, name="$type")
    did: str | None = None
    time: str | None = None
    time_us: float | None = None
    collection: str | None = None
    rkey: str | None = None
    operation: str | None = None
    record: object = None


def read(source: Source, options: Options) -> Iterator[Commit | Problem | None]:
    return converted(source, records_of(source), _commits)


def author_of(uri: str | None) -> str | None:
    """For a post's URI, which is `at://AUTHOR/app.bsky.feed.post/KEY`."""
    author, found, _ = (uri or "").removeprefix("at://").partition(f"/{POST}/")
    return author if found and author else None


def link_to(uri: str) -> dict[str, str] | None:
    author = author_of(uri)
    page = f"https://bsky.app/profile/{author}/post/{uri.rpartition('/')[2]}"
    return {"url": page} if author else None


def _commits(record: object) -> Iterator[Commit]:
    outer = shaped(record, _Message)
    message = outer.payload or outer
    commit, account = message.commit or message, message.account
    if not (commit.collection or message.kind or outer.type):
        raise BadEvent("not a Jetstream event: it has no `kind` and no `collection`")
    closed = account and not account.active and account.status == "deleted"
    if not closed and commit.collection not in (POST, FOLLOW):
        return
    user = message.did
    ts = message.time if message.time_us is None else message.time_us / 1e6
    if not user or ts is None or not (closed or commit.rkey):
        raise BadEvent("not a Jetstream event: it has no `did`, no time or no `rkey`")
    uri = f"at://{user}/{commit.collection}/{commit.rkey}"
    fields: dict[str, object]
    if closed or commit.operation == "delete":
        fields = {"type": "delete", "session_id": uri}
    elif commit.collection == FOLLOW:
        fields = {"type": "follow", "target_id": shaped(commit.record, _Follow).subject}
    else:
        fields = _said(uri, shaped(commit.record, _Post))
    event = from_fields(fields | {"user_id": user, "ts": ts})
    yield Commit(event.ts, user, None if closed else uri, event)


def _said(uri: str, post: _Post) -> dict[str, object]:
    """A quote post speaks to the author whom it quotes, as a mention does."""
    root, parent = (post.reply.root.uri, post.reply.parent.uri) if post.reply else (uri, None)
    features = (feature for facet in post.facets or () for feature in facet.features)
    named = [feature.did for feature in features if feature.type == MENTION]
    quoted = post.embed and post.embed.record
    named.append(author_of((quoted.record or quoted).uri) if quoted else None)
    return {
        "session_id": root,
        "comment_id": uri,
        "text": post.text,
        "reply_to": None if parent == root else parent,
        "mentions": list(dict.fromkeys(filter(None, named))) or None,
        "meta": link_to(uri),
    }
