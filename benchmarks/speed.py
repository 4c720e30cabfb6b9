"""Speed through every interface, beside the peers: python -m benchmarks.speed DATA [PART...]

Parts: scoring, refitted, off, cores, transport, latency, calls. ucd and each peer are pinned to the
same single core, and the broker has the others. With a GPU, both ucd and Detoxify use it, unless
CUDA_VISIBLE_DEVICES= hides it.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import msgspec
import numpy as np
import torch

from benchmarks import through_kafka as kafka
from benchmarks.common import SETS, header, in_other_half, load_set, row, timed
from benchmarks.detoxify import Detoxify
from benchmarks.traffic import traffic
from streams.api import Detector
from streams.events import Comment
from tests.support.broker import ROOT, Broker
from tests.support.cluster import UCD, write_events
from tests.support.release import RELEASE, unpack_release
from ucd_core.devices import pick_device

ONE_CORE, EVERY_CORE = {kafka.CORE}, {kafka.CORE, *kafka.OTHER_CORES}


def texts_of(events: list) -> list[str]:
    return [event.text for event in events if isinstance(event, Comment)]


def run_on(cores: set[int], *words: object, cwd: Path = ROOT) -> bytes:
    command = ["taskset", "-c", ",".join(map(str, cores)), *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, cwd=cwd).stdout


def command_seconds(*words: object, cores: set[int] = ONE_CORE) -> float:
    return timed(lambda: run_on(cores, *UCD, *words))


def best(*rates: Callable[[], float]) -> np.ndarray:
    """Of three runs of each, in turns. A virtual machine's neighbours can only slow a run."""
    return np.max([[rate() for rate in rates] for _ in range(3)], 0)


class Bench:
    def __init__(self, data: Path, folder: Path, broker: Broker) -> None:
        self.data, self.folder, self.broker = data, folder, broker
        self.inputs = {name: load_set(data / name)[0] for name in SETS}
        # Its sessions are overlapping windows, so most of its repeats are not real.
        self.inputs["myspace, no repeats"] = list(
            {e.text: e for e in self.inputs["myspace"]}.values()
        )
        self.inputs["generated"] = list(traffic(20_000, seed=1))
        self._one_line = write_events(folder / "one.jsonl", self.inputs["dota"][:1])

    @cached_property
    def peer(self) -> Detoxify:
        peer = Detoxify(pick_device("auto"), texts_of(self.inputs["formspring"]))
        header(f"Detoxify on formspring, {torch.backends.cpu.get_cpu_capability()}", "a second")
        for name, rate in peer.trials.items():
            row(name, f"{rate:.0f}")
        return peer

    def scan(self, events: list, *flags: object, cores=ONE_CORE, cwd: Path = ROOT) -> float:
        """Comments a second."""
        path = write_events(self.folder / "events.jsonl", events)
        script = ROOT / "benchmarks/timed_scan.py"
        seconds = run_on(cores, sys.executable, script, self._one_line, path, *flags, cwd=cwd)
        return len(texts_of(events)) / float(seconds)

    def worker(self, events: list, **options) -> float:
        return len(texts_of(events)) / kafka.throughput(self.broker, events, **options)


def beside(theirs: float, *ours: float) -> list[str]:
    return [f"{theirs:,.0f}", *(f"{each:,.0f} ({each / theirs:.0f}×)" for each in ours)]


def scoring(bench: Bench) -> None:
    peer = bench.peer
    header("comments a second", "repeats", "Detoxify", "`ucd scan`", "Kafka", '`reader = "always"`')
    for name, events in bench.inputs.items():
        texts, scan = texts_of(events), partial(bench.scan, events)
        always = partial(scan, "--reader", "always")
        rates = best(partial(peer.rate, texts), scan, partial(bench.worker, events), always)
        row(name, f"{1 - len(set(texts)) / len(texts):.0%}", *beside(*rates))


