import contextlib
import json

import jsonschema
import msgpack
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streams.detect.pipeline import Pipeline
from streams.events import MAX_TEXT, Comment, decode, from_fields
from streams.schemas import alert_schema, event_schema
from streams.wire import MAX_RECORD_BYTES, BadEvent
from tests.support.traffic import INSULTS, said

GOOD = {
    "type": "comment",
    "session_id": "7",
    "comment_id": "1",
    "user_id": "2",
    "ts": 1735689600,
    "text": "hi",
}
ENCODERS = [lambda fields: json.dumps(fields).encode(), msgpack.packb]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text(max_size=30),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize("encode", ENCODERS)
@pytest.mark.parametrize(
    "change",
    [
        {},
        {"session_id": 7, "user_id": 2},
        {"ts": 1735689600000},
        {"ts": 1735689600000000},
        {"ts": 1735689600000000000},
        {"ts": 20250101000000},
        {"ts": "1 Jan 2025 00:00 UTC"},
        {"ts": "2025-01-01T00:00:00"},
        {"ts": "2025-01-01T01:00:00+01:00"},
        {"ts": "1735689600"},
        {"unknown": [1]},
        {"reply_to": None, "mentions": None},
    ],
)
def test_equivalent_forms_decode_alike_and_fit_the_schema(encode, change):
    assert decode(encode(GOOD | change)) == Comment(1735689600.0, "7", "1", "2", "hi")
    jsonschema.validate(GOOD | change, event_schema())


@pytest.mark.parametrize("encode", ENCODERS)
def test_a_map_with_no_type_is_a_comment(encode):
    bare = {name: value for name, value in GOOD.items() if name != "type"}
    assert decode(encode(bare)) == from_fields(bare) == decode(encode(GOOD))
    jsonschema.validate(bare, event_schema())


def test_a_data_frames_gap_is_null():
    assert decode(json.dumps(GOOD | {"reply_to": float("nan")}).encode()).reply_to is None


def test_half_an_emoji_is_replaced():
    cut = GOOD | {"text": "hi \ud83d"}
    assert decode(json.dumps(cut).encode()).text == from_fields(cut).text == "hi \ufffd"


@pytest.mark.parametrize(
    "ts",
    [
        "2025-01-31 09:30:00 UTC",
        "2025/01/31 09:30",
        "31 Jan 2025 09:30:00",
        "31.01.2025 09:30",
        "1/31/25, 9:30\u202fAM",
        "31-Jan-25 09:30 AM",
        "2025年1月31日 09:30",
        "31/Jan/2025:09:30:00 +0000",
        "Fri, 31 Jan 2025 04:30:00 EST",
        "Fri Jan 31 2025 10:30:00 GMT+0100 (Central European Standard Time)",
        "2025-01-31 10:30:00 UTC+1",
        "2025-01-31 15:00:00 +0530 IST",
        "2025-01-31T10:30:00+01:00[Europe/Paris]",
        "20250131093000",
        "20250131093000000",
        "202501310930",
        "1738315800000000000",
    ],
)
def test_dates_as_people_and_programs_write_them(ts):
    assert from_fields(GOOD | {"ts": ts}).ts == 1738315800


@pytest.mark.parametrize(
    ("ts", "reason"),
    [
        ("09:30 01.02.25", "ambiguous"),
        ("2025-01-31 09:30 IST", "time zone"),
        *((ts, "whole date") for ts in ["09:30", "Jan 2025", "31 Jan", "yesterday", "9" * 30]),
        ("31 Jan 2025 09:30 +9900", "whole date"),
    ],
)
def test_a_date_that_would_be_a_guess_is_refused(ts, reason):
    with pytest.raises(BadEvent, match=reason):
        from_fields(GOOD | {"ts": ts})


@given(st.lists(st.sampled_from([*"0123456789:/.,-+ TZ", "JAN", "PM", "GMT", "2025", "9" * 12])))
def test_no_date_crashes_the_decoder(parts):
    with contextlib.suppress(BadEvent):
        assert from_fields(GOOD | {"ts": "".join(parts)}).ts <= 1e11


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (None, "empty"),
        (b"\xff\xfe", "malformed"),
        (b"[1]", "object"),
        (b'{"x":' + b"[" * 100_000, "nested"),
        (b"\x81\xa1x" + b"\x91" * 100_000, "nested"),
        (b" " * (MAX_RECORD_BYTES + 1), "limit"),
        (json.dumps(GOOD).encode().replace(b"hi", b"\xe9"), "UTF-8"),
        (msgpack.packb(GOOD | {"ts": float("nan")}), "ts"),
        (msgpack.packb(GOOD | {"ts": "01/02/2025"}), "ambiguous"),
        (msgpack.packb(GOOD | {"text": None}), "text"),
        (msgpack.packb(GOOD | {"text": "a" * (MAX_TEXT + 1)}), "text"),
        (msgpack.packb(GOOD | {"user_id": True}), "user_id"),
        (msgpack.packb(GOOD | {"type": "private words"}), r"^Unknown event type - at `\$.type`$"),
        (msgpack.packb({"type": "follow", "user_id": "a", "ts": 1}), "target_id"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_has_a_reason(record, reason):
    with pytest.raises(BadEvent, match=reason):
        decode(record)


@settings(max_examples=500)
@given(st.sampled_from(ENCODERS), st.integers(0, 90), st.binary(max_size=12), st.integers(0, 100))
def test_no_bytes_crash_the_decoder(encode, at, junk, skip):
    record = encode(GOOD)
    try:
        assert decode(record[:at] + junk + record[at + skip :]).ts < 3e11
    except BadEvent as error:
        assert str(error)


@settings(max_examples=300)
@given(
    st.sampled_from(ENCODERS),
    st.dictionaries(st.sampled_from([*GOOD, "reply_to", "mentions", "likes"]), VALUES, max_size=2),
)
def test_whatever_decodes_can_be_scored(starter, encode, change):
    with contextlib.suppress(BadEvent):
        event = decode(encode(GOOD | change))
        assert Pipeline(starter).process([event, *said(event.session_id, INSULTS, first=5)])


def test_alerts_fit_their_schema(starter):
    alert = msgspec.to_builtins(Pipeline(starter).process(said("s", INSULTS))[0])
    jsonschema.validate(alert, alert_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(alert | {"status": "new"}, alert_schema())


FRAME = b"\x00\x00\x00\x01\x07"


@pytest.mark.parametrize("change", [{}, {"user_id": 2, "ts": "2025-01-01T00:00:00"}])
def test_json_in_a_schema_registrys_frame_is_read(change):
    assert decode(FRAME + json.dumps(GOOD | change).encode()) == decode(json.dumps(GOOD).encode())


@pytest.mark.parametrize(
    "record",
    [
        FRAME + b"\x0ecomment\x027\x021\x04hi",
        FRAME + b"\x00\x0a\x07comment\x12\x017",
        FRAME + b"{\x04hi",
        FRAME + b"2",
        FRAME[:3],
        b"\xc3\x01" + bytes(range(8)) + b"\x0ecomment",
        b"\x03\x00" + bytes(range(16)) + b"\x0ecomment",
        b"\x0a\x07comment\x12\x017",
    ],
    ids=["Avro", "Protobuf", "brace", "digit", "cut off", "single object", "Glue", "bare Protobuf"],
)
def test_other_frames_are_refused_by_name(record):
    with pytest.raises(BadEvent, match="Avro and Protobuf are not read"):
        decode(record)
