"""Detection beside Detoxify: python -m benchmarks.detection FOLDER [PART...]

Parts: fits, graph, drift, slang, raid. Detoxify's ratings are cached under .cache/.
"""

import itertools
import random
import re
import string
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from benchmarks.common import (
    CACHE,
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
from streams.detect.alerting.policy import Policy
from streams.detect.graph.follows import Graph
from streams.events import Comment
from streams.formats.labels import read_labels
from streams.offline.drift import DriftScan
from streams.offline.evaluate import evaluate, outcomes
from streams.offline.scan import Scan
from streams.refit.canaries import check_canaries
from streams.refit.fitting import fit_model
from streams.refit.reservoir import sample_of
from streams.refit.sample import MOST_EDGES
from tests.support.lines import FIXTURES, events_in
from ucd_core.bundle import Bundle, load_model
from ucd_core.config import Config
from ucd_core.model import Model
from ucd_core.nn.gae import UserEncoder
from ucd_core.starter.toxicity import Toxicity
from ucd_core.training.graph import GraphTask
from ucd_core.training.teacher import Teacher

TEACHER, TOXICITY = Teacher(), Toxicity(CACHE, torch.device("cpu"))


def fitted(events: list) -> Model:
    model = fit_model(
        *sample_of(load_model(reading="off"), Policy(), batches(events)), Config(), TEACHER
    )
    return Bundle.of(model).open(torch.device("cpu"))


def pooled_peer(events: list, ratings: np.ndarray) -> tuple[dict[str, float], dict[str, int]]:
    """The mean over each session; it alerts once the running sum / (n + 4) passes 0.13."""
    said, until = defaultdict(list), {}
    for event, rating in zip(events, ratings.tolist(), strict=True):
        (so_far := said[event.session_id]).append(rating)
        if sum(so_far) / (len(so_far) + 4) > 0.13:
            until.setdefault(event.session_id, len(so_far))
    return {name: float(np.mean(each)) for name, each in said.items()}, until


def detoxify(events: list) -> tuple[dict[str, float], dict[str, int]]:
    return pooled_peer(events, TOXICITY([e.text for e in events]).mean(1))


def interval(labels: dict, groups: dict, final: dict) -> float:
    """Half the width of AUROC's 95% interval, from a bootstrap over groups."""
    members, rng, draws = defaultdict(list), random.Random(0), []
    for name in labels:
        members[groups[name]].append(name)
    for _ in range(300):
        names = [n for group in rng.choices(list(members), k=len(members)) for n in members[group]]
        draws.append(roc_auc_score([labels[n] for n in names], [final[n] for n in names]))
    return float(np.ptp(np.percentile(draws, [2.5, 97.5])) / 2)


def behaviours(model: Model) -> int:
    flagged = outcomes(model, Policy(), [events_in(FIXTURES / "behaviours.jsonl.gz")])[1]
    return sum(
        label == (name in flagged)
        for name, label in read_labels(str(FIXTURES / "behaviours.csv")).items()
    )


def fits(data: Path) -> None:
    """Fitted on the groups whose hash is even, and measured on all and on the others."""
    header(
        *("set", "model", "AUROC", "the other half", "recall", "false alarms", "the other half"),
        *("comments read there", "behaviours", "canaries"),
    )
    for name in (*SETS, "helpdesk"):
        events, labels, groups = load_set(data / name)
        other = {n: label for n, label in labels.items() if in_other_half(groups[n])}
        unseen = [event.text for event in events if event.session_id in other]
        fit = fitted([event for event in events if event.session_id not in other])
        for kind, model in ("starter", load_model()), ("after a fit", fit):
            final, alerted = outcomes(
                model, Policy(), batches([e for e in events if e.session_id in labels])
            )
            row(
                *(name, kind, auroc(labels, final), auroc(other, final)),
                *(*rates(labels, alerted), rates(other, alerted)[1]),
                f"{model.encode(unseen).read.mean():.0%}",
                *(behaviours(model), check_canaries(model).state == "promoted"),
            )


def graph(data: Path) -> None:
    follows, seen, rng = (
        events_in(data / "twitch-follows/events.jsonl.gz"),
        Graph(),
        random.Random(0),
    )
    cut = len(follows) * 9 // 10 // 2 * 2
    users = sorted({event.user_id for event in follows})
    newcomers, without = set(rng.sample(users, len(users) // 10)), Graph()
    for event in follows[:cut]:
        seen.apply(event)
        if not {event.user_id, event.target_id} & newcomers:
            without.apply(event)
    place = {user: at for at, user in enumerate(users)}
    later = [(place[e.user_id], place[e.target_id]) for e in follows[cut:]]
    nodes = [seen._add(user) for user in users]  # even those with no follow yet
    around = seen.around(nodes)
    degree = seen.part(nodes, 10**9)[0].nodes.counts[: len(users), 0]
    header("pairs ranked, AUROC", "product of degrees", "counts alone (`paper`)", "`ucd`")
    for name, trained_on, among in (
        ("later follows", seen, range(len(users))),
        (
            "later follows of users unseen in the fit",
            without,
            [place[u] for u in sorted(newcomers)],
        ),
    ):
        chosen = set(among)
        true = [pair for pair in later if pair[0] in chosen]
        a, b = np.array(true + [(rng.choice(among), rng.randrange(len(users))) for _ in true]).T
        scores = [degree[a] * degree[b]]
        for method in "paper", "ucd":
            torch.manual_seed(0)
            encoder = UserEncoder(Config(method=method))
            GraphTask(
                encoder,
                trained_on.part([trained_on.node(u) for u in trained_on.users()], MOST_EDGES)[0],
            ).warm_up()
            z = encoder(around).detach().numpy()
            scores.append((z[a] * z[b]).sum(1))
        row(name, *(f"{roc_auc_score(np.arange(len(a)) < len(true), each):.3f}" for each in scores))


def _replayed(sessions: list[list], start: float) -> list:
    """One session after another, a minute apart, each at its own pace up to a minute a comment."""
    events = []
    for number, session in enumerate(sessions):
        gaps = [0, *(min(b.ts - a.ts, 60) for a, b in itertools.pairwise(session))]
        times = start + 60 * number + np.cumsum(gaps)
        events += [
            msgspec.structs.replace(e, ts=ts) for e, ts in zip(session, times.tolist(), strict=True)
        ]
    return sorted(events, key=lambda event: event.ts)


def _sessions(events: list) -> list[list]:
    found = defaultdict(list)
    for event in events:
        found[event.session_id].append(event)
    return list(found.values())


def _endless(sessions: list[list], chats: int, start: float) -> list:
    """The sessions dealt out to a few chats, each with a comment every 20 seconds."""
    events = []
    for chat in range(chats):
        said = [event for session in sessions[chat::chats] for event in session]
        events += [
            Comment(start + 20 * at, f"chat{chat}", f"{start}-{at}", event.user_id, event.text)
            for at, event in enumerate(said)
        ]
    return sorted(events, key=lambda event: event.ts)


def _in_endless_chats(model: Model, rest: list[list], others: list[list[list]]) -> list[str]:
    """False alarms over 1, 5 and 25 chats, and the comments until 5 chats' change is noticed."""

    def alarms(events: list) -> list[float]:
        return [each.ts for each in DriftScan(Scan(model, Policy()), 6 * 3600).run([events])]

    shuffled = [random.Random(seed).sample(rest, len(rest)) for seed in range(5)]
    false = [sum(len(alarms(_endless(s, chats, 1.7e9))) for s in shuffled) for chats in (1, 5, 25)]
    before, delays = _endless(shuffled[0], 5, 1.7e9), []
    for sessions in others:
        after = _endless(sessions[:600], 5, before[-1].ts + 20)
        first = next((ts for ts in alarms(before + after) if ts > before[-1].ts), None)
        delays.append(f"{sum(e.ts <= first for e in after):,}" if first else "never")
    return [*map(str, false), "; ".join(delays)]


def drift(data: Path) -> None:
    endless = []
    sets = {name: _sessions(load_set(data / name)[0]) for name in SETS}
    header(
        "fitted on half of",
        "alarms on the other half, in 5 shuffles",
        *(f"sessions until {name} is noticed" for name in SETS),
    )
    for name, sessions in sets.items():
        model, rest = (
            fitted([e for s in sessions[: len(sessions) // 2] for e in s]),
            sessions[len(sessions) // 2 :],
        )

        def alarms(
            stream: list[list], seed: int = 0, model: Model = model, rest: list = rest
        ) -> list[int]:
            events = _replayed(random.Random(seed).sample(rest, len(rest)) + stream, 1.7e9)
            found = DriftScan(Scan(model, Policy()), 6 * 3600).run([events])
            return [round((each.ts - 1.7e9) / 60) - len(rest) for each in found]

        noticed = [alarms(sets[other][:600])[:1] if other != name else [""] for other in SETS]
        row(
            name,
            sum(len(alarms([], seed)) for seed in range(5)),
            *(each[0] if each else "never" for each in noticed),
        )
        others = [sets[other] for other in SETS if other != name]
        endless.append([name, *_in_endless_chats(model, rest, others)])
    header("fitted on", "false alarms in 1 chat", "5", "25", "comments to notice each other set")
    for cells in endless:
        row(*cells)


def slang(data: Path) -> None:
    """Swap 60% of the words that Detoxify finds toxic for invented ones, in three draws."""
    events, labels, _ = load_set(data / "formspring")
    words = sorted({word for event in events for word in re.findall("[a-z]+", event.text.lower())})
    hostile = [w for w, (toxic, _) in zip(words, TOXICITY(words), strict=True) if toxic > 0.5]
    frozen, figures = fitted(events), []
    before = evaluate(frozen, Policy(), batches(events), labels).auroc
    header("draw", "frozen, before the swap", "frozen", "Detoxify", "after the refit")
    for rng in map(random.Random, range(3)):
        invented = {
            w: "".join(rng.choices(string.ascii_lowercase, k=7))
            for w in rng.sample(hostile, len(hostile) * 6 // 10)
        }
        swap = partial(re.sub, "[A-Za-z]+", lambda w, new=invented: new.get(w[0].lower(), w[0]))
        swapped = [msgspec.structs.replace(event, text=swap(event.text)) for event in events]
        after, refitted = (
            evaluate(m, Policy(), batches(swapped), labels).auroc for m in (frozen, fitted(swapped))
        )
        peer = detoxify(swapped)[0]
        figures.append(
            [
                before,
                after,
                roc_auc_score(list(labels.values()), [peer[n] for n in labels]),
                refitted,
            ]
        )
        row(len(figures), *(f"{each:.3f}" for each in figures[-1]))
    before, after, _, refitted = means = np.mean(figures, 0)
    row(f"mean: {(refitted - after) / (before - after):.0%} won back", *(f"{m:.3f}" for m in means))


def raid(data: Path) -> None:
    header("set", "fitted on", "recall", "false alarms")
    for name in "dota", "formspring":
        events, labels, groups = load_set(data / name)
        used = set(sorted(set(groups.values()))[::2])
        bad, good = (
            [n for n in labels if groups[n] in used and labels[n] == side] for side in (True, False)
        )
        others = {n: label for n, label in labels.items() if groups[n] not in used}
        for kind, names in (
            ("ordinary traffic", bad + good),
            ("80% hostile", bad + good[: len(bad) // 4]),
            ("kind alone", good),
        ):
            chosen = set(names)
            found = evaluate(
                fitted([e for e in events if e.session_id in chosen]),
                Policy(),
                batches(events),
                others,
            )
            row(name, kind, f"{found.recall:.2f}", f"{found.false_alarm_rate:.1%}")


if __name__ == "__main__":
    read_once()
    parts = {part.__name__: part for part in (fits, graph, drift, slang, raid)}
    for chosen in sys.argv[2:] or parts:
        parts[chosen](Path(sys.argv[1]))