def refitted(bench: Bench) -> None:
    """Fitted on half of a set's groups, with every core, and timed on the other half."""
    peer, model = bench.peer, bench.folder / "model"
    header("after a fit", "comments; seconds to fit", "Detoxify", "`ucd scan`", "Kafka")
    for name in SETS:
        events, _, groups = load_set(bench.data / name)
        seen, unseen = (
            [e for e in events if in_other_half(groups.get(e.session_id, "")) == side]
            for side in (False, True)
        )
        path = write_events(bench.folder / "seen.jsonl", seen)
        seconds = command_seconds("fit", path, "--out", model, cores=EVERY_CORE)
        rates = best(
            partial(peer.rate, texts_of(unseen)),
            partial(bench.scan, unseen, "--model", model),
            partial(bench.worker, unseen, model=model),
        )
        row(name, f"{len(seen):,}; {seconds:.0f}", *beside(*rates))


def off(bench: Bench) -> None:
    unpack_release(release := bench.folder / "release")
    header("comments a second", RELEASE, '`reader = "off"`', "ratio")
    for name, events in bench.inputs.items():
        scan = partial(bench.scan, events)
        old, new = best(partial(scan, cwd=release), partial(scan, "--reader", "off"))
        row(name, f"{old:,.0f}", f"{new:,.0f}", f"{new / old:.2f}")


def cores(bench: Bench) -> None:
    header("comments a second", "one core", f"{len(EVERY_CORE)} cores", "ratio")
    for name, events in bench.inputs.items():
        one, every = best(*(partial(bench.scan, events, cores=n) for n in (ONE_CORE, EVERY_CORE)))
        row(name, f"{one:,.0f}", f"{every:,.0f}", f"{every / one:.2f}")


def transport(bench: Bench) -> None:
    comments = [event for event in traffic(100_000) if isinstance(event, Comment)]
    header("no model, comments a second", "Quix Streams", "ucd", "ratio")
    for run in range(1, 6):
        theirs = len(comments) / kafka.quix_throughput(bench.broker, comments)
        ours = bench.worker(comments, command=kafka.STUB, reader="off")
        row(f"run {run}", f"{theirs:,.0f}", f"{ours:,.0f}", f"{ours / theirs:.2f}")


def latency(bench: Bench) -> None:
    """At half of the rate at which a new worker clears a backlog of the same events."""
    events = bench.inputs["generated"]
    rate = len(events) / kafka.throughput(bench.broker, events) / 2
    header(f"event to alert at {rate:,.0f} events a second", "alerts", "median, ms", "p99, ms")
    for run in range(1, 4):
        waits = kafka.latencies(bench.broker, events, rate) * 1000
        row(f"run {run}", len(waits), *np.percentile(waits, [50, 99]).round().astype(int))


def calls(bench: Bench) -> None:
    """`Detector.process`, and the commands that a newcomer meets first."""
    peer = bench.peer
    header("ms a comment, one to a call", "Detoxify", "`Detector`", "its p99")
    for name, events in bench.inputs.items():
        detector, comments = Detector(), [e for e in events if isinstance(e, Comment)][:1500]
        each = [
            timed(lambda r=r, d=detector: d.process([r]))
            for r in map(msgspec.json.encode, comments)
        ]
        theirs = np.mean([1 / peer.rate([event.text]) for event in comments[::25]])
        row(name, *(f"{1000 * x:.1f}" for x in (theirs, np.mean(each), np.percentile(each, 99))))
    header("command", "seconds")
    row("`ucd --help`", f"{command_seconds('--help'):.2f}")
    path = write_events(bench.folder / "events.jsonl", bench.inputs["chinese"][:20_000])
    fit = command_seconds("fit", path, "--out", bench.folder / "model", cores=EVERY_CORE)
    row("`ucd fit`, on 20,000 comments of chinese", f"{fit:.0f}")
    began = time.perf_counter()
    with subprocess.Popen([*UCD, "demo"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        row("`ucd demo`, to its first alert", f"{time.perf_counter() - began:.1f}")


def main() -> None:
    parts = scoring, refitted, off, cores, transport, latency, calls
    os.sched_setaffinity(0, kafka.OTHER_CORES or ONE_CORE)
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder) / "kafka") as broker:
        os.sched_setaffinity(0, ONE_CORE)
        torch.set_num_threads(1)
        bench = Bench(Path(sys.argv[1]), Path(folder), broker)
        for part in parts:
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(bench)


if __name__ == "__main__":
    main()
