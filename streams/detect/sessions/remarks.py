"""What a session remembers of its hostile comments, long after they have left its window."""

import msgspec

SLIGHT, HOSTILE = 0.25, 0.5
"""From the first weight a comment is remembered. From the second, it makes an aggressor."""
MOST_REMARKS, MOST_INCIDENTS = 300, 32


class Remark(msgspec.Struct, array_like=True, gc=False):
    """A hostile comment, without its text."""

    id_hash: int
    user_id: str
    ts: float
    weight: float
    grave: float
    incident: int  # its key
    attacks: bool  # and does not answer an attack, or quote one
    aim: str | None  # by a reply, a mention or the post; never by a guess


class Standing(msgspec.Struct, array_like=True, gc=False):
    """The alerts so far about one incident or campaign."""

    name: str = ""  # what their ids are made from
    band: int = 0  # of the standing alert: 0 none, 1 raised, 2 severe
    level: int = 0  # alerts raised or escalated
    sent: int = 0  # those, and the cleared ones
    named: int = 0  # aggressors in the latest
    score: float = 0.0  # the highest of its alerts, unless it has lost evidence since
    categories: list[str] = []
    peak: float = 0.0  # the score of its latest example


class Incident(msgspec.Struct, array_like=True, gc=False, eq=False):
    """The remarks of one attack on one target. Most never come to an alert.

    Only `standing` depends on a score, so a whole batch can be sorted into incidents before any of
    it is scored.
    """

    key: int
    episode: float
    last_ts: float
    target: str | None = None  # the aim of its remarks
    weakened: bool = False  # it has lost evidence, and has not been judged since
    standing: Standing = msgspec.field(default_factory=Standing)


class Quiet(msgspec.Struct, array_like=True, gc=False):
    """A moderator found an incident among these people harmless."""

    incident_id: str
    ts: float  # of the alert that was judged
    people: list[str]
    categories: list[str]  # of that alert
    grave: bool  # whether it had a grave comment

    def excuses(self, remark: Remark) -> bool:
        return remark.user_id in self.people and (remark.aim is None or remark.aim in self.people)
