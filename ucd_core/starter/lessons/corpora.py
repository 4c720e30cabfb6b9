"""Real comments, from public corpora that are not part of this project."""

import gzip
import hashlib
import html
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import chitchat_dataset
import msgspec
import numpy as np

from ucd_core.cues import Cue
from ucd_core.errors import UcdError
from ucd_core.starter.lessons.tags import Lesson, rated, tagged
from ucd_core.starter.toxicity import Toxicity
from ucd_core.text.identities import names_identity

SHORT = 60
"""Characters, up to which toxic-bert rates the rows of a corpus that has no labels of use."""
_MASKS = re.compile(r"(?:\bRT )?@user\b:?|https://example\.com\S*|\bURL\b|\bTitle: ")


class Source(NamedTuple):
    """How much of a corpus is used, beyond its model-labelled rows."""

    rows: int
    longest: int  # characters
    hate_only: bool = False  # its raters passed over abuse that was not about an identity


SOURCES = {
    "en-jigsaw": Source(8000, 240),
    "en-toxic-spans": Source(4000, 140),
    "en-convabuse": Source(0, 0),
    "en-diasafety": Source(800, 140),
    "en-toxichat": Source(2000, 140),
    "en-measuring-hate": Source(5000, 110, hate_only=True),
    "en-edos": Source(1500, 110, hate_only=True),
    "en-hatemoji": Source(1500, 80, hate_only=True),
    "en-goemotions": Source(5000, 130),
    "en-tweets": Source(0, 0),
    "zh-cold": Source(9000, 60),
    "de-germeval": Source(4000, 220),
    "de-gahd": Source(1500, 110, hate_only=True),
    "ar-mlma": Source(2000, 120),
    "fr-mlma": Source(1000, 120),
    "ur-roman": Source(4000, 110),
    "pt-told": Source(8000, 130),
    "ko-beep": Source(3500, 50),
}
RATED = ("en-tweets", "en-goemotions", "en-convabuse")


class Row(msgspec.Struct):
    """A line of a corpus. `label` is the share of its raters who found it abusive."""

    text: str
    label: float | None
    obscene: float = 0
    angry: bool | None = None


def key_of(text: str) -> str:
    """What stands for a row in `tags.txt`, which holds no text."""
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def unmasked(text: str) -> str:
    return " ".join(_MASKS.sub(" ", html.unescape(text)).split())


def rows_of(folder: Path, name: str) -> list[Row]:
    try:
        data = gzip.decompress((folder / f"{name}.jsonl.gz").read_bytes())
    except OSError as error:
        raise UcdError(f"cannot read the corpus {name}: {error}") from None
    return msgspec.json.Decoder(Row).decode_lines(data)


def real_lessons(
    folder: Path, toxicity: Toxicity, rng: random.Random
) -> tuple[list[Lesson], list[Lesson]]:
    """The model-labelled rows, and then the rest."""
    lines = (Path(__file__).parent / "tags.txt").read_text().splitlines()
    tags = dict(line.split() for line in lines)
    labelled: list[Lesson] = []
    others: list[Lesson] = []
    for name, source in SOURCES.items():
        rest, language, raters = [], name[:2], "" if name in RATED else name
        for row in rows_of(folder, name):
            tag, row.text = tags.pop(key_of(row.text), None), unmasked(row.text)
            if tag:
                labelled.append(Lesson(row.text, _of_real_text(tag), language))
            elif row.text:
                rest.append(row)
        if name in RATED:
            others += _by_toxic_bert([r.text for r in rest if len(r.text) <= SHORT], name, toxicity)
            calm = [row for row in rest if len(row.text) > SHORT and row.angry is False]
            rest = [Row(row.text, 0.03) for row in calm]
        rest = [row for row in rest if len(row.text) <= source.longest and row.label is not None]
        for row in rng.sample(rest, min(source.rows, len(rest))):
            others.append(Lesson(row.text, _by_its_raters(row, source), language, raters))
    return labelled, others


def _of_real_text(tag: str) -> np.ndarray:
    """Real rows tagged as sexual are nearly all crude remarks, and not coercion."""
    targets = tagged(tag)
    targets[Cue.GRAVE] *= tag != "x"
    return targets


def _by_its_raters(row: Row, source: Source) -> np.ndarray:
    label = row.label or 0
    if source.hate_only:
        targets = rated(label, label) if label >= 0.5 else rated(np.nan, np.nan)
        targets[Cue.IDENTITY] = label
        return targets
    return rated(max(label, row.obscene), label)


def _by_toxic_bert(texts: list[str], name: str, toxicity: Toxicity) -> Iterator[Lesson]:
    """It takes dialect for insults and identities for rude words, so it teaches neither."""
    for text, (toxic, insult) in zip(texts, toxicity(texts).tolist(), strict=True):
        if toxic < 0.1 or not names_identity(text):
            dialect = name == "en-tweets" and toxic >= 0.1
            yield Lesson(text, rated(toxic, np.nan if dialect else insult), "en")


def calm_chats() -> list[list[tuple[str, str]]]:
    """Real, friendly conversations: each message's author and text."""
    return [
        [(each["sender"], each["text"]) for turn in chat["messages"] for each in turn]
        for chat in chitchat_dataset.Dataset().values()
    ]
