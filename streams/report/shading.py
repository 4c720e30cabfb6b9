"""A comment's text in pieces, each shaded by the weight of its words."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby

from ucd_core.model import Model

Piece = tuple[str, float]
"""A stretch of a comment, and how strongly it is shaded."""

_PIECES = re.compile(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+|\s+")


def shaded(model: Model, texts: Iterable[str]) -> dict[str, list[Piece]]:
    """Each text as it was written."""
    distinct, words_in, found = list(dict.fromkeys(texts)), cache(model.tokenizer.words), {}
    for text, words in zip(distinct, model.cascade.weigh_words(distinct), strict=True):
        weights = dict(sorted(words, key=lambda pair: pair[1]))
        top = max(weights.values())
        pieces = [
            (piece, round(max(weights.get(word, 0) for word in words_in(piece)) / top, 1))
            for piece in _PIECES.findall(text)
        ]
        found[text] = [
            ("".join(piece for piece, _ in run), share)
            for share, run in groupby(pieces, key=lambda pair: pair[1])
        ]
    return found


def cut(pieces: list[Piece], most: int) -> list[Piece]:
    """At most so many characters, around the weightiest piece."""
    lengths = [len(piece) for piece, _ in pieces]
    if sum(lengths) <= most:
        return pieces
    weightiest = max(range(len(pieces)), key=lambda at: pieces[at][1])
    skip = min(max(sum(lengths[:weightiest]) - most // 2, 0), sum(lengths) - most)
    kept = []
    for piece, share in pieces:
        if part := piece[skip : skip + most]:
            kept.append((part, share))
        skip, most = max(skip - len(piece), 0), most - len(part)
    return kept
