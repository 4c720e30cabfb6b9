import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    "disguised",
    [
        "M0R0N",
        "m o r o n",
        "m.o.r.o.n",
        "m-0-r-0-n",
        "mooorrrooon",
        "m\u200bo\u200dr\u00adon",
        "𝓶𝓸𝓻𝓸𝓷",
        "ｍｏｒｏｎ",
        "ⓜⓞⓡⓞⓝ",
        "ᴍᴏʀᴏɴ",
        "🅼🅾🆁🅾🅽",
        "mоrоn",
        "m̷o̷r̷o̷n̷",
        "mórón",
    ],
)
def test_disguises_are_undone(starter, disguised):
    assert starter.tokenizer.words(f"total {disguised} here") == ["total", "moron", "here"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a good book", ["a", "good", "book"]),
        ("u r a star", ["u", "r", "a", "star"]),
        ("you're late!!!", ["youre", "late", "!"]),
        ("s i l l y g o o s e", ["silly", "goose"]),
        ("b!tch a$$", ["bitch", "ass"]),
        ("@jo_99 see https://example.org/x 2024", ["<handle>", "see", "<link>", "<number>"]),
        ("好人👍🏽", ["好", "人", "👍"]),
        ("привет мир", ["привет", "мир"]),
    ],
)
def test_splitting(starter, text, words):
    assert starter.tokenizer.words(text) == words


def test_chinese_emoji_and_unseen_words_each_get_their_own_representation(starter):
    vectors = starter.encode(["龘", "鱻", "🦩", "🪼", "blorptastic", "snarfwiggle", ""]).vectors
    assert np.isfinite(vectors).all()
    assert len(np.unique(vectors, axis=0)) == len(vectors)


@given(st.text())
def test_any_text_has_as_many_tokens_as_words(starter, text):
    assert starter.tokenizer([text]).lengths.tolist() == [len(starter.tokenizer.words(text))]
