"""Workers and commands, run as users run them, under a topic prefix of their own."""

import json
import os
import re
import secrets
import subprocess
import sys
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import confluent_kafka
import msgspec
from kafka.admin import ConfigResource

from streams.bus.admin import feeds, status
from streams.bus.admin.workers import commits
from streams.bus.control.log import open_control
from streams.bus.kafka import clients, provision
from streams.bus.kafka.topics import Names
from streams.detect import session_format as stored
from streams.detect.people import person
from streams.settings import Settings
from tests.support.broker import ROOT, wait_for

UCD = [sys.executable, "-m", "streams.cli"]


def faulty_worker(switches):
    """The command of a worker that has whichever faults are named by files in that folder."""
    return [sys.executable, "-m", "tests.support.faulty_worker", str(switches)]


def _spelled(value):
    return json.dumps(value) if isinstance(value, dict) else str(value)


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("UCD_")}
    return inherited | {f"UCD_{name.upper()}": _spelled(value) for name, value in settings.items()}


def ucd(*arguments, stdin=None, timeout=300, **settings):
    command = [*UCD, *map(str, arguments)]
    return subprocess.run(
        command,
        input=stdin,
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=timeout,
    )


class Cluster:
    def __init__(self, broker, folder, /, **settings):
        self.broker, self.folder = broker, Path(folder)
        self.chosen = {
            "broker": broker.address,
            "topic_prefix": f"t{secrets.token_hex(4)}-",
            "data_dir": self.folder / "data",
            "partitions": 4,
            "auto_refit": False,
            "checkpoint_every": 0.5,
            "session_timeout": 4,
        } | settings
        self.settings = Settings(**self.chosen)
        self.names, self.workers, self.logs = Names.of(self.settings), [], []
        self.folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, failed, *_):
        for worker in self.workers:
            worker.kill()
            worker.wait()
        if failed:
            for log in self.logs[-4:]:
                print(f"--- {log}\n{log.read_text()[-3000:]}")

    def create_topics(self):
        provision.create_missing(self.settings)

    def start_worker(self, command=(*UCD, "worker"), cwd=ROOT, **settings):
        self.logs.append(self.folder / f"worker-{len(self.logs)}.log")
        with self.logs[-1].open("a") as log:
            env = environment(**self.chosen | settings)
            worker = subprocess.Popen(command, env=env, stdout=log, stderr=log, cwd=cwd)
        self.workers.append(worker)
        return worker

    def start(self, count=1, command=(*UCD, "worker")):
        self.create_topics()
        with ExitStack() as on_failure:
            on_failure.push(self)
            for _ in range(count):
                self.start_worker(command)
            self.wait_ready()
            on_failure.pop_all()
        return self

    def running(self):
        return [worker for worker in self.workers if worker.poll() is None]

    def stop(self):
        for worker in self.running():
            worker.terminate()
            assert worker.wait(30) == 0

    def logged(self, *levels):
        """The latest worker's lines at these levels."""
        lines = map(json.loads, self.logs[-1].read_text().splitlines())
        return [line["message"] for line in lines if line["level"] in levels]

    def metric(self, name):
        page = urllib.request.urlopen(f"http://127.0.0.1:{self.settings.metrics_port}/metrics")
        return float(re.search(rf"^{name} (\S+)", page.read().decode(), re.M)[1])

    def configure(self, topic, **config):
        """With underscores for the dots in Kafka's names."""
        named = {name.replace("_", "."): str(value) for name, value in config.items()}
        with clients.admin(self.settings) as admin:
            admin.alter_configs([ConfigResource("TOPIC", topic, named)])

    def transactional_producer(self):
        producer = confluent_kafka.Producer(
            {
                "bootstrap.servers": self.broker.address,
                "transactional.id": f"{self.names.prefix}{secrets.token_hex(4)}",
                "transaction.timeout.ms": 300_000,
                "partitioner": "murmur2",
                "reconnect.backoff.max.ms": 500,
                "log_level": 0,
            }
        )
        producer.init_transactions(60)
        return producer

    def status(self):
        with open_control(self.settings) as control:
            return status.status(control)

    def committed(self, *topics):
        """The sum of the group's offsets in these."""
        with open_control(self.settings) as control, clients.admin(self.settings) as admin:
            found = commits(control, admin)
        return sum(at.offset for where, at in found.items() if where.topic in topics)

    def wait_ready(self, seconds=90):
        def ready():
            assert self.running(), "every worker has exited"
            logs = [
                log
                for each, log in zip(self.workers, self.logs, strict=True)
                if each.poll() is None
            ]
            if not all('"ready"' in log.read_text() for log in logs):
                return False  # the group may still list a dead worker in its place
            workers = self.status().workers
            owned = sorted(number for each in workers for number in each.partitions)
            settled = len(workers) == len(self.running()) and all(
                w.ready and w.partitions for w in workers
            )
            return settled and owned == list(range(self.settings.partitions))

        wait_for(ready, seconds, "the workers", every=0.5)

    def drain(self, seconds=90):
        """Twice, because a checkpoint of `comments` can add to the rerouted topic."""
        with open_control(self.settings) as control:
            wait_for(
                lambda: status.backlog(control).lag == 0 == status.backlog(control).lag,
                seconds,
                "the lag to reach 0",
            )

    def publish(self, events, as_json=False):
        feeds.publish(self.settings, [events], as_json)

    def alerts(self):
        return list(feeds.read_alerts(self.settings, follow=False))

    def records(self, topic):
        with clients.consumer(self.settings) as reader:
            return list(clients.read_topic(reader, topic))

    def live_records(self, topic):
        """What compaction would leave."""
        latest = {(record.partition, record.key): record.value for record in self.records(topic)}
        return {key: value for key, value in latest.items() if value is not None}

    def sessions(self):
        found = map(stored.unpack, self.live_records(self.names.changelog("sessions")).values())
        return {session.session_id: session for session in found}

    def people(self):
        return list(map(person.unpack, self.live_records(self.names.changelog("people")).values()))

    def ucd(self, *arguments, **options):
        return ucd(*arguments, **self.chosen | options)

    def json(self, *arguments):
        return json.loads(self.ucd(*arguments, "--json").stdout)


def transact(producer, topic, records, commit=True):
    """Each record is an event or an alert. An aborted transaction reaches the log first."""
    producer.begin_transaction()
    for record in records:
        producer.produce(topic, msgspec.json.encode(record), record.session_id)
    producer.flush()
    (producer.commit_transaction if commit else producer.abort_transaction)()


def write_events(path, events):
    path.write_bytes(msgspec.json.Encoder().encode_lines(events))
    return path
