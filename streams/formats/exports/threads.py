"""Events from Bluesky's commits, which make sense only in order of time."""

from collections.abc import Iterator

from streams.events import Comment, Delete, Event, Follow, Post, Unfollow
from streams.formats.exports.jetstream import FOLLOW, Commit, author_of, link_to
from streams.recent import Recent

REMEMBERED = 500_000
"""A delete carries only a record's key, so this many posts and follows are kept in mind."""


class Threads:
    """Remembers, across files, what each record belongs to and who wrote it."""

    def __init__(self) -> None:
        self._belongs_to = Recent[str, str](REMEMBERED)  # a post's root, a follow's target
        self._written_by: dict[str, dict[str, None]] = {}

    def events(self, commits: list[Commit]) -> list[Event]:
        return [event for commit in commits for event in self._events(commit)]

    def _events(self, commit: Commit) -> Iterator[Event]:
        event = commit.event
        if commit.uri is None:
            for uri in list(self._written_by.get(commit.user, ())):
                yield from self._delete(commit, uri)
        elif isinstance(event, Follow):
            self._remember(commit.uri, event.target_id)
            yield event
        elif isinstance(event, Comment):
            yield from self._post(event)
        else:
            yield from self._delete(commit, commit.uri)

    def _post(self, post: Comment) -> Iterator[Event]:
        """A URI names its author, so a root or a parent that was never seen still has one."""
        root, is_root = post.session_id, post.session_id == post.comment_id
        if is_root:  # a post has no mentions of its own, so where it needs them it is a comment
            text = None if post.mentions else post.text
            yield Post(post.ts, root, post.user_id, text, meta=post.meta)
        elif root not in self._belongs_to and (owner := author_of(root)):
            yield Post(post.ts, root, owner, meta=link_to(root))
        if post.reply_to not in self._belongs_to and (parent := author_of(post.reply_to)):
            post.mentions = post.mentions or [parent]
        self._remember(root, root)
        self._remember(post.comment_id, root)
        if post.mentions or not is_root:
            yield post

    def _delete(self, commit: Commit, uri: str) -> Iterator[Event]:
        known = self._belongs_to.get(uri)
        if known != uri:  # a root stays in mind, since its thread may go on
            self._belongs_to.pop(uri, None)
        self._disown(uri)
        if f"/{FOLLOW}/" not in uri:
            yield Delete(commit.ts, known or uri, None if known in (None, uri) else uri, "author")
        elif known:
            yield Unfollow(commit.ts, commit.user, known)

    def _remember(self, uri: str, belongs_to: str) -> None:
        self._written_by.setdefault(_repository(uri), {})[uri] = None
        if oldest := self._belongs_to.put(uri, belongs_to):
            self._disown(oldest[0])

    def _disown(self, uri: str) -> None:
        own = self._written_by.get(_repository(uri), {})
        own.pop(uri, None)
        if not own:
            self._written_by.pop(_repository(uri), None)


def _repository(uri: str) -> str:
    return uri.removeprefix("at://").partition("/")[0]
