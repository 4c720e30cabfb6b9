"""Turns what was gathered into the page. The page's script puts users' text in as text only."""

import base64
import hashlib
import re
from collections.abc import Iterator
from importlib import resources

import numpy as np
from jinja2 import Environment
from sklearn.manifold import TSNE

from streams.alerts import Alert
from streams.report.gather import THREADS, Gatherer
from ucd_core.language import SIGNALS
from ucd_core.model import Model

SHOWN_CHARACTERS = 2000
THRESHOLDS = [step / 20 for step in range(1, 20)]

Piece = tuple[str, float]
"""A stretch of a comment, and how strongly it is shaded."""


def render(gathered: Gatherer) -> str:
    peak, policy = gathered.scores.peak, gathered.pipeline.policy
    names = sorted(gathered.alerts, key=lambda name: -peak[name])
    peaks = np.array(list(peak.values()))
    gathered.drifts += gathered.watched.after_batch(last=True)
    data = {
        "model": gathered.pipeline.model.version,
        "threshold": policy.threshold,
        "severe": policy.severe,
        "total": len(peak),
        "sessions": [_session(gathered, name, place < THREADS) for place, name in enumerate(names)],
        "campaigns": list(map(_campaign, gathered.campaigns.values())),
        "volume": [[each, int((peaks >= each).sum())] for each in THRESHOLDS],
        "map": _map(gathered),
        "drift": [drift._asdict() for drift in gathered.drifts],
        "signals": dict(zip(SIGNALS, _smoothed(list(gathered.watched.observed)), strict=True)),
    }
    files = resources.files(__package__)
    script, style, page = (
        (files / f"report.{kind}").read_text("utf-8") for kind in ("js", "css", "html")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(page).render(
        data=data, script=script, style=style, digest=digest
    )


def _session(gathered: Gatherer, name: str, in_full: bool) -> dict[str, object]:
    alerts: list[Alert] = gathered.alerts[name]
    last = next(alert for alert in reversed(alerts) if alert.status != "cleared")
    latest = {alert.incident_id: alert for alert in alerts}.values()
    named = [alert for alert in alerts if alert.status != "cleared"]
    snapshot = gathered.worst.get(name) if in_full else None
    if snapshot:
        rows = [
            (e.user_id, e.text, w) for e, w in zip(snapshot.window, snapshot.weights, strict=True)
        ]
    else:
        rows = [(item.user_id, item.text, item.weight) for item in last.evidence]
    shaded = _shaded(gathered.pipeline.model, rows if snapshot else [])
    return {
        "id": name,
        "peak": round(gathered.scores.peak[name], 3),
        "ts": alerts[0].ts,
        "cleared": all(alert.status == "cleared" for alert in latest),
        "count": snapshot.count if snapshot else last.comment_count,
        "aggressors": list(dict.fromkeys(user for alert in named for user in alert.aggressors)),
        "targets": list(dict.fromkeys(filter(None, (alert.target_user_id for alert in named)))),
        "whole": bool(snapshot),
        "history": gathered.history[name],
        "comments": [
            [user, round(weight, 2), shaded.get(text) or _cut([(text, 0)])]
            for user, text, weight in rows
        ],
    }


def _campaign(alerts: list[Alert]) -> dict[str, object]:
    """In the form of a session."""
    last = next(alert for alert in reversed(alerts) if alert.status != "cleared")
    return {
        "id": f"campaign in {len(last.sessions or ())} sessions",
        "sessions": last.sessions,
        "peak": round(last.score, 3),
        "ts": alerts[0].ts,
        "cleared": alerts[-1].status == "cleared",
        "count": last.comment_count,
        "aggressors": last.aggressors,
        "targets": [last.target_user_id],
        "history": [(alert.ts, alert.score) for alert in alerts],
        "comments": [
            [item.user_id, round(item.weight, 2), _cut([(item.text, 0)])] for item in last.evidence
        ],
    }


def _shaded(model: Model, rows: list[tuple[str, str, float]]) -> dict[str, list[Piece]]:
    texts = [text for _, text, weight in rows if text and weight >= 0.1]
    return {
        text: _cut(list(_pieces(model, text, words)))
        for text, words in zip(texts, model.cascade.weigh_words(texts), strict=True)
    }


def _pieces(model: Model, text: str, words: list[tuple[str, float]]) -> Iterator[Piece]:
    """The text as written, split at spaces, with the weight of the words that each piece holds."""
    top, weights = max(weight for _, weight in words), dict(sorted(words, key=lambda pair: pair[1]))
    for piece in re.findall(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+\s*|\s+", text):
        yield (
            piece,
            round(max(weights.get(word, 0) for word in model.tokenizer.words(piece)) / top, 2),
        )


def _cut(pieces: list[Piece]) -> list[Piece]:
    """Of a long comment, the stretch that holds its weightiest word."""
    if sum(len(piece) for piece, _ in pieces) <= SHOWN_CHARACTERS:
        return pieces
    start = max(max(range(len(pieces)), key=lambda at: pieces[at][1]) - 150, 0)
    kept = [(piece[:SHOWN_CHARACTERS], weight) for piece, weight in pieces[start : start + 300]]
    return [*([("… ", 0)] if start else []), *kept, (" …", 0)]


def _map(gathered: Gatherer) -> list[tuple[str, float, float, bool]]:
    """t-SNE of the session representations, scaled to the unit square."""
    points = np.array(list(gathered.points.values()))
    if len(points) < 4 or not points.std(0).any():
        return []
    perplexity = min(30, (len(points) - 1) / 3)
    places = TSNE(perplexity=perplexity, max_iter=400, init="random", random_state=0).fit_transform(
        points
    )
    places = (places - places.min(0)) / (np.ptp(places, axis=0) + 1e-9)
    return [
        (name, round(x, 3), round(y, 3), name in gathered.alerts)
        for name, (x, y) in zip(gathered.points, places.tolist(), strict=True)
    ]


def _smoothed(observed: list[list[float]]) -> list[list[float]]:
    """Each signal's mean over up to 60 equal runs of sessions."""
    runs = (
        np.array_split(np.array(observed), min(max(len(observed) // 20, 1), 60)) if observed else []
    )
    return [[round(float(run[:, at].mean()), 3) for run in runs] for at in range(len(SIGNALS))]
