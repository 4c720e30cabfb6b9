"""A worker's folder under the data directory. What it holds can always be rebuilt from Kafka."""

import fcntl
import itertools
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from streams.bus.kafka.topics import TOMBSTONES_KEPT
from streams.clock import Clock
from ucd_core.errors import UcdError


class DataFolder:
    """Only its owner can read it, as the tables hold users' text."""

    def __init__(self, data_dir: Path, group: str, identity: str, clock: Clock) -> None:
        """Claim the first folder that no running worker holds, so workers can share a directory.

        Tables are dropped if they came from other topics, or are so old that deletions may have
        been compacted away since.
        """
        try:
            for number in itertools.count():
                # Faust would put a relative path below a folder of its own.
                self.path = data_dir.absolute() / f"{group}-worker-{number}"
                self.path.mkdir(parents=True, exist_ok=True, mode=0o700)
                if _claim(self.path / "lock"):
                    break
            self._stamp = self.path / "topics"
            stamped = self._stamp.read_text() if self._stamp.exists() else ""
            known = stamped and identity.startswith(stamped)  # a later release may add a table
            if not known or clock.now() - self._stamp.stat().st_mtime > TOMBSTONES_KEPT / 2:
                shutil.rmtree(self.tables, ignore_errors=True)
            self._stamp.write_text(identity)
            # Release 0.1.0's cache of ratings by hash of the text, which no erasure would reach.
            (data_dir / "teacher/teacher.sqlite").unlink(missing_ok=True)
        except OSError as error:
            raise UcdError(f"cannot use {data_dir} ({error.strerror}): set UCD_DATA_DIR") from None

    @property
    def tables(self) -> Path:
        return self.path / "tables"

    def mark_current(self) -> None:
        self._stamp.touch()

    def keep_only(self, table: str, partitions: Collection[int]) -> None:
        """A partition that has moved away would miss every later erasure."""
        for database in self.tables.glob(f"{table}-*.db"):
            if int(database.stem.rpartition("-")[2]) not in partitions:
                shutil.rmtree(database, ignore_errors=True)


def _claim(lock: Path) -> bool:
    """The lock lasts until the process ends or restarts."""
    descriptor = os.open(lock, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return False
    return True
