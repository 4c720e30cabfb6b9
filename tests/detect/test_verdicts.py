from itertools import count

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streams import verdicts
from streams.api import BadEvent, Detector
from streams.detect.alerting.policy import Policy
from streams.detect.erasure import Erasures
from streams.detect.pipeline import Pipeline
from streams.detect.reviews import records
from streams.detect.reviews.precision import Judged, Tally, interval, precision_of
from streams.detect.reviews.table import Reviews
from streams.formats.verdicts import read_verdicts
from streams.offline.scan import Scan
from streams.settings import DAY
from streams.stored import digest
from streams.verdicts import Verdict
from tests.support import attacks
from tests.support.attacks import THREAT, A, B, C, D, campaigns, chat
from tests.support.compare import in_threads
from tests.support.moderation import SLUR, verdict_on
from tests.support.traffic import INSULTS, START
from ucd_core.errors import UcdError

MORE = [f"x@v: {text}" for text in INSULTS * 2]


class Chat:
    """One session in which `x` has insulted `v`, and raised an alert."""

    def __init__(self, model, opening=(A, B)):
        self.pipeline, self._numbers, self._ts = Pipeline(model), count(), START
        *_, self.alert = self.say([f"x@v: {text}" for text in opening])

    def say(self, lines, after=600):
        self._ts += after
        return self.pipeline.process(chat("s", lines, self._ts, numbers=self._numbers))

    def judge(self, word, later=1):
        self.pipeline.take([verdict_on(self.alert, word, later)])
        return self


def test_harmless_quiets_the_same_people_both_ways_and_for_weeks(starter):
    assert Chat(starter).say(MORE)
    quiet = Chat(starter).judge("harmless")
    assert quiet.say(MORE) == []
    assert quiet.say([f"v@x: {text}" for text in INSULTS], after=2 * DAY) == []
    for _ in range(2):
        quiet.say(attacks.filler(3), after=5 * DAY)
    assert quiet.say(MORE) == []
    assert [a.target_user_id for a in quiet.say([f"x@w: {C}", f"x@w: {D}"])] == ["w"]


@pytest.mark.parametrize("line", [f"x@v: {THREAT}", f"x@v: {SLUR}", f"y@v: {D}"])
def test_it_alerts_again_when_things_get_clearly_worse(starter, line):
    quiet = Chat(starter).judge("harmless")
    assert quiet.say(MORE) == []
    (alert,) = quiet.say([line])
    assert (alert.status, alert.incident_id) == ("escalated", quiet.alert.incident_id)


def test_those_who_joined_before_the_verdict_are_among_the_same_people(starter):
    talk = Chat(starter)
    talk.say([f"y@v: {C}", *MORE])
    assert talk.say(third := [f"z@v: {text}" for text in (A, B, C)]) == []
    assert talk.judge("harmless").say(third) == []


def test_a_verdict_is_not_counted_against_what_came_after_it(starter):
    talk = Chat(starter).judge("harmless")
    assert talk.say([f"x@v: {THREAT}"])[0].categories[0] == "threat"
    assert [each.category for each in talk.pipeline.reviews.judged.values()] == ["insult"]


def test_a_threat_that_was_judged_harmless_may_be_repeated(starter):
    assert Chat(starter, [THREAT]).judge("harmless").say([f"x@v: {THREAT}"] * 6) == []


def test_the_latest_verdict_stands_in_whatever_order_they_come(starter):
    assert Chat(starter).judge("harmless", 1).judge("bullying", 2).say(MORE)
    assert Chat(starter).judge("bullying", 2).judge("harmless", 1).say(MORE)
    assert not Chat(starter).judge("harmless", 2).judge("bullying", 1).say(MORE)


def test_a_quiet_ends_with_its_retention_or_an_erasure(starter):
    quiet = Chat(starter).judge("harmless")
    quiet.pipeline.policy = Policy(verdicts_last=300)
    assert quiet.say(MORE)
    pipeline, erasures = Chat(starter).judge("harmless").pipeline, erasing("v")
    erasures.scrub(pipeline.sessions["s"], START + DAY)
    pipeline.reviews.erase(erasures)
    assert "v" not in pipeline.sessions["s"].users()
    assert not pipeline.reviews.judged and not any(pipeline.reviews.loaded.values())


def erasing(user):
    return Erasures(b"key", {digest(b"key", user): START + DAY}, 1)


@pytest.mark.parametrize("closed", [False, True])
def test_harmless_takes_an_incident_out_of_its_campaign(starter, closed):
    events = attacks.posts("v", [[("x", A), ("x", B)], [("x", C)], [("x", D)]], 600)
    early = [event for event in events if event.ts < START + 1200]

    def after(*words):
        (alert,) = (pipeline := Pipeline(starter)).process(early)
        pipeline.sessions = {} if closed else pipeline.sessions
        pipeline.take([verdict_on(alert, word, later) for later, word in enumerate(words)])
        return campaigns(pipeline.process(events[len(early) :]))

    assert after() and after("bullying") and after("harmless", "bullying")
    assert after("harmless") == []


