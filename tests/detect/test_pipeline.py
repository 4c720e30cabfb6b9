import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streams.detect import session_format as stored
from streams.detect.pipeline import Pipeline
from streams.detect.reviews import quiet
from streams.detect.scoring.house_rules import MOST_FIRED
from streams.detect.sessions.remarks import MOST_INCIDENTS, MOST_REMARKS, Incident, Remark, Standing
from streams.detect.sessions.window import REMEMBERED_IDS, WINDOW
from streams.events import MAX_META_BYTES, Comment, Delete, Post
from streams.settings import DAY
from tests.support.compare import assert_same_alerts, state_of
from tests.support.traffic import INSULTS, SMALL_TALK, START, conversations, follows, said

EVENTS = conversations(14, seed=5, hostile=0.6) + conversations(
    6, seed=6, hostile=0.9, start=START + 30 * DAY
)


def statuses(model, events):
    return [alert.status for alert in Pipeline(model).process(events)]


@pytest.fixture(scope="module")
def reference(fitted):
    pipeline = Pipeline(fitted)
    return pipeline, pipeline.process(follows(300) + EVENTS)


@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_batches_repeats_other_sessions_and_storage_never_change_the_alerts(
    fitted, reference, seed
):
    rng, stream = random.Random(seed), []
    for at, event in enumerate(EVENTS):
        stream.append(event)
        if rng.random() < 0.2:
            stream.append(rng.choice(EVENTS[: at + 1]))
        if rng.random() < 0.1:
            stream += said(f"junk{at}", ["hello"], start=rng.choice([0, 3.2e10]))
    pipeline, found = Pipeline(fitted), []
    pipeline.process(follows(300))
    while stream:
        size = rng.choice([1, 3, 20, 200])
        found += pipeline.process(stream[:size])
        del stream[:size]
        pipeline.sessions = {n: stored.unpack(stored.pack(s)) for n, s in pipeline.sessions.items()}
    assert len(found) == len(reference[1])
    assert_same_alerts(found, reference[1])
    assert all(
        state_of(pipeline.sessions[n]) == state_of(s) for n, s in reference[0].sessions.items()
    )


def test_skipping_what_cannot_alert_changes_no_alert(fitted, reference):
    assert {alert.status for alert in reference[1]} >= {"raised", "escalated"}
    assert_same_alerts(
        Pipeline(fitted, on_scored=lambda _: None).process(follows(300) + EVENTS), reference[1]
    )


