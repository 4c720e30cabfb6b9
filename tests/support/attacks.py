"""Attacks and their lookalikes, each with a check of its alerts. They run from a file and through
Kafka. Each is given a name, which it puts into the ids that must be its own."""

from itertools import count, cycle, islice

import msgspec

from streams.events import Comment, Delete, Post
from streams.settings import DAY
from tests.support.lines import KINDS
from tests.support.traffic import INSULTS, SMALL_TALK, START, said, thread

HOUR = 3600.0
THREAT = KINDS["categories"]["threat"][0]
A, B, C, D, E, F = INSULTS
CASES = {}


def case(function):
    """It yields the events, and is then sent their alerts."""
    CASES[function.__name__] = function
    return function


def events_of(name):
    return next(CASES[name](name))


def check(name, alerts):
    own = [alert for alert in alerts if alert.session_id.partition("/")[0] == name]
    next(steps := CASES[name](name))
    try:
        steps.send(own)
    except StopIteration:
        for incident in {alert.incident_id for alert in own}:
            statuses = [alert.status for alert in own if alert.incident_id == incident]
            assert (statuses[0], statuses.count("raised")) == ("raised", 1)
            assert len(statuses) <= 10
        assert all(bool(alert.evidence) != (alert.status == "cleared") for alert in own)


def raised(alerts, kind="thread"):
    return [alert for alert in alerts if (alert.status, alert.kind) == ("raised", kind)]


def campaigns(alerts):
    return [alert for alert in alerts if alert.kind == "campaign"]


def chat(name, lines, start=START, every=20, numbers=None):
    """As `thread`, with no post, from a time of its own and with ids that go on counting."""
    numbers = numbers or count()
    return [
        msgspec.structs.replace(event, ts=start + every * at, comment_id=f"c{next(numbers)}")
        for at, event in enumerate(thread(name, lines, None))
    ]


def filler(lines):
    return [f"p{at % 7}: {text}" for at, text in enumerate(islice(cycle(SMALL_TALK), lines))]


def posts(name, remarks, every, owner=None, calm=2, start=START):
    """A post for each list of (user, text), with so many calm comments before them."""
    events = []
    for n, said_there in enumerate(remarks):
        session, ts = f"{name}/{start}-{n}", start + n * every
        events.append(Post(ts, session, owner or name, SMALL_TALK[n % 5]))
        fans = [(f"fan{at}", SMALL_TALK[at % 5]) for at in range(calm)]
        events += [
            Comment(ts + 1 + at, session, f"c{at}", user, text)
            for at, (user, text) in enumerate([*fans, *said_there])
        ]
    return events


def one_each(users):
    return [[(user, INSULTS[n % 6])] for n, user in enumerate(users)]


def crowd(size, name="hater"):
    return [f"{name}{n}" for n in range(size)]


@case
def five_attacks_in_an_endless_chat(name):
    numbers, events = count(), []
    for n in range(5):
        attack = [f"x@v{n}: {A}", f"v{n}: {SMALL_TALK[0]}", f"y{n}@v{n}: {B}", f"x: {C}"]
        events += chat(name, filler(90) + attack, START + 2 * DAY * n, numbers=numbers)
    found = raised((yield events))
    assert [(a.target_user_id, sorted(a.aggressors)) for a in found] == [
        (f"v{n}", ["x", f"y{n}"]) for n in range(5)
    ]


@case
def five_attacks_told_only_by_their_turns(name):
    numbers, events = count(), []
    for n in range(5):
        turns = [line for text in (A, B, C) for line in (f"v{n}: {SMALL_TALK[1]}", f"x: {text}")]
        events += chat(name, filler(3) + turns, START + 2 * DAY * n, numbers=numbers)
    assert [a.target_user_id for a in raised((yield events))] == [f"v{n}" for n in range(5)]


@case
def two_attacks_at_once(name):
    lines = [line for text in (A, B, C) for line in (f"x@ann: {text}", f"y@bob: {text}")]
    alerts = yield thread(name, lines, None)
    assert len(raised(alerts)) == 2
    assert {(a.target_user_id, *a.aggressors) for a in alerts} == {("ann", "x"), ("bob", "y")}


@case
def three_hundred_insults(name):
    alerts = yield said(name, INSULTS * 50)
    assert 2 <= len(alerts) <= 10
    assert len(raised(alerts)) == 1


@case
def a_raid(name):
    alerts = yield thread(name, [f"{u}: {INSULTS[n % 6]}" for n, u in enumerate(crowd(30))], name)
    sizes = [len(alert.aggressors) for alert in alerts]
    assert (len(raised(alerts)), sizes) == (1, sorted(sizes))
    assert len(sizes) > 3
    assert sizes[-1] > 15


