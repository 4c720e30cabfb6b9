"""Start the trainer as a process of its own, and follow what it reports."""

import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import msgspec
from pydantic import SecretStr

from streams.bus.kafka.records import Active, Refit
from streams.refit.outcome import Outcome
from streams.settings import Settings


class TrainerProcess:
    """The trainer ends when its standard input closes, so it cannot outlive the worker."""

    def __init__(self, settings: Settings, refit: Refit, against: Active) -> None:
        self.refit, self.against, self.stage = refit, against, "starting"
        self.folder = Path(tempfile.mkdtemp(prefix="candidate-", dir=settings.data_dir))
        self._timeout, self._began = settings.refit_timeout, time.monotonic()
        self._verdict: Outcome | None = None
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "streams.bus.control.trainer",
                str(self.folder),
                against.version,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdin
        plain = json.dumps(
            settings.model_dump(),
            default=lambda value: (
                value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            ),
        )
        self._process.stdin.write(plain.encode() + b"\n")  # not in its arguments, which `ps` shows
        self._process.stdin.flush()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        for line in self._process.stdout or ():
            try:
                message = msgspec.json.decode(line, type=Outcome | str)
            except ValueError:
                continue  # a library printed something
            if isinstance(message, str):
                self.stage = message
            else:
                self._verdict = message

    def outcome(self) -> Outcome | None:
        """None while it is still at work."""
        if self._listener.is_alive():
            late = time.monotonic() - self._began > self._timeout
            return (
                Outcome("failed", f"timed out after {self._timeout:g} s (UCD_REFIT_TIMEOUT)")
                if late
                else None
            )
        return self._verdict or Outcome(
            "failed", f"the trainer ended with status {self._process.wait()}"
        )

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
