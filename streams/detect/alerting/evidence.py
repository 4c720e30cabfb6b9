"""What an alert says: its id, the people involved, and the comments that show it."""

import hashlib
from collections.abc import Sequence

import numpy as np

from streams.alerts import Alert, Evidence, Status
from streams.detect.alerting.roles import Roles, assign_roles
from streams.detect.scoring.batches import Steps, weightiest_words
from streams.detect.sessions.fragments import HOSTILE
from streams.detect.sessions.snapshot import Snapshot
from streams.detect.sessions.window import Entry
from ucd_core.cues import CATEGORIES
from ucd_core.model import Model
from ucd_core.text.disguises import rejoined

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


def as_read(window: list[Entry], entry: Entry, model: Model) -> str:
    """The text that an entry's cues come from: its own, or that of the fragments which it ends."""
    if entry.parts == 1:
        return entry.text
    end = window.index(entry) + 1
    parts = [e.text for e in window[max(end - entry.parts, 0) : end] if e.user_id == entry.user_id]
    return rejoined(parts, model.tokenizer.rank)


def categories_of(entry: Entry) -> list[str]:
    """Worst first. A hostile comment has at least its likeliest one."""
    cues = np.frombuffer(entry.cues, np.float16)[CATEGORIES[0] :]
    if entry.hostility < HOSTILE or not cues.any():  # a model without the reader gives none
        return []
    return [CATEGORIES[at].name.lower() for at in np.flatnonzero(cues >= min(HOSTILE, cues.max()))]


def explain(model: Model, decided: Sequence[tuple[Snapshot, Status, int]]) -> Steps[list[Alert]]:
    """An alert for each snapshot, status and level."""
    alerts, texts = [], []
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
                model.version,
                aggressors,
                target,
                _evidence(snapshot, aggressors),
            )
        )
        entries = {(entry.comment_id, entry.text): entry for entry in snapshot.window}
        shown = (entries[item.comment_id, item.text] for item in alerts[-1].evidence)
        texts += [as_read(snapshot.window, entry, model) for entry in shown]
    words = yield from weightiest_words(texts)
    for item, text in zip((i for alert in alerts for i in alert.evidence), texts, strict=True):
        item.words = list(words[text])
    return alerts


def _evidence(snapshot: Snapshot, aggressors: list[str]) -> list[Evidence]:
    floor = hostile_from(snapshot) / 2
    found = [
        Evidence(entry.comment_id, entry.user_id, entry.text, round(weight, 3), [])
        for entry, weight in zip(snapshot.window, snapshot.weights, strict=True)
        if weight >= floor and entry.user_id in aggressors
    ]
    return sorted(found, key=lambda item: -round(item.weight, 2))[:EVIDENCE]
