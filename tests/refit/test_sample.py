from collections import Counter

from streams.detect.alerting.policy import Policy
from streams.detect.sessions.window import WINDOW
from streams.events import Delete
from streams.refit import sample
from streams.refit.reservoir import sample_of
from tests.support.traffic import SMALL_TALK, START, conversations, said


def test_no_user_or_thread_fills_the_sample_and_deleted_text_is_not_in_it(skimming):
    spam = [e for n in range(200) for e in said(f"spam{n}", SMALL_TALK * 2, users=["spammer"])]
    deleted = [*said("d", ["a regretted remark", "fine"]), Delete(START + 99, "d", "c0")]
    chosen, _ = sample_of(skimming, Policy(), [spam + said("viral", SMALL_TALK * 500) + deleted])
    entries = [entry for snapshot in chosen for entry in snapshot.window]
    assert Counter(entry.user_id for entry in entries)["spammer"] == sample.MOST_BY_ONE_USER
    assert sum(entry.user_id.startswith("viral") for entry in entries) == WINDOW
    assert [entry.text for entry in entries if entry.user_id.startswith("d-")] == ["fine"]


def test_the_sample_is_bounded(skimming, monkeypatch):
    monkeypatch.setattr(sample, "MOST_COMMENTS", 300)
    chosen, _ = sample_of(skimming, Policy(), [conversations(300)])
    assert 300 <= sum(len(snapshot.window) for snapshot in chosen) < 300 + WINDOW
