import pytest
from hypothesis import given
from hypothesis import strategies as st

from ucd_core.text.disguises import rejoined, undisguised
from ucd_core.text.markup import handles_in, own_words
from ucd_core.text.subwords import PASSAGE, passages


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('<p>it&#39;s <b>ti</b>dy</p><a href="https://x.example/oaf">here</a>', "it's tidy here"),
        ("<blockquote>you oaf</blockquote><p>not okay</p>", "not okay"),
        ("[quote=ann][quote]oaf[/quote]dolt[/quote] calm [b]down[/b]", "calm down"),
        ("> you oaf\n>> you dolt\n\nreported", "reported"),
        ("&gt; you oaf\n\nreported", "reported"),
        ("nin||com||poop, **dun**ce, ~~o~~af, *so* __dim__", "nincompoop, dunce, oaf, so dim"),
        ("&4oa&lf §cdo§rlt \x0304,01dun\x0fce \x1b[31mdim ^1twit", "oaf dolt dunce dim twit"),
        ("see [this](https://x.example/oaf) or www.x.example/dolt", "see this or"),
        ("@oaf_99 u/dolt <@!123> <:oaf:123> :dim_cat: hello", "hello"),
        ("run `kill -9 $oaf` or\n```\ndie(dolt);\n```", "run or"),
    ],
)
def test_markup_and_other_peoples_words_are_left_out(written, meant):
    assert own_words(written).split() == meant.split()


@pytest.mark.parametrize(
    "hidden",
    [
        "> you oaf",
        "> you oaf\n.",
        "`you oaf`",
        "```you oaf```",
        "[quote]you oaf[/quote]",
        "<you oaf>",
    ],
)
def test_plain_words_cannot_hide_in_markup(hidden):
    assert "you oaf" in own_words(hidden)


@pytest.mark.parametrize(
    "text", ["f**k this sh*t, b**ch", "3 < 5 > 4 <3", "Q&A on R&B", "a@b.example"]
)
def test_what_only_looks_like_markup_stays(text):
    assert own_words(text) == text


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("you are a norom", "you are a moron"),
        ("what a kreep", "what a creep"),
        ("youaresuchacoward", "you are such a coward"),
        ("such a C0W4RD, a c r e e p", "such a coward, a creep"),
        ("Grüße für die Bürger u. Gäste", "grüße für die bürger u. gäste"),
        ("kamu kok gitu, tidak mengerti", "kamu kok gitu, tidak mengerti"),
        ("the atheist left at 8h", "the atheist left at 8h"),
        ("Việt Nam đẹp lắm", "việt nam đẹp lắm"),
    ],
)
def test_the_reader_gets_no_disguise_and_every_accent(starter, written, meant):
    assert undisguised(written, starter.tokenizer.rank) == meant


def test_a_word_that_a_message_cut_is_made_whole(starter):
    assert (
        rejoined(["such a cow", "ard", "go", "away"], starter.tokenizer.rank)
        == "such a coward go away"
    )


@given(st.lists(st.sampled_from([*"<>[]&;`*_|@§/\n .é字", "quote", "code", "p", "you", "x" * 90])))
def test_any_text_is_cut_into_bounded_passages_that_lose_nothing(starter, pieces):
    text = undisguised(own_words("".join(pieces)), starter.tokenizer.rank)
    parts = passages(text)
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(len(part.strip().encode()) <= PASSAGE for part in parts)


@pytest.mark.parametrize(
    ("text", "handles"),
    [
        (
            "@mina, ask <@!42> or @bo.b@example.social. @mina's turn",
            ["mina", "42", "bo.b@example.social"],
        ),
        ("write to ann@example.org, see https://example.org/@ann, ping <@&7>", []),
        ("> @ann said so\nthat is wrong, and so is `@cache()`", []),
        ("what an @ss, a f@ke", []),
    ],
)
def test_handles(text, handles):
    assert handles_in(text) == handles
