"""A session's rolling window of comments, and all else that is kept of it."""

import math
import struct
from bisect import insort
from operator import attrgetter

import msgspec
from xxhash import xxh3_64_intdigest

from streams.detect.sessions.remarks import Incident, Quiet, Remark
from ucd_core.cues import Cue
from ucd_core.nn.pooling import ATTACK, GRAVE

FORMAT = 2
WINDOW = 64
PINNED, PINNED_SECONDS = 16, 86400
"""So many attacks stay in a full window for so long, however much filler follows them."""
REMEMBERED_IDS = 2048
"""Comments that have left the window, or were deleted, whose repeats are still recognised."""
KEPT_TEXT = 10_000
KEPT_MENTIONS = 8
CAPTION, CAPTION_HASH = "post", 0
"""The `comment_id` that a post's own text has in evidence."""
DELETED, UNSENT = math.inf, -math.inf
"""In the place of a revision: the comment is gone, or its author deleted it before it came."""

_time, _author, _mentions = map(attrgetter, ("ts", "user_id", "mentions"))


def id_hash(comment_id: str) -> int:
    """What stands for a comment id where the id itself is not needed."""
    return xxh3_64_intdigest(comment_id.encode()) >> 1


class Entry(msgspec.Struct, array_like=True, gc=False):
    """A comment in a window. The fields from `vector` to `fired` belong to `Session.model`.

    Snapshots share entries, so a later event replaces an entry and never changes it.
    """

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
    retracted: bool = False  # its cues are those of a text that was unsent or edited away
    fired: tuple[tuple[str, str], ...] = ()  # its community's rules that had a part in its cues
    meta: dict[str, str] | None = None

    @property
    def weight(self) -> float:
        """Its hostility. A threat in calm words weighs as much as an insult."""
        return max(self.hostility, self.grave) if self.grave >= GRAVE else self.hostility

    def cue(self, cue: Cue) -> float:
        """0 where the model gives no such cue."""
        return struct.unpack_from("e", self.cues, 2 * cue)[0] if len(self.cues) > 2 * cue else 0

    def stand_in_for(self, old: "Entry") -> None:
        """Keep this text, and what the old one said to whom."""
        self.user_id, self.reply_to, self.mentions = old.user_id, old.reply_to, old.mentions
        self.hostility, self.defends, self.addressed = old.hostility, old.defends, old.addressed
        self.grave, self.cues, self.read, self.retracted = old.grave, old.cues, old.read, True
        self.fired = old.fired


class Episode(msgspec.Struct, array_like=True, gc=False):
    """A session's fields of the same names, as they were when its last episode ended."""

    episode: float
    last_ts: float
    count: int
    opener: str | None
    opened_at: float


class Session(msgspec.Struct, array_like=True, gc=False):
    """All that is kept of one post or chat. Its fields, in order, are its stored form."""

    format: int
    session_id: str
    model: str
    episode: float  # the `ts` of the episode's first event
    last_ts: float
    window: list[Entry] = []  # in order of `ts`
    count: int = 0  # comments in this episode, less those deleted
    gone: dict[int, float] = {}  # an id_hash's last revision, DELETED or UNSENT; oldest first
    deleted_at: float = -math.inf
    poster: str | None = None  # from the post
    posted_at: float | None = None
    opener: str | None = None  # of the episode's earliest comment
    opened_at: float = math.inf
    likes: int | None = None
    shares: int | None = None
    likes_at: float = -math.inf
    shares_at: float = -math.inf
    offsets: dict[int, int] = {}  # the last applied offset in each source, so replays are skipped
    remarks: list[Remark] = []  # in order of `ts`
    incidents: list[Incident] = []
    raised: dict[float, int] = {}  # how many incidents have alerted in each recent episode
    previous: Episode | None = None  # whose comments and incidents are still here
    community: str | None = None  # the first that it was given
    meta: dict[str, str] | None = None  # the post's
    quiets: list[Quiet] = []

    @property
    def owner(self) -> str | None:
        return self.poster or self.opener

    def users(self) -> set[str]:
        """Everyone whose id it holds."""
        named = set(map(_author, self.window)).union(*map(_mentions, self.window))
        others = [self.poster, self.opener, self.previous.opener if self.previous else None]
        others += [user for remark in self.remarks for user in (remark.user_id, remark.aim)]
        named.update(user for quiet in self.quiets for user in quiet.people)
        return named.union(filter(None, [*others, *(each.target for each in self.incidents)]))

    def knows(self, key: int) -> bool:
        """Whether a comment has come before."""
        return self.gone.get(key, UNSENT) != UNSENT or self.find(key) is not None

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

    def remove(self, entry: Entry) -> None:
        self.window.remove(entry)
        self.remember(entry.id_hash, DELETED)
        counted = self.previous if self.previous and entry.ts <= self.previous.last_ts else self
        counted.count = max(counted.count - 1, 0)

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

    def name_next(self, episode: float) -> str:
        """Count one more incident as raised, and return what its alerts' ids are made from."""
        number = self.raised.pop(episode, 0)
        self.raised = dict(list(self.raised.items())[-2:]) | {episode: number + 1}
        return f"{self.session_id}\0{episode:.3f}" + (f"\0{number}" if number else "")


class Header(msgspec.Struct, array_like=True):
    """The start of a stored session, which is cheap to read."""

    format: int
    session_id: str
    model: str
    episode: float
    last_ts: float
