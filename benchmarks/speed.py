"""Speed through every interface, beside the peers: python -m benchmarks.speed [--data FOLDER]

ucd and each peer are pinned to the same single core, and the broker has the others. With a GPU,
both ucd and Detoxify use it, unless CUDA_VISIBLE_DEVICES= hides it.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from benchmarks import through_kafka as kafka
from benchmarks.common import SETS, header, row, spread, timed
from benchmarks.peers import Detoxify
from benchmarks.traffic import traffic
from streams.events import Comment
from tests.support.broker import Broker
from tests.support.cluster import UCD, write_events
from tests.support.lines import events_in
from ucd_core.model import pick_device


def scan_seconds(path: Path) -> float:
    """`ucd scan` from start to exit, less its loading: it is timed from when it opens its input."""
    with tempfile.TemporaryDirectory() as folder:
        os.mkfifo(gate := Path(folder) / "gate")
        with subprocess.Popen([*UCD, "scan", gate, path], stdout=subprocess.DEVNULL) as process:
            gate.open("w").close()
            return timed(process.wait)


def first_alert_seconds() -> float:
    began = time.perf_counter()
    with subprocess.Popen([*UCD, "demo"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, help="a folder of data sets, each with events.jsonl.gz"
    )
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    repeats = range(options.repeats)
    inputs = {f"{size:,} generated": list(traffic(size)) for size in options.sizes}
    generated = list(inputs.values())[len(inputs) // 2]
    inputs |= {
        name: events_in(options.data / name / "events.jsonl.gz") for name in SETS if options.data
    }

    os.sched_setaffinity(0, kafka.OTHER_CORES or {kafka.CORE})
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder) / "kafka") as broker:
        os.sched_setaffinity(0, {kafka.CORE})
        torch.set_num_threads(1)
        peer, full_load = Detoxify(device := pick_device("auto")), 0.0
        header(f"comments a second, {device}", "Detoxify", "`ucd scan`", "ratio", "Kafka", "ratio")
        for name, events in inputs.items():
            texts = [event.text for event in events if isinstance(event, Comment)]
            path = write_events(Path(folder) / "events.jsonl", events)
            rates = [
                peer.rates(texts, options.repeats),
                [len(texts) / scan_seconds(path) for _ in repeats],
                [len(texts) / kafka.throughput(broker, events) for _ in repeats],
            ]
            theirs, scan, worker = map(np.mean, rates)
            row(
                name,
                spread(rates[0]),
                spread(rates[1]),
                f"{scan / theirs:.0f}×",
                spread(rates[2]),
                f"{worker / theirs:.0f}×",
            )
            full_load = worker * len(events) / len(texts) if events is generated else full_load

        header("measure", "result")
        comments = [event for event in generated if isinstance(event, Comment)]
        ours = [len(comments) / kafka.throughput(broker, comments, kafka.STUB) for _ in repeats]
        quix = [len(comments) / kafka.quix_throughput(broker, comments) for _ in repeats]
        row(
            "no model, comments a second",
            f"{spread(ours)}; Quix Streams {spread(quix)}; {np.mean(ours) / np.mean(quix):.1f}×",
        )
        waits = [kafka.latencies(broker, generated, full_load / 2) * 1000 for _ in repeats]
        p50, p99 = ([np.percentile(each, at) for each in waits] for at in (50, 99))
        row(
            f"event to alert at {full_load / 2:,.0f} events a second",
            f"median {spread(p50)} ms, p99 {spread(p99)} ms",
        )
        helps = [timed(lambda: subprocess.check_output([*UCD, "--help"])) for _ in repeats]
        row("`ucd --help`", f"{spread(helps, 2)} s")
        row(
            "first alert from `ucd demo`",
            f"{spread([first_alert_seconds() for _ in repeats], 1)} s",
        )


if __name__ == "__main__":
    main()
