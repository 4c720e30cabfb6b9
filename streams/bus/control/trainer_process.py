"""Start the trainer as a process of its own, and follow what it reports."""

import json
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import msgspec
from pydantic import SecretStr

from streams.bus.kafka.records import Active
from streams.clock import Clock, Timer
from streams.refit.outcome import Outcome
from streams.settings import Settings

MODULE = "streams.bus.control.trainer"


class Report(msgspec.Struct, omit_defaults=True):
    """One line of the trainer's output. It sets one field."""

    stage: str | None = None
    clear_through: int | None = None  # the serial of an erasure that leaves its sample untouched
    holds_erased: bool = False
    outcome: Outcome | None = None


class TrainerProcess:
    """The trainer ends when its standard input closes, so it cannot outlive the worker."""

    def __init__(self, settings: Settings, clock: Clock, refit_id: str, against: Active) -> None:
        self.refit_id, self.against = refit_id, against
        self.stage, self.clear_through, self.holds_erased = "starting", -1, False
        self.folder = Path(tempfile.mkdtemp(prefix="candidate-", dir=settings.data_dir))
        self._timeout = Timer(clock, settings.refit_timeout)
        self._outcome: Outcome | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", MODULE, str(self.folder), against.version],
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
                report = msgspec.json.decode(line, type=Report)
            except ValueError:
                continue  # a library printed something
            self.stage, self._outcome = report.stage or self.stage, report.outcome or self._outcome
            self.holds_erased |= report.holds_erased
            if report.clear_through is not None:
                self.clear_through = report.clear_through

    @property
    def alive(self) -> bool:
        return self._listener.is_alive() and not self._timeout.expired

    def outcome(self) -> Outcome | None:
        """None while it is still at work."""
        if self.alive or self._outcome:
            return self._outcome
        if self._listener.is_alive():
            seconds = self._timeout.seconds
            return Outcome("failed", f"timed out after {seconds:g} s (UCD_REFIT_TIMEOUT)")
        return Outcome("failed", f"the trainer ended with status {self._process.wait()}")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
