"""`ucd threshold`: what each threshold would bring to a review queue."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec
import numpy as np

from streams.detect.alerting.policy import ANY_OTHER, Policy
from streams.detect.reviews.precision import interval
from streams.events import Comment, Event, Post
from streams.offline.peaks import Peak, Peaks
from streams.offline.scan import Scan
from streams.settings import DAY
from streams.verdicts import Verdict, standing
from ucd_core.errors import UcdError
from ucd_core.model import Model

THRESHOLDS = (*(step / 20 for step in range(1, 20)), 0.98, 0.99)
SHORTEST = DAY / 24
"""Traffic that spans less is taken to be an hour's."""


class Row(msgspec.Struct):
    """One threshold. `precision` is of its `reviewed` alerts, with a 95% interval."""

    threshold: float
    alerts: int  # incidents and campaigns that would be raised
    alerts_a_day: float
    reviewed: int
    precision: float | None = None
    low: float | None = None
    high: float | None = None


class Advice(msgspec.Struct):
    """What `ucd threshold --json` prints."""

    community: str | None  # whose table the threshold goes in
    comments: int
    days: float
    current: float
    budget: float | None
    suggested: float | None  # the lowest threshold within the budget, if any is
    thresholds: list[Row]


def advise(
    model: Model,
    policy: Policy,
    batches: Iterable[Sequence[Event]],
    *,
    verdicts: Sequence[Verdict] = (),
    labels: Mapping[str, bool] | None = None,
    budget: float | None = None,
    community: str | None = None,
) -> Advice:
    current, times = policy.within(community).threshold, array("d")
    fixed = {} if community else _own_thresholds(policy)
    peaks, campaigns = Peaks([*THRESHOLDS, current, *fixed.values()]), dict[str, Peak]()
    communities: set[str | None] = {None}

    def on_assessed(target: str, where: str | None, score: float) -> None:
        if score >= peaks.thresholds[0] and community in (None, where):
            peak = campaigns.setdefault(target, Peak("", None))
            peak.alerts_at |= {at for at in peaks.thresholds if fixed.get(where, at) <= score}

    def noted() -> Iterator[Sequence[Event]]:
        for events in batches:
            said = [event for event in events if isinstance(event, Comment | Post)]
            times.extend(event.ts for event in said)
            communities.update(event.community for event in said)
            yield events

    scan = Scan(model, policy, peaks)
    scan.pipeline.on_assessed = on_assessed
    raised = {a.incident_id: a for alerts in scan.run(noted()) for a in alerts if a.sessions}
    if not times or community not in communities:
        raise UcdError(f"there are no comments{f' from {community}' * bool(community)} to go by")
    for peak in peaks.incidents.values():
        peak.bullying = (labels or {}).get(peak.session_id)
    peaks.mark(each for each in verdicts if each.incident_id not in raised)
    for each in standing(verdicts):
        alert = raised.get(each.incident_id)
        if alert and alert.target_user_id in campaigns:
            campaigns[alert.target_user_id].bullying = each.bullying
    own = [each for each in peaks.incidents.values() if community in (None, each.community)]
    days = _span(np.asarray(times)) / DAY
    own += campaigns.values()
    rows = [
        _row(at, [each for each in own if fixed.get(each.community, at) in each.alerts_at], days)
        for at in sorted({*THRESHOLDS, current})
    ]
    within = (row.threshold for row in rows if budget is not None and row.alerts_a_day <= budget)
    shared = policy.communities.get(ANY_OTHER)
    table = community or (ANY_OTHER if shared and shared.threshold else None)
    return Advice(table, len(times), round(days, 3), current, budget, next(within, None), rows)


def _own_thresholds(policy: Policy) -> dict[str | None, float]:
    """A change of the general threshold leaves these communities as they are."""
    tables = policy.communities.items()
    return {name: own.threshold for name, own in tables if own.threshold and name != ANY_OTHER}


def _span(times: np.ndarray) -> float:
    """From the first comment to the last, less the few that are dated far from all the rest."""
    low, high = np.quantile(times, (0.02, 0.98), method="nearest")
    margin = max(high - low, SHORTEST)
    return max(float(np.ptp(times[(times >= low - margin) & (times <= high + margin)])), SHORTEST)


def _row(threshold: float, alerts: list[Peak], days: float) -> Row:
    known = [peak.bullying for peak in alerts if peak.bullying is not None]
    share = interval(sum(known), len(known)) if known else ()
    return Row(threshold, len(alerts), round(len(alerts) / days, 2), len(known), *share)
