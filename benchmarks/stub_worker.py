"""`ucd worker` with the model stubbed out: windows, tables and changelog alone."""

import sys

from streams.cli import main
from streams.detect import scoring
from streams.detect.drift import observer as watch


def encode(model, entries) -> None:
    for entry in entries:
        entry.vector = bytes(192)


scoring.encode = encode
watch.Observer.note = lambda self, sessions: None
sys.argv[1:] = ["worker"]
main()
