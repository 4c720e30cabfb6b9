"""Why a session did or did not alert, comment by comment."""

from collections.abc import Iterator
from copy import copy

import msgspec

from streams.alerts import Evidence
from streams.detect.alerting.docket import case_by_attention
from streams.detect.alerting.evidence import (
    Quoted,
    add_words,
    as_read,
    categories_of,
    is_wanted,
    worst_first,
)
from streams.detect.alerting.policy import Policy, incident_id, status_of
from streams.detect.incidents.case import Case, case_of
from streams.detect.pipeline import Pipeline
from streams.detect.scoring import batches
from streams.detect.sessions import episodes
from streams.detect.sessions.remarks import HOSTILE, Incident
from streams.detect.sessions.snapshot import Snapshot, pooled_of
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
    retracted: bool  # its weight is that of a text that was unsent or edited away
    rules: list[str]  # of its community, that had a part in its weight


class Attack(msgspec.Struct):
    """An incident that has alerted."""

    incident_id: str
    status: str
    score: float
    aggressors: list[str]
    target_user_id: str | None
    categories: list[str]


class Explanation(msgspec.Struct):
    """What `ucd explain` prints."""

    session_id: str
    model: str
    score: float
    threshold: float
    alerted: bool
    reason: str
    comment_count: int
    aggressors: list[str]  # of every incident that stands
    target_user_id: str | None  # if they have only one
    comments: list[Step]
    incidents: list[Attack]
    community: str | None
    rules: list[str]  # of its community, and verdicts, that bear on the whole session


def explanation_of(pipeline: Pipeline, session: Session) -> Explanation:
    model, policy = pipeline.model, pipeline.policy.within(session.community)
    threshold = policy.threshold
    whole = pipeline.inspect([session])[0]
    so_far = [copy(whole) for _ in whole.window]
    for length, snapshot in enumerate(so_far, 1):
        snapshot.window = whole.window[:length]
        snapshot.pooled = pooled_of(snapshot.window)
    pipeline.scorer.run(batches.score(so_far))
    quoted = [
        Quoted(
            Evidence(e.comment_id, e.user_id, e.text, 0, []),
            as_read(whole.window, e, model.tokenizer.rank),
            policy.rules,
        )
        for e in whole.window
    ]
    pipeline.scorer.run(add_words(quoted, model.tokenizer.rank))
    steps = [
        Step(
            e.comment_id,
            e.user_id,
            e.ts,
            e.text,
            round(weight, 3),
            quote.item.words,
            round(s.score, 4),
            e.read,
            categories_of(e),
            e.retracted,
            [f"{rule}: {phrase}" if phrase else rule for rule, phrase in e.fired],
        )
        for e, quote, weight, s in zip(whole.window, quoted, whole.weights, so_far, strict=True)
    ]
    incidents = [each for each in episodes.incidents_of(session) if each.standing.level]
    cases = [_case(pipeline, whole, each) for each in incidents]
    attacks = [
        Attack(
            incident_id(each.standing),
            status_of(each.standing),
            round(each.standing.score, 4),
            case.aggressors,
            case.target,
            each.standing.categories,
        )
        for each, case in zip(incidents, cases, strict=True)
    ]
    named = [case for each, case in zip(incidents, cases, strict=True) if each.standing.band]
    if not incidents and any(weight >= HOSTILE for weight in whole.weights):
        named = [_case(pipeline, whole, each) for each in episodes.incidents_of(session)]
    targets = {case.target for case in named if case.aggressors}
    return Explanation(
        session.session_id,
        model.version,
        round(whole.score, 4),
        threshold,
        bool(incidents),
        _reason(attacks, whole, policy),
        session.count,
        list(dict.fromkeys(user for case in named for user in case.aggressors)),
        targets.pop() if len(targets) == 1 else None,
        steps,
        attacks,
        session.community,
        list(_rules(pipeline.policy, whole)),
    )


def _case(pipeline: Pipeline, whole: Snapshot, incident: Incident) -> Case:
    if pipeline.model.config.reads_hostility:
        return case_of(whole.session, incident)
    return case_by_attention(whole)


def _rules(general: Policy, whole: Snapshot) -> Iterator[str]:
    policy = general.within(whole.community)
    if policy.threshold != general.threshold:
        yield f"threshold: {policy.threshold:g}, in the place of {general.threshold:g}"
    if unwanted := _unwanted(whole, policy):
        wanted = ", ".join(worst_first(policy.rules.categories))
        yield f"categories: {unwanted} of the hostile comments are none of {wanted}"
    for quiet in whole.session.quiets:
        yield f"verdict: {quiet.incident_id} is harmless, which quiets {', '.join(quiet.people)}"


def _unwanted(whole: Snapshot, policy: Policy) -> int:
    return sum(e.weight >= HOSTILE and not is_wanted(e, policy.rules) for e in whole.window)


def _reason(attacks: list[Attack], whole: Snapshot, policy: Policy) -> str:
    threshold = policy.threshold
    hostile = sum(weight >= HOSTILE for weight in whole.weights)
    tally = f"{hostile} of the {len(whole.window)} comments in its window are hostile"
    if any(each.status != "cleared" for each in attacks):
        return f"An alert stands, because an attack's score reached {threshold:g}. {tally}."
    if attacks:
        return f"Its alert was cleared, because the evidence was deleted or erased. {tally}."
    if hostile and whole.session.quiets:
        return f"No alert, and a verdict has quieted some of its people. {tally}."
    if whole.score >= threshold and _unwanted(whole, policy):
        return f"No alert, because no attack is of a category that its community wants. {tally}."
    return f"No alert, because no attack on one person has reached {threshold:g}. {tally}."
