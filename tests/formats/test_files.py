import csv
import gzip
import io
import json

import msgspec
import pytest

from streams.cli.files import SAMPLE
from streams.formats.labels import read_labels
from streams.formats.mapping import FIELDS
from streams.formats.source import zstd
from streams.wire import MAX_RECORD_BYTES
from tests.formats.reading import as_lines, clean, read
from tests.support.traffic import said
from ucd_core.errors import UcdError

EVENTS = read(SAMPLE)[0] + said(
    "007", ['a "quoted"; line,\nand another', "  café\t", ""], users=["0042"]
)
EVENTS.sort(key=lambda event: event.ts)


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
        rename=lambda name: f"{name.replace('_', ' ').title()} ", order=FIELDS[::-1]
    ),
    "camel.csv": table(rename=lambda name: name.title().replace("_", "")),
    "joined.csv": table() + "\ufeff" + table().partition("\n")[0],
    "list.json": json.dumps(msgspec.to_builtins(EVENTS)),
    "wrapped.json": json.dumps({"events": msgspec.to_builtins(EVENTS), "more": False}, indent=1),
    "pretty.json": "".join(json.dumps(each, indent=2) for each in msgspec.to_builtins(EVENTS)),
    "windows.jsonl": "\ufeff"
    + msgspec.json.Encoder().encode_lines(EVENTS).decode().replace("\n", "\r\n\r\n").rstrip(),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("block", [97, 1 << 20])
def test_files_as_people_save_them_give_the_same_events(tmp_path, monkeypatch, name, block):
    monkeypatch.setattr("streams.formats.source.BLOCK", block)
    (tmp_path / name).write_bytes(FORMS[name].encode())
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(FORMS[name].encode()))
    (tmp_path / f"{name}.zst").write_bytes(zstd.compress(FORMS[name].encode()))
    for ending in "", ".gz", ".zst":
        assert clean(tmp_path / f"{name}{ending}") == EVENTS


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


HEADER = "session_id,comment_id,user_id,ts,text\n"
MANY = [{"session_id": "s", "user_id": "u", "ts": at, "text": f"no. {at}"} for at in range(3000)]
LAST = MANY[0] | {"text": "café"}
TEXTS = {
    "a.csv": HEADER + "".join(f"s,{at},u,{at},hi\n" for at in range(2999)) + "s,0,u,0,café\n",
    "a.jsonl": as_lines(*MANY) + json.dumps(LAST, ensure_ascii=False),
    "a.json": "["
    + as_lines(*MANY).replace("\n", ",\n")
    + json.dumps(LAST, ensure_ascii=False)
    + "]",
}


@pytest.mark.parametrize("name", TEXTS)
def test_one_byte_of_another_encoding_is_an_error_that_names_its_line(file, name):
    path = file(TEXTS[name].encode("latin-1"), name)
    with pytest.raises(UcdError, match=r"line 3001.*UTF-8.*--encoding"):
        read(path)
    assert clean(path, encoding="latin-1")[1].text == "café"
    with pytest.raises(UcdError, match="line 3001 is not ascii"):
        read(path, encoding="ascii")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-le"])
def test_wide_encodings_name_the_flag(file, encoding):
    path = file(FORMS["windows.jsonl"][1:].encode(encoding))
    with pytest.raises(UcdError, match="--encoding"):
        read(path)
    assert clean(path, encoding=encoding) == EVENTS


@pytest.mark.parametrize(("ending", "pack"), [(".gz", gzip.compress), (".zst", zstd.compress)])
def test_a_damaged_archive_is_an_error_that_names_the_place(file, ending, pack):
    packed = pack(TEXTS["a.jsonl"].encode())
    with pytest.raises(UcdError, match=r"cut off at line [1-9]\d{3}"):
        read(file(packed[:-20], "a" + ending))
    with pytest.raises(UcdError, match=r"cannot read .* from line 1 on"):
        read(file(b"plain text", "a" + ending))
    with pytest.raises(UcdError, match="is compressed"):
        read(file(packed))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n{"ts": 1},\n{"te', "cut off at line 3"),
        ('[{"ts": 1,}]', 'line 1: parse error.*"ts": 1,}'),
        ('[{"a": "' + "x" * 300_000, "over the limit"),
    ],
    ids=["cut off", "malformed", "endless"],
)
def test_a_broken_document_is_an_error_that_names_the_place(file, monkeypatch, text, message):
    monkeypatch.setattr("streams.formats.tokens.MAX_STRING", 100_000)
    with pytest.raises(UcdError, match=message):
        read(file(text))


def test_a_documents_bad_records_are_named_and_the_rest_are_read(file):
    huge = MANY[0] | {"more": ["x" * 1000] * 1200}
    events, problems = read(file([MANY[1], 7, huge, {"ts": 1}, MANY[2]]))
    assert [event.ts for event in events] == [1, 2]
    assert [line for line, _ in problems] == [2, 3, 4]


@pytest.mark.parametrize("block", [5, 1 << 20])
@pytest.mark.parametrize("around", [b"%s", b"[%s]"])
def test_an_emoji_that_was_cut_is_replaced(file, monkeypatch, around, block):
    monkeypatch.setattr("streams.formats.source.BLOCK", block)
    text = rb"\ud83d\ude00 \\ud83d \ude00 \ud83d\u2026 \ud83d" + b" \xf0\x9f\x98"
    record = json.dumps(MANY[0] | {"text": "@"}).encode().replace(b"@", text)
    assert clean(file(around % record))[0].text == "😀 \\ud83d \ufffd \ufffd… \ufffd \ufffd"


@pytest.mark.parametrize("form", ["csv", "telegram"])
def test_an_empty_export_is_called_empty(file, form):
    with pytest.raises(UcdError, match="is empty"):
        read(file(""), format=form)


def test_a_bad_row_is_named_and_the_rest_are_read(tmp_path):
    rows = [
        's,1,u,1,"two\nlines"',
        "s,2,u,01/02/2025,x",
        "s,3,u,1.7E+09,x",
        "s,4,u,1,a,b",
        "s,5,u,45658.5,x",
        "s,6,u,1,fine",
    ]
    (path := tmp_path / "a.csv").write_text(HEADER + "\n".join(rows))
    events, problems = read(path)
    assert [event.comment_id for event in events] == ["1", "6"]
    expected = [(4, "ambiguous"), (5, "rounded"), (6, "quote text"), (7, "day number")]
    assert [
        (line, word)
        for (line, reason), (_, word) in zip(problems, expected, strict=True)
        if word in reason
    ] == expected


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_an_endless_line_is_refused_and_the_next_is_read(file, name):
    first, _, third, _ = TEXTS[name].split("\n", 3)
    events, ((line, reason),) = read(file(f"{first}\n{'é' * 2 * MAX_RECORD_BYTES}\n{third}", name))
    assert (events[-1:], line, "limit" in reason) == (
        clean(file(f"{first}\n{third}", name))[-1:],
        2,
        True,
    )


def test_labels_as_a_spreadsheet_saves_them(tmp_path):
    (path := tmp_path / "labels.csv").write_bytes(
        "\ufeffMy labels;\r\nLabel;Session ID\r\nTRUE;007\r\n;\r\n0;7\r\n;8\r\n".encode()
    )
    assert read_labels(str(path)) == {"007": True, "7": False}
    path.write_text("session_id,label\na,maybe\n")
    with pytest.raises(UcdError, match=r"line 2.*0 or 1"):
        read_labels(str(path))
