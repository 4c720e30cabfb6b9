"""Measure a model against labelled sessions."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median

import msgspec
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, roc_auc_score

from streams.detect.alerting.policy import Policy
from streams.events import Event
from streams.offline.scan import Scan, Scores
from streams.verdicts import Verdict, standing
from ucd_core.errors import UcdError
from ucd_core.model import Model


class Metrics(msgspec.Struct):
    """What `ucd evaluate` prints. A rate with nothing to divide by is 0."""

    sessions: int
    positive: int
    auroc: float | None
    precision: float
    recall: float
    f1: float
    false_alarm_rate: float
    balanced_accuracy: float
    comments_until_alert: float | None = None  # the median, over the bullying that was found
    labels_without_events: int = 0


def measure(labels: Sequence[bool], scores: Sequence[float], flagged: Sequence[bool]) -> Metrics:
    precision, recall, f1, _ = precision_recall_fscore_support(
        labels, flagged, average="binary", zero_division=0
    )
    false_alarms = confusion_matrix(labels, flagged, labels=[False, True], normalize="true")[0, 1]
    positive = int(sum(labels))
    return Metrics(
        sessions=len(labels),
        positive=positive,
        auroc=float(roc_auc_score(labels, scores)) if 0 < positive < len(labels) else None,
        precision=float(precision),
        recall=float(recall),
        f1=float(f1),
        false_alarm_rate=float(false_alarms),
        balanced_accuracy=float(recall + 1 - false_alarms) / 2,
    )


def outcomes(
    model: Model,
    policy: Policy,
    batches: Iterable[Sequence[Event]],
    verdicts: Sequence[Verdict] = (),
) -> tuple[dict[str, float], dict[str, int]]:
    """Every session's final score, and for those that alerted, their comments until then."""
    scores, until = Scores(), dict[str, int]()
    for alerts in Scan(model, policy, scores).run(batches, verdicts):
        for alert in alerts:
            if alert.kind == "thread":
                until.setdefault(alert.session_id, alert.comment_count)
    return scores.final, until


def labels_from(verdicts: Iterable[Verdict]) -> dict[str, bool]:
    """A session is bullying if any incident in it is."""
    harmless_first = sorted(standing(verdicts), key=lambda each: each.bullying)
    return {each.session_id: each.bullying for each in harmless_first}


def evaluate(
    model: Model,
    policy: Policy,
    batches: Iterable[Sequence[Event]],
    labels: Mapping[str, bool],
    verdicts: Sequence[Verdict] = (),
) -> Metrics:
    """A session counts as flagged if an incident in it ever raised an alert."""
    final, until = outcomes(model, policy, batches, verdicts)
    names = [name for name in labels if name in final]
    if not names:
        raise UcdError("no session in the events has a label: check that the session ids match")
    metrics = measure(
        [labels[n] for n in names], [final[n] for n in names], [n in until for n in names]
    )
    delays = [until[name] for name in names if labels[name] and name in until]
    metrics.comments_until_alert = median(delays) if delays else None
    metrics.labels_without_events = len(labels) - len(names)
    return metrics
