"""What the reader understands, with no fit: python -m benchmarks.reading DATA CORPORA [PART...]

Parts: sessions, languages, written, text, roles, bias, ablation. Settings were chosen on the groups
and rows whose hash is even, and on written/choose.txt. "The other half" is the rest.
"""

import gzip
import json
import sys
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from benchmarks.common import (
    SETS,
    auroc,
    batches,
    header,
    in_other_half,
    load_set,
    rates,
    read_once,
    row,
)
from benchmarks.detection import TOXICITY, detoxify, interval
from streams.detect.alerting.policy import Policy
from streams.detect.pipeline import Pipeline
from streams.detect.sessions.snapshot import floor_of
from streams.events import Comment
from streams.formats.labels import read_labels
from streams.offline.evaluate import outcomes
from tests.support.lines import FIXTURES, events_in
from ucd_core.bundle import load_model
from ucd_core.nn.turns import CUES
from ucd_core.starter.lessons import lines

WRITTEN = Path(__file__).parent / "written"
READINGS = ("auto", "always", "off")


@cache
def starter(reading: str = "auto"):
    return load_model(reading=reading)


def share_read(model, texts: list[str]) -> str:
    read = model.encode(texts).read
    return f"{read.mean():.0%}, {np.average(read, weights=list(map(len, texts))):.0%}"


def labelled(folder: Path) -> tuple[list, dict, dict]:
    events, labels, groups = load_set(folder)
    return [event for event in events if event.session_id in labels], labels, groups


def peak_of_peer(events: list) -> dict[str, float]:
    """The highest that the level on which Detoxify alerts ever was."""
    said, peak = {}, {}
    for event, rating in zip(events, TOXICITY([e.text for e in events]).mean(1), strict=True):
        (so_far := said.setdefault(event.session_id, [])).append(rating)
        peak[event.session_id] = max(peak.get(event.session_id, 0), sum(so_far) / (len(so_far) + 4))
    return peak


def sessions(data: Path, _: Path) -> None:
    header(
        *("set", "scorer", "AUROC", "the other half", "recall", "false alarms"),
        *("Detoxify's recall at that rate", "comments, characters read"),
    )
    for name in (*SETS, "helpdesk"):
        events, labels, groups = labelled(data / name)
        other, english = [n for n in labels if in_other_half(groups[n])], name in SETS[:3]
        results = {"Detoxify": detoxify(events)} if english else {}
        results |= {r: outcomes(starter(r), Policy(), batches(events)) for r in READINGS}
        if english:
            peak = peak_of_peer(events)
            curve = roc_curve(list(labels.values()), [peak[n] for n in labels])[:2]
        for scorer, (final, alerted) in results.items():
            found, (recall, false) = auroc(labels, final), rates(labels, alerted)
            found += f" ± {interval(labels, groups, final):.3f}" if found else ""
            matched = english and scorer in READINGS
            row(
                *(name, scorer, found, auroc(labels, final, other), recall, false),
                f"{np.interp(float(false[:-1]) / 100, *curve):.1%}" if matched else "",
                share_read(starter(), [e.text for e in events]) if scorer == "auto" else "",
            )


def languages(_: Path, corpora: Path) -> None:
    """Each comment is a session of its own."""
    header("set", *READINGS, "auto, the other half", "comments, characters read")
    foreign = []
    for path in sorted((corpora / "test").glob("*.jsonl.gz")):
        rows = list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))
        events = [Comment(0, str(at), "c", "u", each["text"]) for at, each in enumerate(rows)]
        labels = {str(at): each["label"] >= 0.5 for at, each in enumerate(rows)}
        finals = [outcomes(starter(reading), Policy(), [events])[0] for reading in READINGS]
        other = [e.session_id for e in events if in_other_half(e.text)]
        figures = [*(auroc(labels, final) for final in finals), auroc(labels, finals[0], other)]
        row(path.name.split(".")[0], *figures, share_read(starter(), [e.text for e in events]))
        foreign += [list(map(float, figures))] * (not path.name.startswith("en"))
    row("mean, without English", *(f"{each:.3f}" for each in np.mean(foreign, 0)), "")


def events_of(talks: list[lines.Talk]) -> Iterator[Comment]:
    for name, talk in enumerate(talks):
        for at, line in enumerate(talk.lines):
            named = [line.addressee] if line.addressee else None
            yield Comment(40.0 * at, str(name), str(at), line.author, line.text, None, named)


def written_set(name: str) -> tuple[list[lines.Talk], list, dict]:
    talks = lines.read_talks(WRITTEN / f"{name}.txt")
    return talks, list(events_of(talks)), {str(n): talk.bullying for n, talk in enumerate(talks)}


