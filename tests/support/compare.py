"""Equality of alerts and of state, up to the rounding of floats between batch shapes."""

import msgspec
import pytest


def _split(alert):
    fields = msgspec.to_builtins(alert)
    numbers = [fields.pop("score"), *sorted(item.pop("weight") for item in fields["evidence"])]
    for item in fields["evidence"]:
        item["words"] = bool(item["words"])
    fields["evidence"].sort(key=lambda item: item["comment_id"])
    return fields, numbers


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
    return fields
