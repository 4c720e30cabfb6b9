"""A session's rolling window of comments, and its stored form."""

import math
from bisect import insort
from operator import attrgetter

import msgspec
from xxhash import xxh3_64_intdigest

from streams.stored import check_format
from ucd_core.nn.pooling import ATTACK

FORMAT = 1
WINDOW = 64
PINNED, PINNED_SECONDS = 16, 86400
"""So many attacks stay in a full window for so long, however much filler follows them."""
REMEMBERED_IDS = 2048
"""Comments that have left the window, or were deleted, whose repeats are still recognised."""
KEPT_TEXT = 10_000
KEPT_MENTIONS = 8
CAPTION = "post"
"""The `comment_id` that a post's own text has in evidence."""
DELETED = math.inf

_time = attrgetter("ts")


def id_hash(comment_id: str) -> int:
    """What stands for a comment id where the id itself is not needed."""
    return xxh3_64_intdigest(comment_id.encode()) >> 1


def key_of(session_id: str) -> bytes:
    """In the table. The prefix keeps every id apart from the keys that Faust and the store use."""
    return b"s" + session_id.encode()


class Entry(msgspec.Struct, array_like=True, gc=False):
    """A comment in a window. The fields from `vector` on belong to `Session.model`."""

    id_hash: int
    comment_id: str
    user_id: str
    ts: float  # when it was written
    revised: float  # when it was last edited
    text: str
    reply_to: int | None  # an id_hash
    mentions: tuple[str, ...]
    vector: bytes = b""  # float16
    hostility: float = 0.0
    defends: float = 0.0
    addressed: float = 0.0
    unfamiliar: float = 0.0
    grave: float = 0.0
    cues: bytes = b""  # float16: every `Cue`
    read: bool = False  # by the reader
    parts: int = 1  # its cues are those of so many messages, read as one, of which it is the last


class Session(msgspec.Struct, array_like=True, gc=False):
    """All that is kept of one post or chat. Its fields, in order, are its stored form."""

    format: int
    session_id: str
    model: str
    episode: float  # the `ts` of the episode's first event
    last_ts: float
    window: list[Entry] = []  # in order of `ts`
    count: int = 0  # comments in this episode, less those deleted
    gone: dict[int, float] = {}  # an id_hash's last revision, or DELETED; oldest first
    deleted_at: float = -math.inf
    poster: str | None = None  # from the post
    posted_at: float | None = None
    opener: str | None = None  # of the episode's earliest comment
    opened_at: float = math.inf
    likes: int | None = None
    shares: int | None = None
    likes_at: float = -math.inf
    shares_at: float = -math.inf
    band: int = 0  # of the standing alert: 0 none, 1 raised, 2 severe
    level: int = 0  # alerts raised or escalated in this episode
    offsets: dict[int, int] = {}  # the last applied offset in each source, so replays are skipped

    @property
    def owner(self) -> str | None:
        return self.poster or self.opener

    def users(self) -> set[str]:
        """Everyone whose id it holds."""
        named = {user for entry in self.window for user in (entry.user_id, *entry.mentions)}
        return named | {user for user in (self.poster, self.opener) if user}

    def find(self, wanted: int) -> Entry | None:
        for entry in self.window:
            if entry.id_hash == wanted:
                return entry
        return None

    def add(self, entry: Entry) -> None:
        window = self.window
        if len(window) >= WINDOW:
            left = window.pop(self._least_needed(entry.ts))
            self.remember(left.id_hash, left.revised)
        if window and entry.ts < window[-1].ts:
            insort(window, entry, key=_time)
        else:
            window.append(entry)

    def _least_needed(self, now: float) -> int:
        """The oldest comment that is not a recent attack, or else the oldest attack."""
        for place, entry in enumerate(self.window[: PINNED + 1]):
            if entry.hostility < ATTACK or now - entry.ts > PINNED_SECONDS:
                return place
        return 0

    def remember(self, key: int, revised: float) -> None:
        self.gone[key] = revised
        if len(self.gone) > REMEMBERED_IDS + WINDOW:
            self.gone = dict(list(self.gone.items())[-REMEMBERED_IDS:])

    def start_episode(self, ts: float) -> None:
        for entry in self.window:
            self.remember(entry.id_hash, entry.revised)
        self.window, self.episode = [], ts
        self.opener, self.opened_at = None, math.inf
        self.count = self.band = self.level = 0


class Header(msgspec.Struct, array_like=True):
    """The start of a stored session, which is cheap to read."""

    format: int
    session_id: str
    model: str
    episode: float
    last_ts: float


_SESSION, _HEADER = msgspec.msgpack.Decoder(Session), msgspec.msgpack.Decoder(Header)
pack = msgspec.msgpack.Encoder().encode


def unpack(data: bytes) -> Session:
    check_format(data, FORMAT, "session")
    return _SESSION.decode(data)


def peek(data: bytes) -> Header:
    check_format(data, FORMAT, "session")
    return _HEADER.decode(data)
