"""Files that a command writes."""

import csv
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from streams.cli.text import cell
from ucd_core.errors import UcdError


@contextmanager
def replacing(path: Path, inputs: list[str]) -> Iterator[TextIO]:
    """Opened at once, so a bad path fails early; put in place only if the command succeeds.

    Only its owner can read the file, as it holds users' text or ids.
    """
    if path.resolve() in [Path(name).resolve() for name in inputs]:
        raise UcdError(f"{path} is also an input: choose another name for the output")
    special = path.exists() and not path.is_file()
    draft = path
    try:
        if not special:
            descriptor, name = tempfile.mkstemp(".part", f".{path.name}.", path.parent)
            os.close(descriptor)
            draft = Path(name)
        file = draft.open("w", encoding="utf-8", newline="")
    except OSError as error:
        raise UcdError(f"cannot write {path}: {error.strerror}") from None
    try:
        with file:
            yield file
        if not special:
            draft.replace(path)
    finally:
        if not special:
            draft.unlink(missing_ok=True)


def write_scores(file: TextIO, final: Mapping[str, float], peak: Mapping[str, float]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(("session_id", "final", "peak"))
    writer.writerows((cell(name), f"{final[name]:.8g}", f"{peak[name]:.8g}") for name in final)
