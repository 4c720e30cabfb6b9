"""What verdicts teach: python -m benchmarks.verdicts DATA [PART...]

Parts: splits (the starter, over many splits of the groups), fits (whole fits, on one split).
"""

import random
import sys
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import SETS, batches, header, in_other_half, load_set, read_once, row
from streams.detect.alerting.policy import Policy
from streams.detect.graph.follows import Graph
from streams.offline.peaks import Peaks
from streams.offline.scan import Scan
from streams.refit.verdicts import JudgedEvents, corrected
from streams.verdicts import Verdict
from ucd_core.bundle import load_model

VERDICTS, SPLITS = 200, range(400, 424)
RECALLS = (0.5, 0.6, 0.7)


def peaks_of(model, events: list) -> dict[str, float]:
    """A session alerts at any threshold up to this."""
    peaks, found = Peaks(judged={event.session_id for event in events}), {}
    for _ in Scan(model, Policy(), peaks).run(batches(events)):
        pass
    for peak in peaks.incidents.values():
        found[peak.session_id] = max(found.get(peak.session_id, 0), peak.score)
    return found


def examples_of(model, events: list, labels: dict, peaks: dict, wrong: float, seed: int):
    """A team lowers its threshold until it has reviewed enough alerts, and errs now and then."""
    reviewed = sorted(labels.keys() & peaks.keys(), key=lambda n: (-peaks[n], n))[:VERDICTS]
    mistaken = set(random.Random(seed).sample(reviewed, round(wrong * len(reviewed))))
    judged = JudgedEvents(
        [
            Verdict(name, name, "bullying" if labels[name] ^ (name in mistaken) else "harmless", 0)
            for name in reviewed
        ]
    )
    list(judged.kept_from(batches(events)))
    return judged.examples(model, Policy(), Graph())


def figures(labels: dict, peaks: dict, recall: float | None = None) -> list[float]:
    """Recall and false alarms at the default threshold; false alarms at that `recall`; and their
    mean at `RECALLS`."""
    bad, good = (
        np.array([peaks.get(name, 0) for name in labels if labels[name] == side]) for side in (1, 0)
    )
    own = (bad >= 0.5).mean()
    cuts = np.quantile(bad, 1 - np.array([recall or own, *RECALLS]), method="higher")
    alarms = [(good >= cut).mean() for cut in cuts]
    return [own, (good >= 0.5).mean(), alarms[0], np.mean(alarms[1:])]


def compare(model, teacher, events: list, labels: dict, taught: set, peaks: dict, seed: int):
    """Rows for no verdicts, right ones and a tenth wrong. `teacher` gives the examples."""
    others = {name: label for name, label in labels.items() if name not in taught}
    unseen = [event for event in events if event.session_id in others]
    rows = [figures(others, peaks)]
    for wrong in 0, 0.1:
        known = {name: labels[name] for name in taught}
        better, _ = corrected(model, examples_of(teacher, events, known, peaks, wrong, seed))
        rows.append(figures(others, peaks_of(better, unseen), rows[0][0]))
    return rows


def show(name: str, rows) -> None:
    for kind, cells in zip(("none", VERDICTS, "a tenth wrong"), rows, strict=True):
        cuts = [f" ({cells[at] / rows[0][at] - 1:+.0%})" * (kind != "none") for at in (2, 3)]
        row(name, kind, *map("{:.1%}{}".format, cells, ["", "", *cuts]))


def titles() -> None:
    header("set", "verdicts", "recall", "false alarms", "at equal recall", "at 50 to 70% recall")


def splits(data: Path) -> None:
    titles()
    for name in SETS:
        events, labels, groups = load_set(data / name)
        events, model, found = [e for e in events if e.session_id in labels], load_model(), []
        peaks, every = peaks_of(model, events), sorted(set(groups.values()))
        for seed in SPLITS:
            half = set(random.Random(seed).sample(every, len(every) // 2))
            taught = {each for each in labels if groups[each] in half}
            found.append(compare(model, model, events, labels, taught, peaks, seed))
        show(name, np.mean(found, 0))


def fits(data: Path) -> None:
    """As in a cluster, whose examples come from the model before the refit."""
    from benchmarks.detection import fitted

    titles()
    for name in SETS[:3]:
        events, labels, groups = load_set(data / name)
        events = [event for event in events if event.session_id in labels]
        taught = {each for each in labels if not in_other_half(groups[each])}
        model = fitted([event for event in events if event.session_id in taught])
        show(name, compare(model, load_model(), events, labels, taught, peaks_of(model, events), 0))


if __name__ == "__main__":
    read_once()
    torch.set_num_threads(1)
    parts = {part.__name__: part for part in (splits, fits)}
    for chosen in sys.argv[2:] or parts:
        parts[chosen](Path(sys.argv[1]))
