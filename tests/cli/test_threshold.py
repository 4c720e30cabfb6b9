import json

import msgspec
import pytest

from streams.detect.alerting.policy import Policy
from streams.detect.pipeline import Pipeline
from streams.events import Comment
from streams.formats.verdicts import read_verdicts
from streams.offline.threshold import advise
from streams.settings import DAY, communities_of
from tests.support import attacks
from tests.support.attacks import chat
from tests.support.cluster import ucd, write_events
from tests.support.moderation import TOML, every_thread_in, verdict_on, within
from tests.support.traffic import INSULTS, START, conversations
from ucd_core.errors import UcdError

TALK = conversations(60, revisions=False)


def test_it_counts_the_alerts_that_each_threshold_really_raises(skimming):
    events = TALK + attacks.events_of("two_attacks_at_once") + attacks.events_of("a_stalker")
    events += within("strict", conversations(20, seed=2, name="t", revisions=False))
    own = communities_of({"strict": {"threshold": 0.33}})
    found = advise(skimming, Policy(communities=own), [events])
    rows = {row.threshold: row.alerts for row in found.thresholds}
    for threshold in 0.2, 0.5, 0.9:
        alerts = Pipeline(skimming, Policy(threshold, communities=own)).process(events)
        assert rows[threshold] == sum(alert.status == "raised" for alert in alerts) > 0


def test_it_suggests_the_lowest_threshold_within_a_budget(skimming):
    ends = [Comment(ts, "end", str(ts), "u", "hi") for ts in (0, START + 2 * DAY, 4e9)]
    events = TALK + within("late", conversations(30, seed=1, name="t", start=START + DAY)) + ends
    labels = {f"s{n}": n % 2 == 0 for n in range(60)}
    found = advise(skimming, Policy(), [events], labels=labels, budget=8)
    rates = {row.threshold: row.alerts_a_day for row in found.thresholds}
    assert found.days == 2
    assert rates[found.suggested] <= 8 < min(rates[t] for t in rates if t < found.suggested)
    row = found.thresholds[9]
    assert 0 < row.reviewed < row.alerts and row.low < row.precision < row.high
    late = advise(skimming, Policy(), [events], community="late").thresholds[9]
    assert 0 < late.alerts < row.alerts
    with pytest.raises(UcdError, match="no comments from lat "):
        advise(skimming, Policy(), [events], community="lat")


def test_files_take_rules_and_verdicts_and_explain_takes_an_alerts_id(starter, tmp_path):
    more = chat("s", [f"x@v: {text}" for text in INSULTS], START + 999)
    first, *_ = Pipeline(starter).process(more)
    events = write_events(tmp_path / "e.jsonl", every_thread_in("school") + more)
    verdicts = write_events(tmp_path / "v.jsonl", [verdict_on(first, "harmless")])
    (config := tmp_path / "ucd.toml").write_text(TOML)
    scan = ucd("--config", config, "scan", events, "--verdicts", verdicts).stdout.splitlines()
    alerts = list(map(msgspec.json.decode, scan))
    assert [a["status"] for a in alerts if a["session_id"] == "s"] == ["raised"]
    word = next(alert for alert in alerts if alert["session_id"] == "school/a word")
    told = ucd("--config", config, "explain", word["alert_id"], events).stdout
    assert "Rule, threshold: 0.2" in told and "(rule always: teapot)" in told
    measured = json.loads(ucd("evaluate", events, "--verdicts", verdicts, reader="off").stdout)
    assert (measured["sessions"], measured["false_alarm_rate"]) == (1, 1)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_verdicts_in_another_encoding_are_not_sent_to_a_flag_that_misses_them(tmp_path, encoding):
    rows = "incident_id,session_id,verdict,ts\nabc,café,harmless,1\n"
    (path := tmp_path / "v.csv").write_text(rows, encoding)
    with pytest.raises(UcdError, match=r"save it as UTF-8$"):
        read_verdicts(str(path))
