import math

import msgspec
import numpy as np
import pytest

from streams.detect.alerting.policy import Policy
from streams.detect.drift.monitor import Monitor
from streams.events import Comment
from streams.offline.drift import DriftScan
from streams.offline.scan import Scan
from tests.support.traffic import SMALL_TALK, START, conversations, in_slang, said
from ucd_core.bundle import load_model


@pytest.fixture(scope="module")
def fitted(fitted_folder):
    """Language is measured by the small network, so the reader would only add time."""
    return load_model(fitted_folder, reading="off")


def drifts(model, events):
    return list(DriftScan(Scan(model, Policy()), cool_down=3600).run([events]))


def alarms(monitor, levels, start=0):
    noise = np.random.default_rng(start).normal(0, 0.4, (len(levels), 3))
    found = (
        monitor.update(ts, (row + level).tolist())
        for ts, (row, level) in enumerate(zip(noise, levels, strict=True), start)
    )
    return [drift.ts for drift in found if drift]


def test_new_language_is_drift_within_300_sessions(fitted):
    changed = START + 30 * 500
    (drift,) = drifts(
        fitted,
        conversations(500, seed=1) + in_slang(conversations(300, seed=2, name="t", start=changed)),
    )
    assert drift.ts > changed


def test_volume_and_one_viral_thread_are_not_drift(fitted):
    rush = conversations(400, seed=2, name="t", length=(1, 4))
    rush = [msgspec.structs.replace(e, ts=START + 20_000 + (e.ts - START) / 50) for e in rush]
    viral = in_slang(said("viral", SMALL_TALK * 600, start=START + 21_000, every=1))
    assert drifts(fitted, conversations(500, seed=1) + rush + viral) == []


def test_a_daily_rhythm_is_not_drift():
    assert alarms(Monitor(0), [0.12 * math.sin(at / 300) for at in range(12_000)]) == []


def test_a_change_during_the_cool_down_waits_for_its_end():
    first, second = alarms(Monitor(cool_down=1500), [0] * 500 + [1] * 500 + [2] * 1500)
    assert 500 < first < 650
    assert second == first + 1500


def test_a_restored_monitor_carries_on_and_a_nan_does_not_blind_it():
    before = Monitor(0)
    assert alarms(before, [0] * 600) == []
    after = Monitor(0, before.history, before.last_alarm, before.held)
    after.update(600, [math.nan] * 3)
    assert alarms(after, [1] * 100, start=601)


def endless(events, chats, start):
    """The comments, a session at a time, dealt out to a few chats that run side by side."""
    comments = [event for event in events if isinstance(event, Comment)]
    comments.sort(key=lambda event: event.session_id)
    return [
        Comment(start + 2 * at, f"chat{at % chats}", f"{start}-{at}", event.user_id, event.text)
        for at in range(len(comments) // chats * chats)
        for event in [comments[at % chats * (len(comments) // chats) + at // chats]]
    ]


@pytest.mark.parametrize("chats", [1, 25])
def test_chats_that_never_end_are_followed(fitted, chats):
    before = endless(conversations(500, seed=1), chats, START)
    after = endless(in_slang(conversations(100, seed=2)), chats, before[-1].ts + 1)
    assert drifts(fitted, before) == []
    (drift,) = drifts(fitted, before + after)
    assert drift.ts > before[-1].ts
