"""One person's account of who has attacked them, and where; and its stored form."""

import msgspec
from xxhash import xxh3_128_digest

from streams.detect.erasure import Erasures
from streams.detect.people.notices import AUDIENCE, Audience, Sighting
from streams.detect.sessions.remarks import Standing
from streams.stored import check_format

FORMAT = 1
MOST_ROWS, MOST_SPARED, MOST_TEXTS = 300, 60, 10
"""The latest rows; older ones that are grave or by somebody who came back; and rows with text."""
MOST_VISITORS, VISITOR_BYTES = 20_000, 3
"""Authors of the rows that made room, as hashes too short to tell anybody by."""
LONGEST_PAST = 5000
"""Comments. Beyond these, what a person usually gets fades by half."""


class Row(msgspec.Struct, array_like=True, gc=False):
    """A notice as it is kept. Its `target` is left empty."""

    notice: Sighting | Audience
    dated: float  # its `ts`, unless that was in the future when it came
    heard: float  # when it came, by the clock of the table's keeper
    removed: bool = False  # by a moderator. The row stays, so that a repeat is known
    counted: bool = False  # in the campaign
    past: bool = False  # it is among the sums of the past, and no longer counts as volume
    pardoned_by: str | None = None  # the `incident_id` of a verdict


class Campaign(msgspec.Struct, array_like=True, gc=False):
    """It ends when it has been quiet for as long as sightings count."""

    standing: Standing
    last_ts: float
    count: int = 0
    force: dict[str, float] = {}  # of each aggressor
    sessions: dict[str, float] = {}  # with the time of the latest sighting in each
    community: str | None = None  # if all of its sightings are from one
    harmless: bool = False  # by a verdict, and nothing worse has come since


class Person(msgspec.Struct, array_like=True, gc=False):
    """Its fields, in order, are its stored form."""

    format: int
    user_id: str
    rows: list[Row] = []  # in order of arrival
    past_weight: float = 0.0  # of the rows that had to make room
    past_audience: float = 0.0
    visitors: bytes = b""
    campaign: Campaign | None = None

    def sightings(self, pardoned: bool = False) -> list[tuple[Row, Sighting]]:
        """Those that count, and perhaps those that were `pardoned` too."""
        return [
            (row, row.notice)
            for row in self.rows
            if type(row.notice) is Sighting
            and not row.removed
            and (pardoned or not row.pardoned_by)
        ]

    def knows(self, notice: Sighting | Audience) -> bool:
        return any(
            row.notice.comment_id == notice.comment_id
            and row.notice.session_id == notice.session_id
            and type(row.notice) is type(notice)
            for row in self.rows
        )

    def add(self, row: Row) -> None:
        self.rows.append(row)
        if isinstance(row.notice, Sighting):
            for _, sighting in [pair for pair in self.sightings() if pair[1].text][:-MOST_TEXTS]:
                sighting.text = ""
        if len(self.rows) > MOST_ROWS and not (oldest := self.rows[-MOST_ROWS - 1]).past:
            self._make_past(oldest)

    def forget(self, erasures: Erasures) -> list[tuple[Row, Sighting]]:
        """Remove what erased users wrote or received. Returns the sightings that they wrote."""
        if self.is_erased(erasures):
            self.rows = [row for row in self.rows if not erasures.covers(self.user_id, row.dated)]
            self.campaign, self.past_weight, self.past_audience = None, 0, 0
            self.visitors = b""
            for row in self.rows:
                row.counted = False

        def is_theirs(row: Row) -> bool:
            return isinstance(row.notice, Sighting) and erasures.covers(
                row.notice.user_id, row.dated
            )

        lost = [pair for pair in self.sightings() if is_theirs(pair[0])]
        self.rows = [row for row in self.rows if not is_theirs(row)]
        if self.campaign:
            force, present = self.campaign.force, {each.user_id for _, each in self.sightings()}
            for user in force.keys() - present:
                if erasures.until(user) is not None:
                    del force[user]
        return lost

    def is_erased(self, erasures: Erasures) -> bool:
        return bool(self.rows) and erasures.covers(self.user_id, min(r.dated for r in self.rows))

    def _make_past(self, row: Row) -> None:
        row.past, notice = True, row.notice
        if isinstance(notice, Audience):
            self.past_audience += AUDIENCE
        elif not (row.removed or row.pardoned_by):
            self.past_weight += notice.weight
        if self.past_audience > LONGEST_PAST:
            self.past_weight, self.past_audience = self.past_weight / 2, self.past_audience / 2
        if row.removed or isinstance(notice, Audience) or not self._is_telling(notice):
            del self.rows[-MOST_ROWS - 1]
        del self.rows[: -MOST_ROWS - MOST_SPARED]

    def _is_telling(self, sighting: Sighting) -> bool:
        """However much a person gets, one who keeps returning loses only their first remark."""
        visitor = xxh3_128_digest(sighting.user_id.encode())[:VISITOR_BYTES]
        if sighting.grave or visitor in self.visitors:
            return True
        self.visitors = (self.visitors + visitor)[-MOST_VISITORS * VISITOR_BYTES :]
        return any(
            each.user_id == sighting.user_id and each.session_id != sighting.session_id
            for _, each in self.sightings()
        )


pack = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Person).decode


def key_of(user: str) -> bytes:
    """A hash, because tombstones and RocksDB's manifest keep a key after its erasure."""
    return b"p" + xxh3_128_digest(user.encode())


def unpack(data: bytes) -> Person:
    check_format(data, FORMAT, "person")
    return _decode(data)
