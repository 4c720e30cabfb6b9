"""Explain a session or a person from files."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy

from streams.alerts import ID
from streams.detect.alerting.policy import Policy
from streams.detect.explanation import Explanation, explanation_of
from streams.detect.people.account import Account, account_of
from streams.detect.pipeline import Pipeline
from streams.detect.sessions import episodes
from streams.detect.sessions.window import Session
from streams.events import Event, GraphEvent
from streams.offline.cores import on_cores
from streams.offline.scan import Scan
from ucd_core.errors import UcdError
from ucd_core.model import Model


def explain_in_files(
    model: Model,
    policy: Policy,
    read: Callable[[], Iterable[Sequence[Event]]],
    name: str,
    rereadable: bool,
    cores: int | None,
) -> Explanation | str:
    """A session, or an incident as of its last alert. For a campaign, returns its target."""
    if found := explain_from_events(model, policy, read(), name):
        return found
    if rereadable and ID.fullmatch(name):
        scanned = Scan(model, policy).run(on_cores(model, read(), cores, live=False))
        for last in [a for alerts in scanned for a in alerts if a.is_called(name)][-1:]:
            if last.kind == "campaign" and last.target_user_id:
                return last.target_user_id
            if found := explain_from_events(model, policy, read(), last.session_id, last.ts):
                return found
    raise UcdError(f"the events hold no session{' and no alert' * rereadable} called {name}")


def explain_from_events(
    model: Model,
    policy: Policy,
    batches: Iterable[Sequence[Event]],
    session_id: str,
    until: float = math.inf,
) -> Explanation | None:
    """The session's last episode, or its last one that alerted, as it stood at the time `until`."""
    pipeline, alerted = Pipeline(model, policy), None
    for events in batches:
        if model.facts.graph:
            pipeline.process([event for event in events if isinstance(event, GraphEvent)])
        for event in events:
            if (
                not isinstance(event, GraphEvent)
                and event.session_id == session_id
                and event.ts <= until
            ):
                before = pipeline.sessions.get(session_id)
                if before and _alerted(before) and event.ts - before.last_ts >= policy.gap:
                    alerted = deepcopy(before)
                pipeline.process([event])
    if session_id not in pipeline.sessions:
        return None
    last = pipeline.sessions[session_id]
    return explanation_of(pipeline, last if _alerted(last) else alerted or last)


def _alerted(session: Session) -> bool:
    return any(each.standing.level for each in episodes.incidents_of(session))


def account_from_events(
    model: Model, policy: Policy, batches: Iterable[Sequence[Event]], user: str
) -> Account:
    """Over the whole of the files, however long ago."""
    scan = Scan(model, policy)
    scan.forgets_people = False
    for _ in scan.run(batches):
        pass
    return account_of(user, scan.pipeline.people.loaded.values())
