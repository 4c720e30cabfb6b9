import csv
import gzip
import io

import msgspec
import pytest

from streams.cli.files import SAMPLE
from streams.events import MAX_RECORD_BYTES
from streams.formats import Options, read_events
from streams.formats.labels import read_labels
from streams.formats.table import FIELDS
from tests.support.traffic import said
from ucd_core.errors import UcdError


def read(path, **options):
    problems = []
    events = [
        e for batch in read_events([str(path)], Options(**options), problems.append) for e in batch
    ]
    return events, [(problem.line, problem.reason) for problem in problems]


EVENTS = read(SAMPLE)[0] + said(
    "007", ['a "quoted"; line,\nand another', "  café\t", ""], users=["0042"]
)


def table(delimiter=",", ending="\n", rename=str, order=FIELDS):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending)
    writer.writerow(map(rename, order))
    for fields in msgspec.to_builtins(EVENTS):
        fields |= {
            "mentions": " ".join(fields.get("mentions", ())),
            "type": fields["type"].replace("comment", ""),
        }
        writer.writerow(fields.get(name, "") for name in order)
    return text.getvalue()


FORMS = {
    "clean.csv": table(),
    "tabs.tsv": table("\t"),
    "semicolons.csv": table(";"),
    "bom.CSV": "\ufeff" + table(),
    "crlf.csv": table().replace("\n", "\r\n"),
    "empty-rows.csv": table(ending="\n,,,\n\n"),
    "title.csv": 'Export of "comments", January;;\n\n' + table(";"),
    "columns.csv": table(
        rename=lambda name: f" {name.replace('_', ' ').title()}", order=FIELDS[::-1]
    ),
    "windows.jsonl": "\ufeff"
    + msgspec.json.Encoder().encode_lines(EVENTS).decode().replace("\n", "\r\n\r\n").rstrip(),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("block", [97, 1 << 20])
def test_files_as_people_save_them_give_the_same_events(tmp_path, monkeypatch, name, block):
    monkeypatch.setattr("streams.formats.source.BLOCK", block)
    (tmp_path / name).write_bytes(FORMS[name].encode())
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(FORMS[name].encode()))
    assert read(tmp_path / name) == read(tmp_path / f"{name}.gz") == (EVENTS, [])


def test_other_column_names_and_encodings_are_flags(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(
        table(rename=lambda n: {"ts": "When", "text": "Body"}.get(n, n)).encode("utf-16")
    )
    with pytest.raises(UcdError, match="--encoding utf-16"):
        read(path)
    with pytest.raises(UcdError, match="--map ts="):
        read(path, encoding="utf-16")
    assert read(path, encoding="utf-16", columns={"ts": "when", "text": "Body"}) == (EVENTS, [])


def test_a_missing_column_is_named_once(tmp_path):
    (path := tmp_path / "a.csv").write_text("session_id,comment_id,user_id,ts,body\ns,1,u,1,hi\n")
    with pytest.raises(UcdError, match="no column text: pass --map text="):
        read(path)


def test_wrong_bytes_name_their_line(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("ts,text\n1,café\n".encode("cp1252"))
    with pytest.raises(UcdError, match=r"line 2 is not UTF-8.*--encoding"):
        read(path)


def test_a_bad_row_is_named_and_the_rest_are_read(tmp_path):
    rows = [
        's,1,u,1,"two\nlines"',
        "s,2,u,01/02/2025,x",
        "s,3,u,1.7E+09,x",
        "s,4,u,1,a,b",
        "s,5,u,45658.5,x",
        "s,6,u,1,fine",
    ]
    (path := tmp_path / "a.csv").write_text(
        "session_id,comment_id,user_id,ts,text\n" + "\n".join(rows)
    )
    events, problems = read(path)
    assert [event.comment_id for event in events] == ["1", "6"]
    expected = [(4, "ambiguous"), (5, "rounded"), (6, "quote text"), (7, "day number")]
    assert [
        (line, word)
        for (line, reason), (_, word) in zip(problems, expected, strict=True)
        if word in reason
    ] == expected


def test_an_endless_line_is_refused_and_the_next_is_read(tmp_path):
    (path := tmp_path / "a.jsonl").write_bytes(
        b"x" * 5 * MAX_RECORD_BYTES + b"\n" + msgspec.json.encode(EVENTS[0])
    )
    events, ((line, reason),) = read(path)
    assert (events, line, "limit" in reason) == (EVENTS[:1], 1, True)


def test_labels_as_a_spreadsheet_saves_them(tmp_path):
    (path := tmp_path / "labels.csv").write_bytes(
        "\ufeffMy labels;\r\nLabel;Session ID\r\nTRUE;007\r\n;\r\n0;7\r\n;8\r\n".encode()
    )
    assert read_labels(str(path)) == {"007": True, "7": False}
    path.write_text("session_id,label\na,maybe\n")
    with pytest.raises(UcdError, match=r"line 2.*0 or 1"):
        read_labels(str(path))
