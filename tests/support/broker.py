"""A real Apache Kafka on a free loopback port."""

import os
import secrets
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from kafka import KafkaAdminClient, errors

ROOT = Path(__file__).parents[2]


def need(present, what):
    """What CI has to have is optional on a developer's machine."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def free_port():
    """Below the ports of outgoing connections, which could take it while its server is down."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_for(condition, seconds=60, what="a condition", every=0.2):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up after {seconds} s of waiting for {what}")
        time.sleep(every)
    return found


class Broker:
    def __init__(self, folder, properties=None):
        """`properties` is a function from the port to more lines of server.properties."""
        self.folder, self.port = Path(folder), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "extra").write_text(properties(self.port) if properties else "")

    def start(self):
        with (self.folder / "broker.log").open("a") as log:
            arguments = [str(self.port), self.folder, self.folder / "extra"]
            self.process = subprocess.Popen(
                [ROOT / "deploy/kafka/broker.sh", *arguments], stdout=log, stderr=log
            )
        wait_for(self._answers, 300, "Kafka to start")

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "broker.log").read_text()[-3000:]
        try:
            socket.create_connection(("127.0.0.1", self.port)).close()
            admin = KafkaAdminClient(bootstrap_servers=self.address, bootstrap_timeout_ms=2000)
        except (OSError, errors.KafkaError):
            return False
        admin.close()
        return True

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
