"""A disk cache of a pretrained model's outputs, keyed by a hash of the text. It holds no text."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from ucd_core.users import Floats

KEPT_SECONDS = 30 * 86400


def cached(
    folder: Path, model: str, texts: Sequence[str], compute: Callable[[list[str]], Floats]
) -> Floats:
    """One row for each text. `compute` sees only the texts that are not in the cache."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    keys = {text: hashlib.sha256(f"{model}\0{text}".encode()).digest()[:16] for text in texts}
    with closing(sqlite3.connect(folder / "teacher.sqlite", timeout=60)) as db:
        with db:
            db.execute("CREATE TABLE IF NOT EXISTS rows (key BLOB PRIMARY KEY, at REAL, row BLOB)")
            db.execute("DELETE FROM rows WHERE at < ?", (time.time() - KEPT_SECONDS,))
        rows = {
            text: row
            for text, key in keys.items()
            for (row,) in db.execute("SELECT row FROM rows WHERE key = ?", (key,))
        }
        if missing := [text for text in keys if text not in rows]:
            computed = compute(missing).astype(np.float16)
            rows |= {text: row.tobytes() for text, row in zip(missing, computed, strict=True)}
            with db:
                fresh = [(keys[text], time.time(), rows[text]) for text in missing]
                db.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?, ?)", fresh)
    flat = np.frombuffer(b"".join(rows[text] for text in texts), np.float16)
    return flat.reshape(len(texts), -1).astype(np.float32)
