import pytest

from streams.detect.explanation import explanation_of
from streams.detect.pipeline import Pipeline
from streams.events import Delete
from tests.support.traffic import INSULTS, SMALL_TALK, START, said, thread

A, B, C, D, *_ = INSULTS
CASES = {
    "a pile-on aims at the owner": (
        "owner",
        [f"x: {A}", f"y: {B}", f"x: {C}"],
        ["x", "y"],
        "owner",
    ),
    "the victim answers back": (
        "owner",
        [f"x: {A}", "owner: fuck off you asshole", f"x: {B}", f"owner>2: {C}", f"x: {D}"],
        ["x"],
        "owner",
    ),
    "a friend replies to the bully": (
        "owner",
        [f"x: {A}", f"friend>0: {B}", f"x: {C}", f"x: {D}"],
        ["x"],
        "owner",
    ),
    "a friend defends with no reply": (
        "owner",
        [f"x: {A}", f"x: {B}", "friend: leave her alone you pathetic idiot"],
        ["x"],
        "owner",
    ),
    "a friend rebukes the bully": (
        "owner",
        [f"x: {A}", f"x: {B}", "friend>1: back off, that is enough", f"friend: {C}"],
        ["x"],
        "owner",
    ),
    "a friend names both": (
        None,
        [f"x@v: {A}", f"x@v: {B}", f"friend: @x {C}, and @v is worth ten of you"],
        ["x"],
        "v",
    ),
    "replies name the target": (
        "owner",
        ["v: i liked it", f"x>0: {A}", f"y>0: {B}", f"v>1: {C}", f"x>3: {D}"],
        ["x", "y"],
        "v",
    ),
    "mentions name the target": ("owner", [f"x@v: {A}", f"y@v: {B}", f"x@v: {C}"], ["x", "y"], "v"),
    "the owner attacks a guest": (
        "owner",
        ["v: not my taste", f"owner>0: {A}", f"owner>0: {B}"],
        ["owner"],
        "v",
    ),
    "joining in by replying to the bully": (
        "owner",
        [f"x: {A}", "y>0: yeah she is such an ugly cow", f"x: {B}"],
        ["x", "y"],
        "owner",
    ),
    "turn order names the target": (
        None,
        ["a: hi", "b: hey", "v: my turn", f"x: {A}", "v: what", f"x: {B}", "v: ok", f"x: {C}"],
        ["x"],
        "v",
    ),
    "a crowd with no cue has no target": (
        None,
        ["a: hi", "b: hey", "c: hello", f"x: {A}", f"x: {B}", f"x: {C}"],
        ["x"],
        None,
    ),
    "scattered attacks have no target": (
        "owner",
        [f"x@a: {A}", f"x@b: {B}", f"x@c: {C}"],
        ["x"],
        None,
    ),
    "whoever had just spoken may be the one answering": (
        None,
        ["a: hi", "b: hey", "v: my turn", f"x: {A}", f"v: {B}", f"x: {C}"],
        ["x"],
        "v",
    ),
    "one insult and a storm of answers names nobody": (
        None,
        [f"v@x: {A}", *(f"{user}@v: {text}" for user, text in zip("xyzxy", INSULTS, strict=False))],
        [],
        None,
    ),
    "a third person is not the owner": (
        "owner",
        ["x: he is such a stupid pig", "x: that guy is a worthless idiot"],
        ["x"],
        None,
    ),
}


@pytest.mark.parametrize(("owner", "lines", "aggressors", "target"), CASES.values(), ids=CASES)
def test_roles(starter, owner, lines, aggressors, target):
    pipeline = Pipeline(starter)
    assert pipeline.process(thread("s", lines, owner))
    found = explanation_of(pipeline, pipeline.sessions["s"])
    assert (found.aggressors, found.target_user_id) == (aggressors, target)


def test_deleting_the_evidence_lowers_the_score_far_more_than_deleting_other_comments(starter):
    events = said("s", SMALL_TALK * 2 + INSULTS[:3])

    def score_without(names):
        pipeline = Pipeline(starter)
        alerts = pipeline.process(events + [Delete(START + 999, "s", name) for name in names])
        return alerts, pipeline.inspect([pipeline.sessions["s"]])[0].score

    alerts, whole = score_without([])
    evidence = [item.comment_id for item in alerts[-1].evidence]
    assert score_without(evidence)[1] < whole - 0.5
    assert score_without([f"c{at}" for at in range(len(evidence))])[1] > whole - 0.05


def test_evidence_quotes_what_was_written_and_names_the_words(starter):
    texts = ["You are an 1D10T", "such a m o r o n"]
    evidence = Pipeline(starter).process(said("s", texts))[0].evidence
    assert {item.text: item.words[0] for item in evidence} == {texts[0]: "idiot", texts[1]: "moron"}
