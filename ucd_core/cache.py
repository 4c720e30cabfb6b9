"""A disk cache of a pretrained model's outputs, keyed by a hash of the text. It holds no text.

Any number of processes may use it, or empty it, at once.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FILE = "teacher.sqlite"
KEPT_SECONDS = 30 * 86400
_NOW = "CAST(strftime('%s', 'now') AS REAL)"


@contextmanager
def _transaction(folder: Path) -> Iterator[sqlite3.Connection]:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with closing(sqlite3.connect(folder / FILE, timeout=60)) as db, db:
        db.execute("PRAGMA secure_delete = ON")  # deleted rows are overwritten
        db.execute("CREATE TABLE IF NOT EXISTS rows (key BLOB PRIMARY KEY, at REAL, row BLOB)")
        yield db


def cached(
    folder: Path,
    model: str,
    texts: Sequence[str],
    compute: Callable[[list[str]], NDArray[np.float32]],
) -> NDArray[np.float32]:
    """One row for each text. `compute` sees only the texts that are not in the cache."""
    keys = {text: hashlib.sha256(f"{model}\0{text}".encode()).digest()[:16] for text in texts}
    with _transaction(folder) as db:
        db.execute(f"DELETE FROM rows WHERE at < {_NOW} - ?", (KEPT_SECONDS,))
        rows = {
            text: row
            for text, key in keys.items()
            for (row,) in db.execute("SELECT row FROM rows WHERE key = ?", (key,))
        }
    if missing := [text for text in keys if text not in rows]:
        computed = compute(missing).astype(np.float16)
        rows |= {text: row.tobytes() for text, row in zip(missing, computed, strict=True)}
        with _transaction(folder) as db:
            fresh = [(keys[text], rows[text]) for text in missing]
            db.executemany(f"INSERT OR REPLACE INTO rows VALUES (?, {_NOW}, ?)", fresh)
    flat = np.frombuffer(b"".join(rows[text] for text in texts), np.float16)
    return flat.reshape(len(texts), -1).astype(np.float32)


def empty_cache(folder: Path) -> None:
    """A hash does not say whose text it was, so an erasure has to drop every row."""
    if (folder / FILE).exists():
        with _transaction(folder) as db:
            db.execute("DELETE FROM rows")
            db.commit()
            db.execute("VACUUM")
