import msgspec
import pytest

from streams.api import Detector
from streams.detect import session_format
from streams.detect.alerting.policy import Policy
from streams.detect.explanation import explanation_of
from streams.detect.pipeline import Pipeline
from streams.events import Delete, Post, from_fields
from streams.settings import communities_of, load_settings
from streams.wire import BadEvent
from tests.support import attacks
from tests.support.attacks import A, B, C, D, campaigns, raised
from tests.support.compare import assert_same_alerts, in_threads
from tests.support.moderation import RULES, SLUR, every_thread_in, within
from tests.support.traffic import INSULTS, START, said, thread
from ucd_core.errors import UcdError
from ucd_core.text.wordlist import WordList

POLICY = Policy(communities=communities_of(RULES))


def alerted(alerts, community):
    return {a.session_id.split("/")[1] for a in in_threads(alerts) if a.community == community}


def test_each_community_gets_its_own_alerts_whatever_the_batches(starter):
    events = every_thread_in("school", "arena", "other")
    alerts = (pipeline := Pipeline(starter, POLICY)).process(events)
    assert alerted(alerts, "other") == {"insults", "a threat", "a bot", "worms"}
    assert alerted(alerts, "school") == {"one insult", "insults", "a threat", "a word", "worms"}
    assert alerted(alerts, "arena") == {"a threat"}
    assert {(a.community, a.threshold) for a in in_threads(alerts)} == {
        *[("school", 0.2), ("arena", 0.5), ("other", 0.5)]
    }
    word = next(alert for alert in alerts if alert.session_id == "school/a word")
    assert [item.words[0] for item in word.evidence] == ["teapot"] * len(word.evidence)

    singly, found = Pipeline(starter, POLICY), []
    for event in events:
        found += singly.process([event])
        stored = session_format.pack(singly.sessions[event.session_id])
        singly.sessions[event.session_id] = session_format.unpack(stored)
    assert_same_alerts(in_threads(found), in_threads(alerts))

    def explained(name):
        return explanation_of(pipeline, pipeline.sessions[name])

    assert explained("school/a word").comments[1].rules == ["always: teapot"]
    assert explained("school/a word").rules == ["threshold: 0.2, in the place of 0.5"]
    assert explained("school/a bot").comments[0].rules == ["exempt"]
    assert explained("arena/worms").comments[0].rules == ["never: pathetic little worm"]
    assert explained("arena/worms").comments[0].text == A
    assert "category that its community wants" in explained("arena/insults").reason


def test_an_attack_alerts_once_it_has_a_wanted_category_and_shows_that_first(starter):
    lines = [f"x@v: {text}" for text in (*INSULTS, SLUR)]
    (alert,) = Pipeline(starter, POLICY).process(within("arena", thread("s", lines)))
    assert (alert.status, alert.evidence[0].text, alert.categories[0]) == (
        "raised",
        SLUR,
        "identity",
    )


@pytest.mark.parametrize("rules", [{"never": ["moron", "idiot"]}, {"exempt": ["x"]}])
def test_short_messages_do_not_get_round_a_rule_nor_does_a_new_model(starter, fitted, rules):
    events = said("s", ["you", "moron", "idiot", "mo", "ron", "moron", "idiot"], ["x"], every=5)
    assert Pipeline(starter).process(events)
    pipeline = Pipeline(starter, Policy(communities=communities_of({"*": rules})))
    assert pipeline.process(events) == []
    pipeline.model = fitted
    assert pipeline.inspect([pipeline.sessions["s"]])[0].score < 0.2


@pytest.mark.parametrize(
    ("phrase", "text", "rest"),
    [
        ("noob", "Such a N00B, sorry", "Such a , sorry"),
        ("noob", "noob,idiot", ", idiot"),
        ("git gud", "just GIT gud mate", "just mate"),
        ("菜鸟", "你这个菜鸟啊", "你这个啊"),
        ("1488", "ends in 1488", "ends in"),
        ("1488", "ends in 1489", None),
        ("gay", "my muslim friend", None),
        ("ass", "the class assistant", None),
        ("god", "a good day", None),
    ],
)
def test_a_listed_phrase_is_found_as_whole_words(starter, phrase, text, rest):
    listed, rank = WordList([phrase]), starter.tokenizer.rank
    assert listed.found_in(text, rank) == ([phrase] if rest else [])
    assert listed.without(text, rank) == (rest or text)


def test_a_session_keeps_its_first_community_and_meta_is_passed_on(starter):
    post = Post(START - 1, "s", "v", meta={"url": "post", "title": "t"})
    comments = said("s", [D, B], ["x"])
    for comment, community in zip(comments, ("first", "second"), strict=True):
        comment.community, comment.meta = community, {"url": comment.comment_id}
    alert, cleared = Pipeline(starter).process([post, *comments, Delete(START + 99, "s")])
    assert (alert.community, alert.meta) == (
        "first",
        {"url": alert.evidence[0].comment_id, "title": "t"},
    )
    assert (cleared.community, cleared.meta) == ("first", post.meta)


def test_a_campaign_follows_its_communitys_rules_and_has_none_where_they_differ(starter):
    def stalking(*communities):
        events = attacks.posts(
            "v", [[("x", (B, C, D)[n % 3])] for n in range(len(communities))], 600
        )
        for event in events:
            event.community = communities[int(event.session_id[-1])]
            event.meta = {"url": event.session_id} if isinstance(event, Post) else None
        return raised(Pipeline(starter, POLICY).process(events), "campaign")

    (alert,) = stalking("school", "school", "school")
    assert (alert.community, alert.threshold) == ("school", 0.2)
    assert alert.meta == {"url": alert.evidence[0].session_id}
    assert [(a.community, a.threshold) for a in stalking("school", "a", "b")] == [(None, 0.5)]
    assert campaigns(stalking(*["arena"] * 5)) == []


def test_meta_becomes_strings_and_has_a_limit():
    fields = {"type": "post", "session_id": "s", "user_id": "u", "ts": 1, "community": 7}
    post = from_fields(fields | {"meta": {"n": 3, "gone": None, "tags": ["é"]}})
    assert (post.community, post.meta) == ("7", {"n": "3", "tags": '["é"]'})
    with pytest.raises(BadEvent, match="`meta` is over the limit"):
        from_fields(fields | {"meta": {"url": "x" * 3000}})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("treshold = 0.3", r"communities.a.treshold: a community may set threshold"),
        ("threshold = 3", "communities.a.threshold: .* less than 1"),
        ('categories = ["rude"]', "'threat', 'self_harm'"),
        ('always = "word"', "expected a list"),
        ('never = ["@bot"]', "handles and links are not read"),
    ],
)
def test_a_mistake_in_a_communitys_table_is_named(tmp_path, line, message):
    (file := tmp_path / "ucd.toml").write_text(f"[communities.a]\n{line}\n")
    with pytest.raises(UcdError, match=message):
        load_settings(file)


def test_the_api_takes_communities():
    events = map(msgspec.json.encode, every_thread_in("arena"))
    assert alerted(Detector(communities=RULES).process(events), "arena") == {"a threat"}
