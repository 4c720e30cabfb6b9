import msgspec
import pytest

from streams.api import Detector, UcdError
from streams.detect.alerting.policy import Policy
from streams.detect.sessions.idle import IdleTracker
from streams.detect.sessions.window import Header
from streams.offline import scan
from streams.settings import DAY
from tests.support.traffic import START, said

NOW = START + 400 * DAY


def touch(idle_tracker, name, count, ts, at):
    idle_tracker.touch([Header(1, f"{name}{n}", "", ts, ts) for n in range(count)], at, NOW)


def test_wild_times_neither_close_nor_freeze_the_others():
    idle_tracker = IdleTracker(7 * DAY, grace=1)
    for step in range(20):
        touch(idle_tracker, f"sane{step}-", 20, START, step)
        touch(idle_tracker, "future", 3, 3.2e10, step)
        touch(idle_tracker, "past", 3, 0, step)
    assert sorted(idle_tracker.evict(100)) == ["past0", "past1", "past2"]
    touch(idle_tracker, "later", 99, START + 8 * DAY, 100)
    assert len(idle_tracker.evict(100)) == 400


def test_a_backfill_beside_live_traffic_stays_while_it_is_active():
    idle_tracker = IdleTracker(7 * DAY, grace=600)
    touch(idle_tracker, "live", 99, NOW, 0)
    touch(idle_tracker, "old", 5, START, 0)
    assert idle_tracker.evict(599) == []
    assert len(idle_tracker.evict(601)) == 5


def test_a_quiet_partition_still_closes_its_sessions():
    idle_tracker = IdleTracker(7 * DAY, grace=1)
    touch(idle_tracker, "last", 2, START, 0)
    idle_tracker.stream_time.idle(8 * DAY, NOW)
    assert len(idle_tracker.evict(2)) == 2


def test_a_long_scan_holds_few_sessions_and_scores_them_all(starter, monkeypatch):
    monkeypatch.setattr(scan, "GRACE_EVENTS", 200)
    scores = scan.Scores()
    run = scan.Scan(starter, Policy(gap=DAY), scores)
    days = (
        [e for n in range(50) for e in said(f"{day}-{n}", ["hi"], start=START + day * DAY)]
        for day in range(40)
    )
    assert max(len(run.pipeline.sessions) for _ in run.run(days)) <= 300
    assert len(scores.final) == 2000


def test_a_detector_closes_sessions_after_its_own_episode_gap(monkeypatch):
    monkeypatch.setattr(scan, "GRACE_EVENTS", 200)
    short, usual = Detector(episode_gap=600), Detector()
    for hour in range(20):
        events = [
            e for n in range(50) for e in said(f"{hour}-{n}", ["hi"], start=START + 3600 * hour)
        ]
        for detector in short, usual:
            detector.process(map(msgspec.json.encode, events))
    names = [f"{hour}-{n}" for hour in range(20) for n in range(50)]
    held = [sum(each.score(name) is not None for name in names) for each in (short, usual)]
    assert held[0] <= 300 < held[1] == 1000
    with pytest.raises(UcdError, match="episode_gap"):
        Detector(episode_gap=0)
