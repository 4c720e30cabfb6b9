"""What an alert says: its id, the people involved, and the comments that show it."""

import hashlib
from collections.abc import Sequence

from streams.alerts import Alert, Evidence, Status
from streams.detect.alerting.roles import Roles, assign_roles
from streams.detect.scoring.batches import Steps, weightiest_words
from streams.detect.sessions.snapshot import Snapshot

EVIDENCE = 5


def alert_id(snapshot: Snapshot, status: Status, level: int) -> str:
    name = f"{snapshot.session.session_id}\0{snapshot.episode:.3f}\0{status}\0{level}"
    return hashlib.sha256(name.encode()).hexdigest()[:24]


def hostile_from(snapshot: Snapshot) -> float:
    """The weight from which a comment counts as part of the attack."""
    return min(0.5, max(snapshot.weights, default=0) / 2)


def roles_of(snapshot: Snapshot) -> Roles:
    floor = hostile_from(snapshot)
    return assign_roles(snapshot.window, snapshot.weights, floor, snapshot.owner, snapshot.posted)


def explain(model: str, decided: Sequence[tuple[Snapshot, Status, int]]) -> Steps[list[Alert]]:
    """An alert for each snapshot, status and level."""
    alerts = []
    for snapshot, status, level in decided:
        aggressors, target = Roles([], None) if status == "cleared" else roles_of(snapshot)
        alerts.append(
            Alert(
                alert_id(snapshot, status, level),
                status,
                snapshot.session.session_id,
                snapshot.ts,
                snapshot.count,
                round(snapshot.score, 4),
                model,
                aggressors,
                target,
                _evidence(snapshot, aggressors),
            )
        )
    evidence = [item for alert in alerts for item in alert.evidence]
    words = yield from weightiest_words([item.text for item in evidence])
    for item in evidence:
        item.words = list(words[item.text])
    return alerts


def _evidence(snapshot: Snapshot, aggressors: list[str]) -> list[Evidence]:
    floor = hostile_from(snapshot) / 2
    found = [
        Evidence(entry.comment_id, entry.user_id, entry.text, round(weight, 3), [])
        for entry, weight in zip(snapshot.window, snapshot.weights, strict=True)
        if weight >= floor and entry.user_id in aggressors
    ]
    return sorted(found, key=lambda item: -round(item.weight, 2))[:EVIDENCE]