def test_one_harmless_thread_does_not_excuse_the_rest_of_a_campaign(starter):
    pipeline, remarks = Pipeline(starter), [[("x", A), ("x", B)], [("x", C)], [("x", D)]]
    thread, _ = pipeline.process(attacks.posts("v", remarks, 600))
    pipeline.take([verdict_on(thread, "harmless")])
    (again,) = pipeline.process(
        attacks.posts("v", attacks.one_each("x" * 8), 600, start=START + DAY)
    )
    assert (again.status, thread.session_id in again.sessions) == ("escalated", False)
    assert again.comment_count == len(again.sessions)


def test_a_campaign_found_harmless_stays_quiet_for_that_account_and_not_for_another(starter):
    pipeline = Pipeline(starter)
    (alert,) = pipeline.process(attacks.posts("v", attacks.one_each("xxx"), 600))
    pipeline.take([verdict_on(alert, "harmless")])
    assert (
        pipeline.process(attacks.posts("v", attacks.one_each("x" * 8), 600, start=START + DAY))
        == []
    )
    again, *_ = pipeline.process(
        attacks.posts("v", attacks.one_each("yyy"), 600, start=START + 3 * DAY)
    )
    assert (again.status, again.incident_id) == ("escalated", alert.incident_id)
    assert "y" in again.aggressors


@pytest.mark.parametrize("later", [1, -DAY], ids=["by its time", "dated before its alert"])
def test_a_file_of_verdicts_acts_in_its_place_among_the_events(starter, later):
    events = chat("s", MORE)
    first, *more = Pipeline(starter).process(events)
    scan = Scan(starter, Policy())
    found = [a for each in scan.run([events], [verdict_on(first, "harmless", later)]) for a in each]
    assert more and [alert.alert_id for alert in in_threads(found)] == [first.alert_id]


def test_the_api_takes_verdicts():
    detector, events = Detector(), list(map(msgspec.json.encode, chat("s", MORE)))
    (alert,) = detector.process(events[:2])
    fields = {"incident_id": alert.incident_id, "session_id": "s", "ts": "2026-01-01T00:00:00Z"}
    with pytest.raises(BadEvent, match="verdict 0: `verdict` must be"):
        detector.add_verdicts([fields | {"verdict": "fine"}])
    detector.add_verdicts([fields | {"verdict": "harmless"}])
    assert detector.process(events[2:]) == []


def test_verdicts_are_read_from_json_lines_and_from_a_spreadsheet(tmp_path):
    (lines := tmp_path / "v.jsonl").write_text(
        '\ufeff{"incident_id": "a", "session_id": 7, "verdict": "harmless", "ts": 175e10}\r\n\n'
    )
    (table := tmp_path / "v.csv").write_text(
        "Incident ID;session_id;Verdict;ts\na;7; Harmless;2025-06-15T15:06:40Z\nb;8;;\n"
    )
    expected = [Verdict("a", "7", "harmless", START)]
    assert read_verdicts(str(lines)) == read_verdicts(str(table)) == expected
    lines.write_text('{"session_id": 7, "verdict": "harmless", "ts": 1}')
    with pytest.raises(UcdError, match=r"line 1: .*incident_id"):
        read_verdicts(str(lines))


def test_a_review_is_stored_whole_and_outlasts_an_alert_with_no_verdict(starter):
    pipeline, reviews = Pipeline(starter), Reviews()
    alerts, _, examples = pipeline.scorer.run(pipeline.apply(chat("a", MORE) + chat("b", MORE)))
    parts = [verdict_on(alerts[0], "harmless"), *examples, *records.briefs_of(alerts)]
    sent = [records.unpack_part(records.pack_part(part)) for part in parts]
    assert [ruling.session_id for ruling in reviews.apply(sent * 2, heard=10)] == ["a"]
    review = records.unpack(records.pack(reviews.loaded[alerts[0].incident_id]))
    assert review.example.score == max(each.score for each in examples) > alerts[0].score
    assert not any(word.encode() in records.pack(review) for word in A.split()[3:])
    reviews.sweep(alerts_from=11, verdicts_from=9)
    assert list(filter(None, reviews.loaded.values())) == [review]
    reviews.sweep(alerts_from=11, verdicts_from=11)
    assert not reviews.judged


def test_precision_is_told_by_community_and_category_with_wilsons_interval():
    assert [interval(8, 10), interval(0, 3)] == [(0.8, 0.49, 0.943), (0, 0, 0.562)]
    first = [Judged(True, True, "a", "threat"), Judged(False, True, "a", "insult")]
    second = [Judged(False, True, None, "insult"), Judged(True, False)]
    rows = precision_of(map(Tally.of, (first, second)))
    assert [(r.community, r.category, r.verdicts, r.precision) for r in rows] == [
        *[(None, None, 3, 0.333), (None, "insult", 2, 0), (None, "threat", 1, 1)],
        *[("a", None, 2, 0.5), ("a", "insult", 1, 0), ("a", "threat", 1, 1)],
    ]


ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text()
    | st.binary(),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)


@given(st.sampled_from(Verdict.__struct_fields__), ANYTHING)
def test_any_record_is_a_verdict_that_can_be_stored_or_is_refused(field, value):
    fields = {"incident_id": "a", "session_id": "s", "verdict": "harmless", "ts": 1, field: value}
    try:
        verdict = verdicts.decode(msgspec.msgpack.encode(fields))
    except BadEvent:
        return
    assert records.unpack_part(records.pack_part(verdict)) == verdict
