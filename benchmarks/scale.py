"""What divides among workers and what does not: python -m benchmarks.scale [PART...]

Parts: workers (CPU per event), memory (a large state), long (very long comments), soak and
detector (levelling off), swap (delay during a refit), busy (a refit beside other work), commands.
"""

import itertools
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import msgspec
import psutil

from benchmarks import through_kafka as kafka
from benchmarks.common import header, row, timed
from benchmarks.traffic import traffic
from streams.api import Detector
from streams.events import Comment
from tests.support.broker import Broker, wait_for
from tests.support.cluster import Cluster, write_events
from ucd_core.seeds import generate


def seconds(cluster: Cluster, *words: object) -> str:
    return f"{timed(lambda: cluster.ucd(*words).check_returncode()):.1f} s"


def workers(broker: Broker) -> None:
    events = list(traffic(200_000))
    header("workers", "CPU per event, µs", "open sessions on each")
    for count in 1, 2, 4:
        with kafka.cluster_on(broker, reader="off") as cluster:
            before = kafka.cpu_seconds(cluster.start(count))
            kafka.Loader(cluster).send(events).flush()
            cluster.drain(600)
            spent = kafka.cpu_seconds(cluster) - before
            row(
                count,
                f"{spent / len(events) * 1e6:.0f}",
                ", ".join(f"{w.open_sessions:,}" for w in cluster.status().workers),
            )


def memory(broker: Broker) -> None:
    header("measure", "result")
    with kafka.cluster_on(broker) as cluster:
        worker = cluster.start().workers[0]
        idle, before = kafka.peak_memory(worker), kafka.cpu_seconds(cluster)
        row("an idle worker", f"{idle:.2f} GB")
        kafka.Loader(cluster).send(traffic(1_000_000, follows=1)).flush()
        cluster.drain(900)
        row(
            "a million follows among 100,000 users",
            f"+{kafka.peak_memory(worker) - idle:.2f} GB, "
            f"{kafka.cpu_seconds(cluster) - before:.0f} s of CPU",
        )
        kafka.Loader(cluster).send(traffic(750_000, open_sessions=40_000, follows=0)).flush()
        cluster.drain(1800)
        sessions = cluster.status().workers[0].open_sessions
        row(
            f"and a backlog of 750,000 comments in {sessions:,} open sessions",
            f"{kafka.peak_memory(worker):.2f} GB at the peak",
        )
        alert = cluster.alerts()[-1].alert_id
        for command in (
            *("status", "models", "topics", "communities", "dead-letters", "alerts --no-follow"),
            *("explain s0-77", f"explain s0-{sessions - 1000}", f"verdict {alert} bullying"),
            *("user u77", "freeze", "unfreeze", "erase u77"),
        ):
            row(f"`ucd {command}` on that state", seconds(cluster, *command.split()))
        for name, folder in ("kept", cluster.settings.data_dir), ("lost", cluster.folder / "new"):
            cluster.running()[0].terminate()
            wait_for(lambda: not cluster.running())
            cluster.start_worker(data_dir=folder)
            ready = timed(lambda: wait_for(lambda: "ready" in cluster.logged("info"), 900))
            row(f"restart, data folder {name}", f"{ready:.1f} s")


def long(broker: Broker) -> None:
    """The third text is of a character that stands for four words."""
    header("400 hostile comments of 10,000 characters", "sessions", "alerts", "a worker's peak")
    rng = random.Random(0)
    attacks = [each.text for each in generate(20_000, seed=99) if each.hostility > 0.8]
    for name, words, sessions in (
        ("words", attacks, 200),
        ("words", attacks, 10),
        ("ligatures", [*attacks[:20], *["\ufdfa" * 400] * 5], 200),
    ):
        texts = (" ".join(rng.choices(words, k=2000))[:10_000] for _ in range(400))
        events = [Comment(n, f"s{n % sessions}", f"c{n}", f"u{n}", t) for n, t in enumerate(texts)]
        with kafka.cluster_on(broker) as cluster:
            cluster.publish(events)
            cluster.start().drain(600)
            peak = kafka.peak_memory(cluster.workers[0])
            row(name, sessions, len(cluster.alerts()), f"{peak:.2f} GB")