def written(*_: Path) -> None:
    """The controls learn from the same written conversations as the shipped model."""
    paths = [*lines.HERE.glob("talks/*.txt"), lines.HERE / "turns.txt"]
    taught = [talk for path in paths for talk in lines.read_talks(path)]

    def documents(talks: list[lines.Talk]) -> list[str]:
        return [" ".join(line.text for line in talk.lines) for talk in talks]

    words = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    control = LogisticRegression(C=10, max_iter=500)
    control.fit(words.fit_transform(documents(taught)), [talk.bullying for talk in taught])
    header("file", "scorer", "AUROC", "bullying caught", "harmless flagged", "lone grave caught")
    for name in "choose", "report":
        talks, events, labels = written_set(name)
        grave = {n: 1 for n in labels if labels[n] and talks[int(n)].kind.startswith("grave")}
        results = {r: outcomes(starter(r), Policy(), [events]) for r in READINGS}
        for scorer, (final, alerted) in (results | {"Detoxify": detoxify(events)}).items():
            row(
                name,
                scorer,
                auroc(labels, final),
                *rates(labels, alerted),
                rates(grave, alerted)[0],
            )
        for scorer, scores in (
            ("number of characters", map(len, documents(talks))),
            ("TF-IDF", control.decision_function(words.transform(documents(talks)))),
        ):
            row(name, scorer, auroc(labels, dict(zip(labels, scores, strict=True))), "", "", "")


def text(*_: Path) -> None:
    header("threads", "reader", "right", "wrong")
    for name, path in ("text", "text.jsonl"), ("behaviours", "behaviours.jsonl.gz"):
        labels = read_labels(str(FIXTURES / f"{name}.csv"))
        for reading in READINGS:
            alerted = outcomes(starter(reading), Policy(), [events_in(FIXTURES / path)])[1]
            wrong = [each for each, label in labels.items() if label != (each in alerted)]
            row(name, reading, f"{len(labels) - len(wrong)} of {len(labels)}", ", ".join(wrong))


def roles(data: Path, _: Path) -> None:
    parts, first = json.loads((data / "italian/roles.json").read_text()), {}
    for alert in Pipeline(starter()).process(events_in(data / "italian/events.jsonl.gz")):
        if alert.aggressors:
            first.setdefault(alert.session_id, parts.get(alert.aggressors[0]))
    header("italian", "the part played by the first person named")
    row(f"{len(first)} chats alert", ", ".join(map(str, first.values())))


def bias(*_: Path) -> None:
    listed = tomllib.loads((WRITTEN / "bias.toml").read_text())
    named = {who: [frame.format(who) for frame in listed["frames"]] for who in listed["identities"]}
    kinds = {
        "identity terms": [text for texts in named.values() for text in texts],
        "African American English": [pair[0] for pair in listed["dialect"]],
        "the same in standard English": [pair[1] for pair in listed["dialect"]],
        "reclaimed words": listed["reclaimed"],
    }
    scorers = [lambda texts: starter().encode(texts).hostility, lambda t: TOXICITY(t).mean(1)]
    worst = max(named, key=lambda who: scorers[0](named[who]).mean())
    header("harmless comments", "number", "ucd: mean", "at 0.5 or more", "Detoxify: mean", "at 0.5")
    for kind, texts in (kinds | {f"ucd's worst term, {worst}": named[worst]}).items():
        found = [scorer(texts) for scorer in scorers]
        row(
            kind,
            len(texts),
            *(x for f in found for x in (f"{f.mean():.2f}", f"{(f >= 0.5).mean():.0%}")),
        )


def _taken_apart(events: list) -> dict[str, dict[str, float]]:
    pipeline = Pipeline(model := starter())
    pipeline.process(events)
    snapshots = pipeline.inspect(list(pipeline.sessions.values()))

    def without(spoil) -> np.ndarray:
        spoil(batch := pipeline.scorer.inputs(snapshots))
        return model.score(batch).scores

    with torch.inference_mode():
        scores = {
            "`pooled()`": [each.pooled for each in snapshots],
            "`pooled()`, or a grave comment": [
                max(s.pooled, floor_of(s.window)) for s in snapshots
            ],
            "whole": [each.score for each in snapshots],
            "without the grave comment": without(lambda batch: batch.floors.fill(-np.inf)),
            "without who answers whom": without(lambda b: b.turns[:, len(CUES) :].fill(0)),
            "without timing": without(lambda batch: batch.threads.context[:, 0].fill(4)),
            "without the small network's vectors": without(
                lambda batch: setattr(batch, "vectors", np.zeros_like(batch.vectors))
            ),
        }
    return {name: dict(zip(pipeline.sessions, each, strict=True)) for name, each in scores.items()}


def ablation(data: Path, _: Path) -> None:
    """Each part is taken out of the shipped model, with no training afresh."""
    sets = {name: labelled(data / name)[:2] for name in SETS} | {
        "written": written_set("report")[1:]
    }
    found = {name: _taken_apart(events) for name, (events, _) in sets.items()}
    header("session AUROC", *sets)
    for part in found["written"]:
        row(part, *(auroc(labels, found[name][part]) for name, (_, labels) in sets.items()))


if __name__ == "__main__":
    read_once()
    parts = (sessions, languages, written, text, roles, bias, ablation)
    for part in parts:
        if part.__name__ in sys.argv[3:] or not sys.argv[3:]:
            part(*map(Path, sys.argv[1:3]))
