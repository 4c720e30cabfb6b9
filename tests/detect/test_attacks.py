"""Incidents and campaigns, from a file. tests/broker/test_people.py has the same through Kafka."""

import csv
import json

import msgspec
import pytest

from streams.alerts import Alert
from streams.api import Detector
from streams.detect import session_format
from streams.detect.pipeline import Pipeline
from tests.support import attacks
from tests.support.cluster import ucd, write_events
from tests.support.compare import assert_same_alerts

OUT_OF_ORDER = (
    "a_comment_dated_next_week",
    "an_insult_dated_next_week",
    "the_answer_comes_before_the_attack",
)
"""They go through a pipe, as a file would be sorted."""


@pytest.fixture(scope="module")
def scanned(made_once):
    def scan(folder):
        events = [
            e for name in attacks.CASES if name not in OUT_OF_ORDER for e in attacks.events_of(name)
        ]
        piped = [event for name in OUT_OF_ORDER for event in attacks.events_of(name)]
        lines = write_events(folder / "p.jsonl", piped).read_text()
        file = write_events(folder / "e.jsonl", events)
        result = ucd("scan", file, "-", "--scores", folder / "s.csv", stdin=lines)
        (folder / "alerts.jsonl").write_text(result.stdout)

    return made_once("attacks", scan)


@pytest.fixture(scope="module")
def alerts(scanned):
    return msgspec.json.Decoder(Alert).decode_lines((scanned / "alerts.jsonl").read_bytes())


@pytest.mark.parametrize("name", attacks.CASES)
def test_from_a_file(alerts, name):
    attacks.check(name, alerts)


def test_the_same_one_event_at_a_time_with_repeats_and_through_storage(starter, alerts):
    names = [name for name in attacks.CASES if len(attacks.events_of(name)) < 150]
    pipeline, found = Pipeline(starter), []
    for event in (event for name in names for event in attacks.events_of(name)):
        found += pipeline.process([event, event])
        session = pipeline.sessions[event.session_id]
        pipeline.sessions[event.session_id] = session_format.unpack(session_format.pack(session))
    expected = [alert for alert in alerts if alert.session_id.partition("/")[0] in names]
    assert len(found) == len(expected)
    assert_same_alerts(found, expected)


def test_a_detector_is_not_misled_by_a_comment_dated_next_week():
    detector, name = Detector(), "a_comment_dated_next_week"
    events = map(msgspec.json.encode, attacks.events_of(name))
    attacks.check(name, [alert for event in events for alert in detector.process([event])])
    assert detector.score(name) > 0.5


def test_a_sessions_final_score_is_its_highest_incidents(scanned, alerts):
    with (scanned / "s.csv").open() as file:
        final = {row["session_id"]: float(row["final"]) for row in csv.DictReader(file)}
    name = "a_moderator_deletes_something_else"
    (alert,) = [alert for alert in alerts if alert.session_id == name]
    assert final[name] == pytest.approx(alert.score, abs=1e-4)
    assert final["a_moderator_deletes_evidence_that_has_left_the_window"] < 0.1
    assert 0.1 < final["one_insult"] < 0.5


def test_explain_lists_every_raider_and_user_both_sides(scanned):
    raid = json.loads(ucd("explain", "a_raid", scanned / "e.jsonl", "--json").stdout)
    assert sorted(raid["aggressors"]) == sorted(attacks.crowd(30))
    assert raid["incidents"][0]["aggressors"] == raid["aggressors"]
    events = attacks.events_of("a_stalker") + attacks.thread("t", [f"a_stalker@q: {attacks.A}"])
    shown = ucd("user", "a_stalker", write_events(scanned / "stalker.jsonl", events)).stdout
    assert "x -> a_stalker" in shown.splitlines()[0]
    assert "Received: 12 hostile comments in 12 sessions" in shown
    assert f"a_stalker -> q: {attacks.A}" in shown.partition("Sent: 1 ")[2]
