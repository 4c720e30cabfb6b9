"""Equality of alerts and of state, up to the rounding of floats between batch shapes."""

import msgspec
import pytest

from streams.alerts import Alert


def _split(alert):
    fields = msgspec.to_builtins(alert)
    numbers = [fields.pop("score"), *sorted(item.pop("weight") for item in fields["evidence"])]
    for item in fields["evidence"]:
        item["words"] = bool(item["words"])
    fields["evidence"].sort(key=lambda item: item["comment_id"])
    return fields, numbers


def in_threads(alerts):
    """Which comment tips a campaign depends on the lag between partitions."""
    return [alert for alert in alerts if alert.kind == "thread"]


def targets_of_campaigns(alerts):
    return {alert.target_user_id for alert in alerts if alert.kind == "campaign"}


def as_released(alerts):
    """Each session's first alert, with only the fields that release 0.1.0 had."""
    first = [msgspec.structs.astuple(a)[:10] for a in in_threads(alerts) if a.status == "raised"]
    return [
        Alert(*fields, [msgspec.structs.replace(item, session_id=None) for item in evidence])
        for *fields, evidence in first
    ]


def assert_same_alerts(found, expected):
    found, expected = (
        {alert.alert_id: _split(alert) for alert in each} for each in (found, expected)
    )
    assert found.keys() == expected.keys()
    for name, (fields, numbers) in expected.items():
        assert found[name][0] == fields
        assert found[name][1] == pytest.approx(numbers, abs=1.1e-3)


def state_of(session):
    """All but the source offsets and the encodings."""
    fields = msgspec.structs.asdict(session)
    del fields["offsets"]
    fields["window"] = [msgspec.structs.astuple(entry)[:8] for entry in session.window]
    fields["remarks"] = [(r.id_hash, r.incident, r.attacks, r.aim) for r in session.remarks]
    fields["incidents"] = [
        (each.key, each.target, *msgspec.structs.astuple(each.standing)[:5])
        for each in session.incidents
    ]
    return fields
