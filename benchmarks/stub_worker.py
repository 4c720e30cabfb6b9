"""`ucd worker` with the model stubbed out: windows, tables and changelog alone."""

import sys

from streams.cli import main
from streams.detect.drift import observer
from streams.detect.scoring.batches import Encoding
from streams.detect.scoring.memo import Memo

VECTOR, CUES = bytes(192), bytes(28)


def encodings(memo, texts, encode) -> list[Encoding]:
    return [Encoding(text, VECTOR, 0.0, 0.0, 0.0, 0.0, 0.0, CUES, False) for text in texts]


Memo.encodings = encodings
observer.Observer.note = lambda self, sessions: None
sys.argv[1:] = ["worker"]
main()
