"""`ucd worker` with the model stubbed out: windows, tables and changelog alone."""

import sys

from streams.cli import main
from streams.detect.drift import observer
from streams.detect.scoring.batches import Encoding
from streams.detect.scoring.scorer import Scorer


def encode(scorer, texts) -> list[Encoding]:
    return [Encoding(text, bytes(192), 0.0, 0.0, 0.0, 0.0, 0.0, bytes(28), False) for text in texts]


Scorer._encode = encode
observer.Observer.note = lambda self, sessions: None
sys.argv[1:] = ["worker"]
main()
