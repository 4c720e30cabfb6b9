from streams.detect.clock import Roster
from streams.detect.policy import Policy
from streams.detect.session import Header
from streams.offline import scan
from streams.settings import DAY
from tests.support.traffic import START, said

NOW = START + 400 * DAY


def touch(roster, name, count, ts, at):
    roster.touch([Header(1, f"{name}{n}", "", ts, ts) for n in range(count)], at, NOW)


def test_wild_times_neither_close_nor_freeze_the_others():
    roster = Roster(7 * DAY, grace=1)
    for step in range(20):
        touch(roster, f"sane{step}-", 20, START, step)
        touch(roster, "future", 3, 3.2e10, step)
        touch(roster, "past", 3, 0, step)
    assert sorted(roster.evict(100)) == ["past0", "past1", "past2"]
    touch(roster, "later", 99, START + 8 * DAY, 100)
    assert len(roster.evict(100)) == 400


def test_a_backfill_beside_live_traffic_stays_while_it_is_active():
    roster = Roster(7 * DAY, grace=600)
    touch(roster, "live", 99, NOW, 0)
    touch(roster, "old", 5, START, 0)
    assert roster.evict(599) == []
    assert len(roster.evict(601)) == 5


def test_a_quiet_partition_still_closes_its_sessions():
    roster = Roster(7 * DAY, grace=1)
    touch(roster, "last", 2, START, 0)
    roster.clock.idle(8 * DAY, NOW)
    assert len(roster.evict(2)) == 2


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
