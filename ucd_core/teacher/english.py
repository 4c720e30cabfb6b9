"""Which of the teacher's two models should read a text."""

import re
import unicodedata
from functools import cache

from ucd_core.errors import UcdError

NO_TEACHER = "fitting needs the teacher: run `pip install '.[teacher]'` in the ucd checkout"
LATIN_SCRIPT = ("es", "fr", "pt", "de", "it", "nl", "pl", "tr", "id", "vi", "ro", "sv", "cs", "fil")

_WORD = re.compile(r"[^\W\d_]+")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")


@cache
def _sides() -> dict[str, int]:
    """1 for each common English word, and -1 for one that is far commoner in another language."""
    try:
        import wordfreq
    except ImportError:
        raise UcdError(NO_TEACHER) from None
    english = wordfreq.get_frequency_dict("en", "small")
    sides = dict.fromkeys(english, 1)
    for language in LATIN_SCRIPT:
        for word, share in wordfreq.get_frequency_dict(language, "small").items():
            if share > 1e-5 and share > 10 * english.get(word, 0):
                sides[word] = -1 if len(word) > 2 and english.get(word, 0) < 3e-5 else 0
    return sides


def is_english(text: str) -> bool:
    """Slang, typos and emoji count as English: it takes two foreign words, or another script."""
    text = unicodedata.normalize("NFKC", text).lower()
    words = _WORD.findall(text)
    if 3 * len(_OTHER_SCRIPT.findall(text)) > sum(map(len, words)):
        return False
    sides = [_sides().get(word, 0) for word in words]
    return sides.count(-1) < 2 or sum(sides) >= 0
