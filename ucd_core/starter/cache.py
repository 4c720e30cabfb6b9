"""A disk cache of a pretrained model's outputs, keyed by a hash of the text."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from ucd_core.arrays import Floats

FILE = "ratings.sqlite"
SAVED_EVERY = 10_000


def cached(
    folder: Path, model: str, texts: Sequence[str], compute: Callable[[list[str]], Floats]
) -> Floats:
    """One row for each text. `compute` sees only the texts that are not in the cache."""
    keys = {text: hashlib.sha256(f"{model}\0{text}".encode()).digest()[:16] for text in texts}
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / FILE, timeout=60)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS rows (key BLOB PRIMARY KEY, row BLOB)")
        rows = dict(db.execute("SELECT key, row FROM rows"))
        missing = [text for text, key in keys.items() if key not in rows]
        for start in range(0, len(missing), SAVED_EVERY):
            part = missing[start : start + SAVED_EVERY]
            computed = compute(part).astype(np.float16)
            fresh = {keys[text]: row.tobytes() for text, row in zip(part, computed, strict=True)}
            with db:
                db.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?)", fresh.items())
            rows |= fresh
    flat = np.frombuffer(b"".join(rows[keys[text]] for text in texts), np.float16)
    return flat.reshape(len(texts), -1).astype(np.float32)
