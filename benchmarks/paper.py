"""The paper's table and its study of parameters: python -m benchmarks.paper FOLDER [PART...]

Parts: ucd, paper, baselines, sweep. Each seed splits the groups 80/20. A finished part of a split
is kept under .cache/, so a run can be stopped and taken up again, or shared among processes.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import torch

from benchmarks.baselines import BASELINES, Sessions
from benchmarks.common import CACHE, SETS, batches, header, load_set, read_once, row, spread
from benchmarks.detection import TEACHER, detoxify, pooled_peer
from streams.detect.alerting.policy import Policy
from streams.detect.pipeline import Pipeline
from streams.offline.evaluate import measure, outcomes
from streams.offline.scan import Scan
from streams.refit.reservoir import sample_of
from streams.refit.sample import corpus_of
from ucd_core.bundle import load_model
from ucd_core.config import Config
from ucd_core.model import Model
from ucd_core.training.fit import finish, random_words, teach_words

ABLATIONS = {"": {}, " without text": {"use_text": False}, " without time": {"use_time": False}}
"""The sets have no follows, so neither "without graph" nor λ₂ could change a fit."""
SWEEP = {
    "λ₁": ("lambda_energy", (1e-6, 1e-2, 1)),
    "λ₃": ("lambda_penalty", (1e-11, 1e-5)),
    "K": ("components", (2, 8)),
}
TAUS = 0.5, 0.65, 0.8

Results = Iterator[tuple[str, dict[str, float], dict[str, int | None]]]
"""A method; each session's score; and for those flagged, the comments until then if it streams."""


class Split:
    def __init__(self, folder: Path, seed: int) -> None:
        events, self.labels, groups = load_set(folder)
        every = sorted(set(groups.values()))
        held_out = set(random.Random(seed).sample(every, len(every) // 5))
        self.train, self.test = (
            [e for e in events if (groups.get(e.session_id) in held_out) == side]
            for side in (False, True)
        )
        self.name, self.seed = folder.name, seed
        self.measured = [n for n in self.labels if groups[n] in held_out]

    @cached_property
    def corpus(self):
        return corpus_of(*sample_of(load_model(reading="off"), Policy(), batches(self.train)))

    def fit_as_the_paper(self, **changed) -> tuple[Model, dict[str, float]]:
        config = Config(method="paper", **changed)
        words = random_words(self.corpus, config, torch.device("cpu"), self.seed)
        model = finish(words, self.corpus, self.seed)
        return model, outcomes(model, Policy(), batches(self.test))[0]

    def figures(self, final: dict, flagged: dict) -> dict:
        names = self.measured
        known, scores = [self.labels[n] for n in names], [round(final[n], 12) for n in names]
        found = msgspec.structs.asdict(measure(known, scores, [n in flagged for n in names]))
        return found | {"until": [flagged[n] for n in names if self.labels[n] and flagged.get(n)]}


def above(final: dict, cut: float) -> dict:
    """The paper decides once, on the whole session."""
    return {name: None for name, score in final.items() if score > cut}


def ucd(split: Split) -> Results:
    """The ablations differ only from the second stage on."""
    corpus = split.corpus.in_own_words()
    taught = teach_words(corpus, Config(), TEACHER, split.seed)
    for name, off in ABLATIONS.items():
        words = taught._replace(network=deepcopy(taught.network))
        words.network.config = Config(**off)
        model = finish(words, corpus, split.seed)
        yield f"ucd{name}", *outcomes(model, Policy(), batches(split.test))
        if not off:
            yield from by_parts(model, split.test)


def by_parts(model: Model, events: list) -> Results:
    """The default method's score taken apart: the head's logit alone, and the energy's alone."""
    heard = []
    list(Scan(model, Policy(), heard.extend).run(batches(events)))
    finals = [each for each in heard if each.final and each.window]
    found, pattern = model.sessions(Pipeline(model).scorer.inputs(finals))
    with torch.inference_mode():
        logits = {
            "head alone": found.points[:, -1],
            "energy difference alone": model.frozen.calibrated(found.points, pattern),
        }
    for name, values in logits.items():
        best = defaultdict(lambda: -np.inf)
        for snapshot, value in zip(finals, values.tolist(), strict=True):
            best[snapshot.session.session_id] = max(best[snapshot.session.session_id], value)
        yield f"ucd, {name}", best, above(best, 0)


def paper(split: Split) -> Results:
    for name, off in ABLATIONS.items():
        model, final = split.fit_as_the_paper(**off)
        yield f"paper{name}", final, above(final, 0.5)
        if not off:
            fitted = list(outcomes(model, Policy(), batches(split.train))[0].values())
            for tau in TAUS:
                yield f"τ = {tau}", final, above(final, np.quantile(fitted, tau))


def sweep(split: Split) -> Results:
    for symbol, (field, values) in SWEEP.items():
        for value in values:
            final = split.fit_as_the_paper(**{field: value})[1]
            yield f"{symbol} = {value:g}", final, above(final, 0.5)


def baselines(split: Split) -> Results:
    import profanity_check

    sessions = Sessions(split.train, split.test, split.labels)
    for name, baseline in BASELINES.items():
        scores, flags = (
            dict(zip(sessions.test, each.tolist(), strict=True))
            for each in baseline(sessions, split.seed)
        )
        yield name, scores, above(flags, 0)
    if split.name != "chinese":
        yield "Detoxify", *detoxify(split.test)
    ratings = profanity_check.predict_prob([event.text for event in split.test])
    yield "alt-profanity-check", *pooled_peer(split.test, ratings)


PARTS = {part.__name__: part for part in (ucd, paper, baselines, sweep)}


def trial(folder: Path, seed: int, part: str) -> dict[str, dict]:
    """Each method's figures."""
    kept = CACHE / "paper" / f"{folder.name}-{seed}-{part}.json"
    if not kept.exists():
        split = Split(folder, seed)
        found = {name: split.figures(*result) for name, *result in PARTS[part](split)}
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(found))
    return json.loads(kept.read_text())


def print_table(name: str, methods: dict[str, list[dict]]) -> None:
    columns = {"precision": 2, "recall": 2, "f1": 2, "auroc": 3, "balanced_accuracy": 2}
    header(name, "precision", "recall", "F1", "AUROC", "balanced accuracy", "until the alert")
    for method, trials in methods.items():
        if "=" not in method:
            until = [count for each in trials for count in each["until"]]
            cells = (spread([t[column] for t in trials], n) for column, n in columns.items())
            row(method, *cells, f"{np.median(until):g}" if until else "")


def print_study(sets: dict[str, dict[str, list[dict]]]) -> None:
    header("AUROC; F1", *sets)
    for method in sorted(next(iter(sets.values())), key=lambda name: name != "paper"):
        if "=" in method or method == "paper":
            cells = (
                "; ".join(f"{np.mean([t[c] for t in each[method]]):.2f}" for c in ("auroc", "f1"))
                for each in sets.values()
            )
            row(method, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--sets", nargs="*", default=SETS)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    read_once()
    sets = {name: defaultdict(list) for name in options.sets}
    for name, methods in sets.items():
        for part in options.parts:
            for seed in range(options.seeds):
                for method, figures in trial(options.data / name, seed, part).items():
                    methods[method].append(figures)
        print_table(name, methods)
    print_study(sets)


if __name__ == "__main__":
    main()
