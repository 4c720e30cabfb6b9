"""Measurements of workers on a real broker, with the default settings."""

import gc
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import confluent_kafka
import msgspec
import numpy as np
import psutil

from streams.events import Event, GraphEvent, key_of
from streams.settings import Settings
from tests.support.broker import Broker, free_port, wait_for
from tests.support.cluster import UCD, Cluster

STUB = [sys.executable, "-m", "benchmarks.stub_worker"]
_DEFAULTS = {
    name: Settings.model_fields[name].default
    for name in ("partitions", "checkpoint_every", "session_timeout")
}


@contextmanager
def cluster_on(broker: Broker, **settings) -> Iterator[Cluster]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(broker, folder, **_DEFAULTS | settings) as cluster,
    ):
        cluster.create_topics()
        yield cluster


CORE, *OTHER_CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def aside() -> Iterator[None]:
    """Keep this process off the core that is being measured."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, OTHER_CORES or before)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


class Loader:
    """librdkafka, so that making the load costs little."""

    def __init__(self, cluster: Cluster) -> None:
        self._names = cluster.names
        options = {
            "partitioner": "murmur2",
            "linger.ms": 2,
            "queue.buffering.max.messages": 2_000_000,
            "enable.idempotence": True,
        }
        self._producer = confluent_kafka.Producer(
            {"bootstrap.servers": cluster.broker.address, **options}
        )

    def send(self, events: Iterable[Event]) -> "Loader":
        for event in events:
            topic = self._names.follows if isinstance(event, GraphEvent) else self._names.comments
            self._producer.produce(topic, msgspec.msgpack.encode(event), key_of(event))
        self._producer.poll(0)
        return self

    def flush(self) -> None:
        self._producer.flush()


def _read(port: int) -> float:
    try:
        page = urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
    except OSError:
        return 0
    return sum(map(float, re.findall(r"^ucd_events_total\S* (\S+)", page, re.M)))


def throughput(
    broker: Broker, events: list[Event], command=(*UCD, "worker"), model=None, **settings
) -> float:
    """Seconds for one worker to clear a backlog: from being ready to the checkpoint that SIGTERM
    forces after the last event."""
    with cluster_on(broker, metrics_port=(port := free_port()), **settings) as cluster:
        if model:
            cluster.ucd("promote", model, "--force").check_returncode()
        Loader(cluster).send(events).flush()
        worker = cluster.start_worker(command)
        with aside():
            wait_for(lambda: '"ready"' in cluster.logs[0].read_text(), every=0.01)
            began = time.perf_counter()
            wait_for(lambda: _read(port) >= len(events), 900, every=0.1)
        worker.terminate()
        assert worker.wait() == 0
        seconds = time.perf_counter() - began
        assert cluster.committed(cluster.names.comments, cluster.names.follows) == len(events)
        return seconds


def quix_throughput(broker: Broker, events: list[Event]) -> float:
    with cluster_on(broker) as cluster:
        Loader(cluster).send(events).flush()
        arguments = [broker.address, cluster.names.comments, cluster.folder, str(len(events))]
        return float(subprocess.check_output([sys.executable, "-m", "benchmarks.quix", *arguments]))


def latencies(broker: Broker, events: list[Event], rate: float) -> np.ndarray:
    """Seconds from publishing an event to receiving the alert that it caused."""
    with cluster_on(broker) as cluster, cluster.start(), aside():
        found, done = [], threading.Event()
        gc.freeze()  # a pause here would count as the worker's
        reader = confluent_kafka.Consumer(
            {"bootstrap.servers": broker.address, "group.id": "bench", "fetch.wait.max.ms": 50}
        )
        reader.assign(
            [
                confluent_kafka.TopicPartition(cluster.names.alerts, n, 0)
                for n in range(cluster.settings.partitions)
            ]
        )

        def listen() -> None:
            while not done.is_set():
                if message := reader.poll(0.1):
                    found.append(time.time() - msgspec.json.decode(message.value())["ts"])

        (listener := threading.Thread(target=listen)).start()
        loader, began, step = Loader(cluster), time.time(), max(round(rate / 200), 1)
        for at in range(0, len(events), step):
            time.sleep(max(began + at / rate - time.time(), 0))
            loader.send(msgspec.structs.replace(e, ts=time.time()) for e in events[at : at + step])
        loader.flush()
        cluster.drain()
        done.set()
        listener.join()
        return np.array(found)


def peak_memory(worker: subprocess.Popen) -> float:
    with open(f"/proc/{worker.pid}/status") as status:
        return int(re.search(r"VmHWM:\s+(\d+)", status.read())[1]) / 1e6


def cpu_seconds(cluster: Cluster) -> float:
    return sum(sum(psutil.Process(worker.pid).cpu_times()[:2]) for worker in cluster.running())
