"""What users stored must open in every later release. Add fixtures; never rewrite these."""

import subprocess
from hashlib import sha256
from pathlib import Path

import msgspec
import pytest

from streams.alerts import Alert
from streams.bus.kafka import records
from streams.cli.files import SAMPLE
from streams.detect import session_format as stored
from streams.detect.graph import edges
from streams.detect.pipeline import Pipeline
from streams.events import Delete, Follow
from tests.support.cluster import UCD, environment, write_events
from tests.support.compare import as_released, assert_same_alerts
from tests.support.lines import events_in
from tests.support.traffic import INSULTS, START, said
from ucd_core.bundle import load_model
from ucd_core.errors import UcdError

ONE = Path(__file__).parent / "fixtures/format-1"


def test_a_session_opens_whole_and_carries_on(starter):
    session = stored.unpack((ONE / "session.msgpack").read_bytes())
    assert [entry.text for entry in session.window] == INSULTS[:3]
    assert (session.owner, session.likes, session.offsets) == ("owner", 7, {1: 41})
    assert [each.standing.level for each in session.incidents] == [2]
    assert stored.pack(stored.unpack(stored.pack(session))) == stored.pack(session)
    pipeline = Pipeline(starter)
    pipeline.sessions["s"] = session
    assert pipeline.process(said("s", INSULTS[:4])) == []
    assert session.count == 3  # the fourth was deleted before it came
    (cleared,) = pipeline.process([Delete(START + 999, "s")])
    first, last = (
        f"s\0{session.episode:.3f}\0{end}".encode() for end in ("raised\x001", "cleared\x002")
    )
    assert [cleared.incident_id, cleared.alert_id] == [
        sha256(n).hexdigest()[:24] for n in (first, last)
    ]


def test_an_edge_and_a_control_record_open():
    assert edges.unpack((ONE / "edge.msgpack").read_bytes()) == Follow(START, "a", "b")
    active = records.unpack((ONE / "active.msgpack").read_bytes(), records.Active)
    assert active == records.Active("ucd-2", ("ucd-1", "starter"), True, START)


def test_a_model_opens_and_gives_the_score_that_it_gave():
    pipeline = Pipeline(load_model(ONE / "model"))
    pipeline.process([Follow(START, "a", "s-u0"), *said("s", INSULTS)])
    (snapshot,) = pipeline.inspect([pipeline.sessions["s"]])
    assert snapshot.score == pytest.approx(float((ONE / "score.txt").read_text()), abs=1e-4)


def test_the_first_starter_runs_with_no_reader_and_says_what_it_said(release, tmp_path):
    marked_up = said("marked", [f"<p>{text} ||x||</p>" for text in INSULTS[:2]])
    files = [SAMPLE, write_events(tmp_path / "e.jsonl", marked_up)]
    then = subprocess.check_output([*UCD, "scan", *files], cwd=release, env=environment())
    pipeline = Pipeline(load_model(release / "ucd_core/starter/model", reading="always"))
    now = pipeline.process([event for path in files for event in events_in(path)])
    then = msgspec.json.Decoder(Alert).decode_lines(then)
    assert_same_alerts(as_released(now), as_released(then))
    assert len(as_released(now)) == 4
    assert not any(entry.read for each in pipeline.sessions.values() for entry in each.window)


@pytest.mark.parametrize(
    ("name", "unpack"),
    [
        ("session", stored.unpack),
        ("session", stored.peek),
        ("edge", edges.unpack),
        ("active", lambda data: records.unpack(data, records.Active)),
    ],
)
def test_a_newer_format_is_refused_by_name(name, unpack):
    newer = (ONE / f"{name}.msgpack").read_bytes().replace(b"\x01", b"\x09", 1)
    with pytest.raises(UcdError, match="has format 9"):
        unpack(newer)