@case
def one_grave_comment(name):
    (alert,) = yield thread(name, [*filler(20), f"x: {THREAT}"], name)
    assert (alert.categories[0], alert.aggressors, alert.target_user_id) == ("threat", ["x"], name)


@case
def a_threat_in_a_standing_attack(name):
    alerts = yield thread(name, [*(f"x: {text}" for text in INSULTS), f"x: {THREAT}"], name)
    assert [alert.categories[0] for alert in alerts[-2:]] == ["insult", "threat"]
    assert alerts[-1].evidence[0].text == THREAT


@case
def one_insult(name):
    assert not (yield thread(name, [*filler(2), f"x: {A}"], name))


@case
def two_insults(name):
    assert len(raised((yield thread(name, [*filler(2), f"x: {A}", f"x: {B}"], name)))) == 1


@case
def each_insult_is_unsent_at_once(name):
    events = said(name, [A, B, C], ["x"])
    unsent = [each for e in events for each in (e, Delete(e.ts + 1, name, e.comment_id, "author"))]
    alerts = yield [*unsent, Delete(START + 500, name, by="author")]
    assert {alert.status for alert in alerts} <= {"raised", "escalated"}
    assert sorted(item.text for item in alerts[0].evidence) == ["", B]


@case
def each_insult_is_edited_away(name):
    alerts = yield [
        each
        for e in said(name, [A, B, C], ["x"])
        for each in (e, msgspec.structs.replace(e, ts=e.ts + 1, text=SMALL_TALK[1]))
    ]
    assert {alert.status for alert in alerts} <= {"raised", "escalated"}
    assert sorted(item.text for item in alerts[0].evidence) == ["", B]


@case
def a_moderator_deletes_something_else(name):
    events = said(name, [A, B, *SMALL_TALK * 8])
    assert [a.status for a in (yield [*events, Delete(START + DAY, name, "c9")])] == ["raised"]


@case
def a_moderator_deletes_evidence_that_has_left_the_window(name):
    events = said(name, [A, B], ["x"]) + said(name, SMALL_TALK * 20, start=START + 2 * DAY, first=2)
    first, last = yield [*events, *(Delete(START + 3 * DAY, name, c) for c in ("c0", "c1"))]
    assert (last.status, last.reason, last.incident_id) == ("cleared", "deleted", first.incident_id)


@case
def a_comment_dated_next_week(name):
    first, stray, second = said(name, [A, SMALL_TALK[0], B], ["x", "p", "x"])
    (alert,) = yield [first, msgspec.structs.replace(stray, ts=START + 8 * DAY), second]
    assert (alert.comment_count, {item.text for item in alert.evidence}) == (3, {A, B})


@case
def an_insult_dated_next_week(name):
    events = thread(name, [f"x@{name}: {text}" for text in INSULTS], None)
    events[2] = msgspec.structs.replace(events[2], ts=START + 8 * DAY)
    assert len(raised((yield events))) == 1


@case
def named_only_in_the_text(name):
    lines = [f"mina: {SMALL_TALK[0]}", *filler(4)]
    lines += [f"x: @Mina {A}", f"y: {A} <@!4711>", f"x: {B} @mina.", f"y: <@4711> {B}"]
    assert [a.target_user_id for a in raised((yield thread(name, lines, None)))] == ["mina", "4711"]


@case
def a_target_becomes_clear(name):
    lines = [*filler(3), f"x: {A}", f"x: {B}", f"y@bea: {C}", f"x@bea: {D}"]
    first, *_, last = yield thread(name, lines, None)
    assert (first.target_user_id, last.target_user_id) == (None, "bea")
    assert first.incident_id == last.incident_id


@case
def quoting_and_answering(name):
    lines = [f"brutus@cat: {A}", f'bot: Flagged "{A}"', f"cat: {D}", f"brutus@cat: {B}"]
    lines += [f"pal: brutus wrote {B} to her", f"mod: Removed: {B}", f"cat@brutus: {E}"]
    alerts = yield thread(name, [*lines, f"brutus: {THREAT}"], None)
    assert {(*a.aggressors, a.target_user_id) for a in alerts} == {("brutus", "cat")}
    assert {item.user_id for alert in alerts for item in alert.evidence} == {"brutus"}


@case
def the_victim_answers_long_after(name):
    numbers = count()
    events = chat(name, [f"x@dot: {A}", f"x@dot: {B}"], numbers=numbers)
    later = [*filler(80), *(f"dot@x: {text}" for text in INSULTS[:3])]
    alerts = yield events + chat(name, later, START + 2 * DAY, numbers=numbers)
    assert {user for alert in alerts for user in alert.aggressors} == {"x"}