def test_a_streamed_score_equals_one_from_scratch(starter):
    streamed, fresh = Pipeline(starter), Pipeline(starter)
    final = said("s", [*SMALL_TALK, *INSULTS[:2]])
    drafts = [msgspec.structs.replace(final[2], text="hello"), *said("s", INSULTS[4:], first=50)]
    edit = msgspec.structs.replace(final[2], ts=START + 999)
    for event in [
        *drafts,
        *reversed(final),
        edit,
        Delete(START + 2000, "s", "c50"),
        Delete(START + 2000, "s", "c51"),
    ]:
        streamed.process([event])
    fresh.process(final)
    scores = [each.inspect([each.sessions["s"]])[0].score for each in (streamed, fresh)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_an_alert_is_raised_escalated_cleared_and_can_come_back(starter):
    attack = said("s", SMALL_TALK * 2 + INSULTS * 2, [*"abcdefghij", *"x" * 12])
    deletes = [Delete(START + 900, "s", event.comment_id) for event in attack[10:]]
    alerts = Pipeline(starter).process(attack + deletes + said("s", INSULTS[:3], ["x"], first=60))
    assert [alert.status for alert in alerts] == ["raised", "escalated", "cleared", "escalated"]
    assert len({alert.alert_id for alert in alerts}) == 4
    assert {alert.incident_id for alert in alerts} == {alerts[0].alert_id}


def test_an_alert_that_keeps_coming_back_stops_at_ten_and_ends_cleared(starter):
    rounds = [said("s", INSULTS[:2], ["x"], first=2 * n) for n in range(9)]
    events = [e for each in rounds for e in (*each, Delete(each[-1].ts + 1, "s"))]
    assert statuses(starter, events) == ["raised", "cleared", *["escalated", "cleared"] * 4]


def test_a_moderator_who_deletes_the_session_clears(starter):
    attack = said("s", INSULTS[:3])
    assert statuses(starter, [*attack, Delete(START + 500, "s"), *attack])[-1] == "cleared"


def test_an_unsent_insult_counts_even_if_the_delete_comes_first_and_under_a_new_model(starter):
    pipeline, (first, second) = Pipeline(starter), said("s", INSULTS[:2], ["x"])
    assert not pipeline.process([Delete(START + 5, "s", "c0", "author"), first, first])
    assert INSULTS[0].encode() not in stored.pack(pipeline.sessions["s"])
    pipeline.sessions["s"].model = "another"
    assert [alert.status for alert in pipeline.process([second])] == ["raised"]


def test_kind_comments_do_not_clear_an_alert(starter):
    assert "cleared" not in statuses(starter, said("s", INSULTS + SMALL_TALK * 40))


def test_a_delete_may_come_before_its_comment(starter):
    attack = said("s", INSULTS)
    assert (
        statuses(starter, [Delete(START + 900, "s", e.comment_id) for e in attack] + attack) == []
    )


def test_a_week_of_silence_starts_a_new_episode(starter):
    events = said("s", INSULTS) + said("s", INSULTS, start=START + 8 * DAY, first=10)
    raised = [
        alert for alert in Pipeline(starter).process(events + events) if alert.status == "raised"
    ]
    assert len({alert.alert_id for alert in raised}) == len(raised) == 2


def test_a_late_post_corrects_the_owner(starter):
    pipeline = Pipeline(starter)
    pipeline.process(said("s", SMALL_TALK))
    assert pipeline.sessions["s"].owner == "s-u0"
    pipeline.process([Post(START - 60, "s", "author")])
    assert pipeline.sessions["s"].owner == "author"


def test_one_attack_raises_nothing_but_ranks_above_none(starter):
    pipeline = Pipeline(starter)
    assert not pipeline.process(
        said("one", [INSULTS[0], *SMALL_TALK * 30])
        + said("none", SMALL_TALK * 30)
        + said("alone", INSULTS[:1])
    )
    one, none = pipeline.inspect([pipeline.sessions["one"], pipeline.sessions["none"]])
    assert one.score > 2 * none.score


def test_filler_between_attacks_does_not_hide_them(starter):
    texts = [text for insult in INSULTS for text in (insult, *SMALL_TALK * 40)]
    (alert, *_) = Pipeline(starter).process(said("s", texts, every=2))
    assert {item.text for item in alert.evidence} <= set(INSULTS)


def test_a_huge_thread_has_a_bounded_stored_size(starter):
    pipeline, sizes = Pipeline(starter), []
    for wave in range(3):
        pipeline.process(said("s", SMALL_TALK * 1000, first=10_000 + wave * 5000, every=0.1))
        sizes.append(len(stored.pack(pipeline.sessions["s"])))
    assert len(pipeline.sessions["s"].window) == WINDOW
    assert max(sizes) < 1.05 * sizes[0]


def test_endless_abuse_of_many_people_has_a_bounded_account(skimming):
    pipeline = Pipeline(skimming)
    pipeline.process(said("raid", INSULTS * 60))
    pipeline.process(said("many", [f"@v{n} {INSULTS[0]}" for n in range(2 * MOST_INCIDENTS)]))
    raid, many = pipeline.sessions.values()
    assert (len(raid.remarks), len(many.incidents)) == (MOST_REMARKS, MOST_INCIDENTS)


def test_the_largest_window_fits_in_a_record(starter):
    from streams.bus.kafka.clients import LARGEST_VALUE

    pipeline, name = Pipeline(starter), "😀" * 250
    meta = {"url": "x" * (MAX_META_BYTES - 10)}
    pipeline.process(
        Comment(START, name, f"{name}{n}", name, "😀" * 10_000, name, [name] * 99, name, meta)
        for n in range(WINDOW + 1)
    )
    session = pipeline.sessions[name]
    session.remarks = [Remark(2**62, name, START, 1, 1, 1, True, name)] * MOST_REMARKS
    session.incidents = [Incident(1, START, START, name, standing=Standing(name))] * MOST_INCIDENTS
    session.meta = meta
    for entry in session.window:
        entry.fired = (("always", "😀" * 64),) * MOST_FIRED
    assert len(stored.pack(session)) + 20 * REMEMBERED_IDS + 2 * quiet.MOST_BYTES < LARGEST_VALUE


def test_a_very_long_comment_is_read_to_its_end(starter):
    texts = ["The minutes of the meeting are attached. " * 2000 + insult for insult in INSULTS[:3]]
    (alert, *_) = Pipeline(starter).process(said("s", texts))
    assert any(alert.evidence[0].text.endswith(insult) for insult in INSULTS)


def test_a_swap_encodes_again_lazily_and_raises_nothing_twice(starter, fitted):
    pipeline = Pipeline(starter)
    assert pipeline.process(said("s", INSULTS, ["x"]) + said("idle", SMALL_TALK))
    pipeline.model = fitted
    assert pipeline.process(said("s", INSULTS, ["x"], first=10)) == []
    assert (pipeline.sessions["s"].model, pipeline.sessions["idle"].model) == (
        fitted.version,
        starter.version,
    )
    assert pipeline.sessions["s"].window[0].hostility == pytest.approx(
        fitted.encode(INSULTS).cues[0, 0], abs=1e-5
    )
