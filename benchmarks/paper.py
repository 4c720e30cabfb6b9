"""The paper's table, on an 80/20 split by group: python -m benchmarks.paper FOLDER [--sweep]"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.baselines import BASELINES
from benchmarks.common import SETS, batches, header, load_set, read_once, row, spread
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

COLUMNS = ("precision", "recall", "f1", "auroc", "balanced_accuracy")
SWEEP = {
    "lambda_energy": (1e-6, 1e-4, 1e-2, 1),
    "lambda_graph": (1e-4, 1e-2, 1),
    "lambda_penalty": (1e-11, 1e-9, 1e-5),
    "components": (2, 5, 8),
    "tau": (0.5, 0.65, 0.8),
}

Result = tuple[dict[str, float], dict[str, int | None]]
"""Each session's score; and for those flagged, the comments until the alert if it streams."""


def by_parts(model: Model, events: list) -> Iterator[tuple[str, Result]]:
    """The default method's score taken apart: the head's logit alone, and the energy's alone."""
    finals = []
    list(
        Scan(
            model, Policy(), lambda heard: finals.extend(s for s in heard if s.final and s.window)
        ).run(batches(events))
    )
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
        yield f"ucd, {name}", (best, {n: None for n, value in best.items() if value > 0})


def networks(
    train: list, test: list, configs: dict[str, Config], seed: int
) -> Iterator[tuple[str, Result]]:
    starter, taught = load_model(reading="off"), None
    corpus = corpus_of(*sample_of(starter, Policy(), batches(train)))
    for name, config in configs.items():
        if config.taught:  # the ablations differ only from the second stage on
            taught = taught or teach_words(corpus.in_own_words(), Config(), TEACHER, seed)
            words = taught._replace(network=deepcopy(taught.network))
            words.network.config = config
        else:
            words = random_words(corpus, config, torch.device("cpu"), seed)
        model = finish(words, corpus.in_own_words() if config.taught else corpus, seed)
        final, until = outcomes(model, Policy(), batches(test))
        # The paper decides once, on the whole session.
        yield name, (final, until if config.taught else {n: None for n in final if final[n] > 0.5})
        if name == "ucd":
            yield from by_parts(model, test)


def others(
    train: list, test: list, labels: dict, seed: int, english: bool
) -> Iterator[tuple[str, Result]]:
    import profanity_check

    documents = [defaultdict(str), defaultdict(str)]
    for events, texts in zip((train, test), documents, strict=True):
        for event in events:
            if event.session_id in labels:
                texts[event.session_id] += f" {event.text}"
    words = TfidfVectorizer(
        token_pattern=r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", min_df=2, sublinear_tf=True
    )
    matrices = words.fit_transform(documents[0].values()), words.transform(documents[1].values())
    for name, baseline in BASELINES.items():
        scores, flags = baseline(*matrices, [labels[n] for n in documents[0]], seed)
        yield (
            name,
            (
                dict(zip(documents[1], scores, strict=True)),
                {n: None for n, flag in zip(documents[1], flags, strict=True) if flag},
            ),
        )
    if english:
        yield "Detoxify", detoxify(test)
    yield (
        "alt-profanity-check",
        pooled_peer(test, profanity_check.predict_prob([e.text for e in test])),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="*", default=SETS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--sweep", action="store_true", help="vary the paper's λs, K and τ, as in its section 4.5"
    )
    options = parser.parse_args()
    read_once()
    configs = {
        f"{key} = {value}": Config(method="paper", **{key: value})
        for key, values in SWEEP.items()
        for value in values
    }
    if not options.sweep:
        ablations = {"": {}} | {
            f" without {branch}": {f"use_{branch}": False} for branch in ("text", "time", "graph")
        }
        configs = {
            method + name: Config(method=method, **off)
            for method in ("ucd", "paper")
            for name, off in ablations.items()
        }
    for name in options.sets:
        events, labels, groups = load_set(options.data / name)
        figures = defaultdict(lambda: defaultdict(list))
        for seed in range(options.seeds):
            every = sorted(set(groups.values()))
            held_out = set(random.Random(seed).sample(every, len(every) // 5))
            train, test = (
                [e for e in events if (groups.get(e.session_id) in held_out) == side]
                for side in (False, True)
            )
            names = [n for n in labels if groups[n] in held_out]
            results = [
                *networks(train, test, configs, seed),
                *([] if options.sweep else others(train, test, labels, seed, name != "chinese")),
            ]
            for method, (final, flagged) in results:
                found = measure(
                    [labels[n] for n in names],
                    [round(final[n], 12) for n in names],
                    [n in flagged for n in names],
                )
                for column in COLUMNS:
                    figures[method][column].append(getattr(found, column))
                figures[method]["until"] += [
                    flagged[n] for n in names if labels[n] and flagged.get(n)
                ]
        header(
            name,
            "precision",
            "recall",
            "F1",
            "AUROC",
            "balanced accuracy",
            "comments until the alert",
        )
        for method, values in figures.items():
            until = f"{np.median(values['until']):g}" if values["until"] else ""
            row(
                method,
                *(spread(values[column], 3 if column == "auroc" else 2) for column in COLUMNS),
                until,
            )


if __name__ == "__main__":
    main()
