"""Why a session did or did not alert, comment by comment."""

from copy import copy

import msgspec

from streams.detect.alerting.evidence import as_read, categories_of, roles_of
from streams.detect.pipeline import Pipeline
from streams.detect.scoring import batches
from streams.detect.sessions.snapshot import pooled_of
from streams.detect.sessions.window import Session


class Step(msgspec.Struct):
    """One comment, and where it left the session."""

    comment_id: str
    user_id: str
    ts: float
    text: str
    weight: float
    words: list[str]
    score: float  # of the window up to and including this comment
    read: bool  # by the reader
    categories: list[str]  # of a hostile comment, worst first


class Explanation(msgspec.Struct):
    """What `ucd explain` prints."""

    session_id: str
    model: str
    score: float
    threshold: float
    alerted: bool
    reason: str
    comment_count: int
    aggressors: list[str]
    target_user_id: str | None
    comments: list[Step]


def explanation_of(pipeline: Pipeline, session: Session) -> Explanation:
    model, threshold = pipeline.model, pipeline.policy.threshold
    whole = pipeline.inspect([session])[0]
    so_far = [copy(whole) for _ in whole.window]
    for length, snapshot in enumerate(so_far, 1):
        snapshot.window = whole.window[:length]
        snapshot.pooled = pooled_of(snapshot.window)
    pipeline.scorer.run(batches.score(so_far))
    texts = [as_read(whole.window, entry, model) for entry in whole.window]
    words = pipeline.scorer.run(batches.weightiest_words(texts))
    steps = [
        Step(
            e.comment_id,
            e.user_id,
            e.ts,
            e.text,
            round(weight, 3),
            words[text],
            round(s.score, 4),
            e.read,
            categories_of(e),
        )
        for e, text, weight, s in zip(whole.window, texts, whole.weights, so_far, strict=True)
    ]
    attacks = sum(weight >= 0.5 for weight in whole.weights)
    tally = f"{attacks} of the {len(steps)} comments in its window are hostile"
    if session.band:
        reason = f"An alert stands, because its score reached {threshold:g}. {tally}."
    elif session.level:
        reason = f"Its alert was cleared, because the evidence was deleted or edited. {tally}."
    else:
        reason = f"No alert, because no comment has taken its score to {threshold:g}. {tally}."
    aggressors, target = roles_of(whole) if attacks or session.band else ([], None)
    return Explanation(
        session.session_id,
        model.version,
        round(whole.score, 4),
        threshold,
        session.level > 0,
        reason,
        session.count,
        aggressors,
        target,
        steps,
    )
