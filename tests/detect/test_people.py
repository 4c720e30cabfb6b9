"""The people table, fed with notices, so that no test here depends on what the model reads."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streams.bus.kafka.clients import LARGEST_VALUE
from streams.detect.alerting.policy import Policy
from streams.detect.erasure import Erasures
from streams.detect.graph.follows import Graph
from streams.detect.people import person
from streams.detect.people.campaigns import Judge
from streams.detect.people.notices import Audience, Retraction, Sighting
from streams.detect.people.rules import MONTH
from streams.detect.people.table import Arrival, People
from streams.detect.pipeline import Pipeline
from streams.events import Comment, Delete, Follow, Profile
from streams.settings import DAY
from streams.stored import digest
from tests.support import attacks
from tests.support.traffic import INSULTS, SMALL_TALK, START

HOUR = 3600


def seen(users, every, target="v", start=START, weight=0.9, name="s"):
    return [
        Sighting(target, f"{name}{n}", "c", start + n * every, user, weight, False, [], f"text {n}")
        for n, user in enumerate(users)
    ]


def audience(tens, start, end, target="v"):
    step = (end - start) / tens
    return [Audience(target, f"a{start}-{n // 5}", str(n), start + n * step) for n in range(tens)]


def judge(*follows, threshold=0.5):
    graph = Graph()
    for user, target in follows:
        graph.apply(Follow(START, user, target))
    return Judge(Policy(threshold), graph, "m")


def alerts_of(notices, by=None, people=None):
    people = People() if people is None else people
    return [alert for _, alert in people.apply(notices, by or judge(), Arrival())]


def erased(user):
    return Erasures(b"k", {digest(b"k", user): START + 99 * DAY}, 1)


def in_order(notices):
    return sorted(notices, key=lambda notice: notice.ts)


def test_a_brigade_alerts_sooner_and_a_mutual_friend_later():
    three, ring = seen("abc", HOUR, weight=0.7), [("a", "b"), ("b", "c")]
    assert not alerts_of(three)
    assert alerts_of(three, judge(*ring))
    assert not alerts_of(three, judge(*ring, *((user, "v") for user in "abc")))
    four = seen("xxxx", DAY)
    assert alerts_of(four, judge(("x", "v")))
    assert not alerts_of(four, friends := judge(("x", "v"), ("v", "x")))
    assert alerts_of(seen("x" * 12, DAY), friends)


def test_history_sets_what_is_usual_but_only_up_to_a_cap():
    def today(share, usual):
        days = [(START + day * DAY, share if day == 10 else usual) for day in range(11)]
        notices = [each for start, _ in days for each in audience(20, start, start + DAY)]
        for start, part in days:
            haters = [f"{start}-{n}" for n in range(round(200 * part))]
            notices += seen(haters, DAY / 200 / (part or 1), start=start, name=str(start))
        return [alert.ts - START for alert in alerts_of(in_order(notices))]

    assert min(today(0.07, usual=0)) > 10 * DAY
    assert not today(0.07, usual=0.06)
    slowly = []
    for day in range(1, 25):
        start, haters = START + day * DAY, attacks.crowd(day, f"{day}-")
        slowly += audience(5, start, start + DAY)
        slowly += seen(haters, DAY / day, start=start, name=f"{day}-")
    assert alerts_of(in_order(slowly))


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_lag_and_repeats_neither_lose_nor_invent_a_campaign(seed):
    rng, haters = random.Random(seed), attacks.crowd(60)
    notices = seen("x" * 12, 2 * DAY, "stalked") + seen(haters[:12], HOUR / 2, "mobbed")
    notices += seen(haters[:5], 9 * DAY, "unlucky") + seen("x" * 12, 20 * DAY, "seldom")
    partitions = [in_order(notices)[n::4] for n in range(4)]
    rng.shuffle(partitions)
    lagged = [each for part in partitions for each in part + rng.sample(part, 4)]
    found = [alert.target_user_id for alert in attacks.raised(alerts_of(lagged), "campaign")]
    assert sorted(found) == ["mobbed", "stalked"]


def test_a_very_popular_target_has_a_bounded_record_that_still_shows_who_returns():
    people, name = People(), "😀" * 240
    notices = audience(3000, START, START + 20 * DAY)
    notices += seen([f"{name}{n}" for n in range(1000)], DAY / 50, name=name)
    notices += seen("xxxxx", 2 * DAY, start=START + 5 * DAY, name="own")
    alerts = alerts_of(in_order(notices), people=people)
    assert {tuple(alert.aggressors) for alert in alerts} == {("x",)}
    assert len(people.loaded["v"].rows) <= person.MOST_ROWS + person.MOST_SPARED
    assert len(people._targets) < 100
    flood = seen([f"{name}{n}" for n in range(500)], 1, name=name, start=START + 21 * DAY)
    for each in flood:
        each.text, each.comment_id = "😀" * 10_000, name
    assert 1 < len(alerts_of(flood, people=people)) < 10
    assert len(person.pack(people.loaded["v"])) < LARGEST_VALUE / 2


def test_only_a_moderator_or_an_erasure_clears():
    def after(removed):
        gone = [Retraction(None, f"s{n}", None, START + MONTH, removed) for n in range(5)]
        return alerts_of([*seen("xxxxx", DAY), *gone, *seen("xxxxx", DAY)], people=people)

    people = People()
    assert [alert.status for alert in after(removed=False)] == ["raised"]
    assert b"text" not in person.pack(people.loaded["v"])
    assert [(alert.status, alert.reason) for alert in after(True)] == [("cleared", "deleted")]


@pytest.mark.parametrize("user", ["the stalker", "the target"])
def test_an_erasure_clears_the_campaign_and_leaves_no_id(user):
    people = People()
    (first,) = alerts_of(seen(["the stalker"] * 5, DAY, "the target"), people=people)
    assert not people.erase(erased("a stranger"), judge())
    ((_, last),) = people.erase(erased(user), judge())
    assert (last.status, last.reason, last.incident_id) == ("cleared", "erased", first.incident_id)
    assert user not in repr(last)
    assert (len(people), people._targets) == (0, {})


def test_text_goes_after_the_gap_and_the_rest_after_a_month_unless_it_has_just_come():
    people = People()
    (alert,) = alerts_of(seen("xxxx", 4 * DAY), people=people)
    assert sorted(item.text for item in alert.evidence) == ["", "text 1", "text 2"]
    people.sweep(START + 12 * DAY, 7 * DAY, heard_by=0)
    assert [each.text for _, each in people.loaded["v"].sightings()] == ["", "", "text 2", "text 3"]
    people.sweep(START + 99 * DAY, 7 * DAY, heard_by=-1)
    assert [each.text for _, each in people.loaded["v"].sightings()] == [""] * 4
    people.sweep(START + MONTH + DAY, 7 * DAY, heard_by=0)
    assert len(people.loaded["v"].rows) == 3
    people.sweep(START + 99 * DAY, 7 * DAY, heard_by=0)
    assert (len(people), people._targets) == (0, {})


def test_a_campaign_after_a_quiet_month_is_a_new_one():
    alerts = alerts_of(seen("xxxx", DAY) + seen("yyyy", DAY, start=START + 2 * MONTH, name="t"))
    assert [(a.status, a.aggressors, a.comment_count) for a in alerts] == [
        ("raised", [user], 3) for user in "xy"
    ]


def test_a_delete_finds_a_sighting_whose_session_has_closed(starter):
    pipeline, events = Pipeline(starter), attacks.posts("v", attacks.one_each("xxxx"), DAY, calm=0)
    assert [alert.status for alert in pipeline.process(events)] == ["raised"]
    pipeline.sessions.clear()
    deletes = [Delete(START + 20 * DAY, event.session_id, "c0") for event in events[::2]]
    assert [alert.status for alert in pipeline.process(deletes)] == ["cleared"]


def test_kind_mentions_of_a_well_known_account_make_room_for_rude_ones(skimming):
    texts = [INSULTS[n % 6] if n % 40 == 39 else SMALL_TALK[n % 5] for n in range(800)]
    events = [Comment(START + n, f"s{n}", "c", f"u{n}", f"@star {t}") for n, t in enumerate(texts)]
    assert Pipeline(skimming).process(events)
    assert not Pipeline(skimming).process([Profile(START, "star", 50_000), *events])