def detector(broker: Broker) -> None:
    """A million events over 14 hours of event time, with a gap of 20 minutes."""
    header("events through a `Detector`", "resident memory, GB")
    with tempfile.NamedTemporaryFile() as file:
        with ProcessPoolExecutor(1) as maker:  # so that making the events adds nothing here
            maker.submit(_write_traffic, Path(file.name)).result()
        found = Detector(episode_gap=1200, reader="off")
        for wave in range(1, 11):
            for _ in range(50):
                found.process(itertools.islice(file, 2000))
            row(f"{wave * 100_000:,}", f"{psutil.Process().memory_info().rss / 1e9:.2f}")


def _write_traffic(path: Path) -> None:
    write_events(path, traffic(1_000_000, follows=0))


def soak(broker: Broker) -> None:
    """Ten times the usual 100,000 events, over 58 days of event time."""
    header("events", "resident memory, GB", "open sessions", "tables on disk, MB")
    with kafka.cluster_on(broker, evict_after=3, reader="off") as cluster:
        worker, events = (
            psutil.Process(cluster.start().workers[0].pid),
            traffic(1_000_000, follows=0, seconds=5),
        )
        for wave in range(1, 11):
            kafka.Loader(cluster).send(next(events) for _ in range(100_000)).flush()
            cluster.drain(600)
            time.sleep(4)
            disk = sum(
                file.stat().st_size
                for file in cluster.settings.data_dir.rglob("*")
                if file.is_file()
            )
            row(
                f"{wave * 100_000:,}",
                f"{worker.memory_info().rss / 1e9:.2f}",
                f"{cluster.status().workers[0].open_sessions:,}",
                f"{disk / 1e6:.0f}",
            )


def swap(broker: Broker) -> None:
    """Two workers under load, from before a refit until after the swap."""
    with kafka.cluster_on(broker) as cluster:
        loader, events = kafka.Loader(cluster.start(2)), traffic(200_000)
        loader.send(itertools.islice(events, 5000)).flush()
        cluster.drain()
        began = time.time()
        with ThreadPoolExecutor() as pool:
            refit = pool.submit(lambda: (cluster.ucd("refit", "--wait").stdout, time.sleep(5)))
            while not refit.done():
                loader.send(
                    msgspec.structs.replace(e, ts=time.time()) for e in itertools.islice(events, 50)
                )
                time.sleep(0.05)
        loader.flush()
        cluster.drain()
        sent = [
            (msgspec.json.decode(r.value), r.timestamp / 1000)
            for r in cluster.records(cluster.names.alerts)
        ]
        delays = [at - alert["ts"] for alert, at in sent if alert["ts"] > began]
        header("refit", "alerts", "models", "longest delay")
        row(
            refit.result()[0].split()[0],
            len(delays),
            len({alert["model"] for alert, _ in sent}),
            f"{max(delays):.2f} s",
        )


def busy(broker: Broker) -> None:
    """A refit, beside processes that each take all the CPU that they can."""
    header("busy processes for each core", "refit", "seconds")
    with kafka.cluster_on(broker) as cluster:
        kafka.Loader(cluster.start()).send(traffic(5000)).flush()
        cluster.drain()
        for share in 0, 1, 2:
            spin = [sys.executable, "-c", "while True: pass"]
            others = [subprocess.Popen(spin) for _ in range(share * psutil.cpu_count())]
            try:
                began = time.perf_counter()
                state = cluster.ucd("refit", "--wait", timeout=900).stdout.split()[0]
                row(share, state, f"{time.perf_counter() - began:.0f}")
            finally:
                for other in others:
                    other.kill()


def commands(broker: Broker) -> None:
    header("command", "2,000 events", "40,000 events")
    with kafka.cluster_on(broker) as cluster:
        folder = cluster.folder
        paths = [write_events(folder / f"{n}.jsonl", traffic(n, seed=2)) for n in (2000, 40_000)]
        (labels := folder / "labels.csv").write_text("session_id,label\ns2-1,1\ns2-2,0\n")
        for name, *words in (
            ["scan"],
            ["scan --report", folder / "report.html"],
            ["evaluate", "--labels", labels],
            ["threshold"],
            ["drift"],
            ["user", "u7"],
            ["explain", "s2-1"],
            ["publish"],
            ["fit", "--out", folder / "m"],
        ):
            row(f"`ucd {name}`", *(seconds(cluster, *name.split(), *words, p) for p in paths))


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (workers, memory, long, soak, detector, swap, busy, commands)
    }
    with tempfile.TemporaryDirectory() as scratch, Broker(Path(scratch)) as running:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](running)