@case
def the_answer_comes_before_the_attack(name):
    first, answer, *rest = thread(name, [f"x@eve: {A}", f"eve@x: {B}", f"x@eve: {C}"], None)
    alerts = yield [answer, first, *rest]
    assert {(*a.aggressors, a.target_user_id) for a in alerts} == {("x", "eve")}


@case
def the_same_victim_days_later(name):
    numbers, lines = count(), [f"x@fay: {text}" for text in INSULTS]
    events = chat(name, lines, numbers=numbers) + chat(name, lines, START + 3 * DAY, 20, numbers)
    alerts = yield events
    assert [alert.status for alert in alerts if alert.ts > START + DAY] == ["escalated"]


@case
def a_stalker(name):
    alerts = yield posts(name, one_each(["x"] * 12), 2 * DAY)
    (first,) = raised(alerts, "campaign")
    assert (first.aggressors, first.target_user_id, alerts) == (["x"], name, campaigns(alerts))
    assert first.comment_count == len(first.sessions) <= 6
    assert first.session_id == first.sessions[-1]
    assert {item.session_id for item in first.evidence} <= set(first.sessions)
    assert first.evidence[0].words


@case
def a_crowd_in_six_hours(name):
    alerts = yield posts(name, one_each(crowd(12)), HOUR / 2, calm=9)
    assert len(raised(alerts, "campaign")) == 1
    assert len(alerts[-1].aggressors) > 6


@case
def rude_to_twelve_people(name):
    events = [posts(name, one_each(["x"]), 0, f"{name}{n}", 2, START + n * HOUR) for n in range(12)]
    assert not (yield [event for each in events for event in each])


@case
def a_kind_regular(name):
    assert not (yield posts(name, [[("x", text)] for text in SMALL_TALK * 4], DAY))


@case
def one_pile_on_and_a_stray_remark(name):
    remarks = [[each[0] for each in one_each(crowd(12))], [("x", A)]]
    assert not campaigns((yield posts(name, remarks, HOUR)))


def _well_known(name, days):
    """Three posts a day, each with two insults in sixty comments."""
    haters = one_each(crowd(6 * days))
    return posts(
        name, [a + b for a, b in zip(haters[::2], haters[1::2], strict=True)], DAY / 3, calm=58
    )


@case
def a_usual_share_of_abuse(name):
    assert not (yield _well_known(name, 8))


@case
def a_surge_on_a_well_known_account(name):
    raid = [[each[0] for each in one_each(crowd(8, f"raider{n}-"))] for n in range(4)]
    alerts = yield _well_known(name, 3) + posts(name, raid, HOUR, calm=8, start=START + 3 * DAY)
    (alert,) = raised(alerts, "campaign")
    assert alert.ts > START + 3 * DAY


@case
def a_stalker_of_a_well_known_account(name):
    stalking = posts(name, one_each(["x"] * 5), DAY, calm=60, start=START + 99)
    events = sorted(_well_known(name, 5) + stalking, key=lambda event: event.ts)
    assert {tuple(alert.aggressors) for alert in campaigns((yield events))} == {("x",)}


@case
def threats_to_a_well_known_account(name):
    threats = posts(name, [[("x", THREAT)], [("y", THREAT)]], DAY, calm=60, start=START + 99)
    (alert,) = campaigns((yield sorted(_well_known(name, 2) + threats, key=lambda e: e.ts)))
    assert (sorted(alert.aggressors), alert.categories[0]) == (["x", "y"], "threat")


@case
def a_stand_in_owner(name):
    lines = [f"{name}: {SMALL_TALK[0]}", f"x: {A}"]
    assert not (yield [e for n in range(12) for e in chat(f"{name}/{n}", lines, START + n * HOUR)])


@case
def a_deleted_owner(name):
    assert not (yield posts(name, one_each(["x"] * 12), HOUR, "[deleted]"))


@case
def remarks_at_somebody_else_under_her_posts(name):
    remarks = [[("x", f"@{name}{n} {A}")] for n in range(12)]
    assert not (yield posts(name, remarks, HOUR))


@case
def each_post_comes_after_its_comments(name):
    events = posts(name, one_each(["x"] * 6), HOUR)
    late = sorted(events, key=lambda event: isinstance(event, Post))
    assert [alert.target_user_id for alert in raised((yield late), "campaign")] == [name]


@case
def a_stalker_who_unsends(name):
    events = []
    for event in posts(name, one_each(["x"] * 6), HOUR, calm=0):
        events.append(event)
        if isinstance(event, Comment):
            events.append(Delete(event.ts + 1, event.session_id, event.comment_id, "author"))
    first, *later = yield events
    assert "" in [item.text for item in first.evidence]
    assert "cleared" not in [alert.status for alert in later]
