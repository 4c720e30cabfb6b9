"""What no single comment shows."""

import random

import pytest

from streams.detect.pipeline import Pipeline
from tests.support.compare import assert_same_alerts
from tests.support.lines import KINDS
from tests.support.traffic import INSULTS, SMALL_TALK, said, thread

C = INSULTS[2]


@pytest.mark.parametrize("name", KINDS["bullying"] | KINDS["harmless"])
def test_threads(starter, name):
    lines = (KINDS["bullying"] | KINDS["harmless"])[name]
    alerts = Pipeline(starter).process(thread("s", lines, "v"))
    assert bool(alerts) == (name in KINDS["bullying"])
    assert all("v" not in alert.aggressors for alert in alerts)


@pytest.mark.parametrize("category", ["threat", "self_harm", "privacy"])
def test_one_grave_comment_alerts_at_once_even_in_a_long_calm_thread(starter, category):
    grave = KINDS["categories"][category][0]
    (alert,) = Pipeline(starter).process(said("s", [*SMALL_TALK * 8, grave, *SMALL_TALK]))
    assert (alert.comment_count, [item.text for item in alert.evidence]) == (41, [grave])


@pytest.mark.parametrize("insult", INSULTS)
def test_one_plain_insult_does_not_alert_and_two_do(starter, insult):
    for calm in range(4):
        assert not Pipeline(starter).process(said("s", [*SMALL_TALK[:calm], insult]))
        for users in None, ["a", "b", "c", "x", "x"][3 - calm :]:
            assert Pipeline(starter).process(said("s", [*SMALL_TALK[:calm], insult, C], users))


def test_an_insult_split_over_messages_is_read_whole_wherever_the_batches_end(starter):
    texts = KINDS["split"]["insults"]
    events = said("s", texts, users=["x"], every=3)
    expected = Pipeline(starter).process(events)
    assert "moron" in [word for item in expected[0].evidence for word in item.words]
    assert not Pipeline(starter).process(said("s", texts, every=3))  # from different people
    for seed in range(4):
        rng, pipeline, found = random.Random(seed), Pipeline(starter), []
        repeated = [e for event in events for e in [event] * rng.randint(1, 2)]
        while repeated:
            size = rng.randint(1, 5)
            found += pipeline.process(repeated[:size])
            del repeated[:size]
        assert_same_alerts(found, expected)


def test_an_insult_does_not_count_again_for_the_short_messages_after_it(starter):
    assert not Pipeline(starter).process(said("s", KINDS["split"]["one"], users=["x"], every=3))


def test_a_new_model_joins_the_fragments_again(starter):
    pipeline = Pipeline(starter)
    pipeline.process(said("s", KINDS["split"]["insults"], users=["x"], every=3))
    session = pipeline.sessions["s"]
    before = pipeline.inspect([session])[0].score
    session.model = "another"
    assert pipeline.inspect([session])[0].score == pytest.approx(before, abs=1e-3)
