from pathlib import Path

import pytest

from streams.cli.reading import FileFlags
from streams.events import Comment, Delete, Post
from tests.formats.reading import as_lines, clean, read
from ucd_core.errors import UcdError

POSTGRES = Path(__file__).parents[1] / "fixtures/exports/postgres.csv"


@pytest.fixture
def table(file):
    def table(*rows, header="session_id,user_id,ts,text"):
        return file("\n".join([header, *rows]) + "\n", "a.csv")

    return table


def with_flags(path, *pairs, **flags):
    batches = FileFlags(columns=list(pairs), **flags).events([str(path)], on_problem=pytest.fail)
    return [event for batch in batches for event in batch]


def test_a_postgres_export():
    pairs = "comment_id=id session_id=post_id reply_to=parent_id user_id=author_id ts=created_at"
    events = with_flags(POSTGRES, *pairs.split(), "text=body", "mentions=mentioned_ids")
    assert [event.mentions for event in events] == [[], ["42"], ["42", "43"], ["42"]]
    assert [round(event.ts - events[0].ts) for event in events] == [0, 60, 120, 180]


def test_paths_into_nested_json(file):
    record = {
        "type": "tweet",
        "thread": {"id": 7, "forum": ["crafts"]},
        "by": {"id": "ann"},
        "at.utc": "31 Jan 2025 09:30",
        "body": {"text": "hi", "users": [{"id": 41}, {"id": 42}]},
        "permalink": "https://example.org/7",
    }
    pairs = "session_id=thread.id comment_id=thread.id user_id=by.id ts=at.utc text=body.text"
    more = "mentions=body.users.id", "community=thread.forum.0", "meta.url=permalink"
    assert with_flags(file(as_lines(record)), *pairs.split(), *more) == [
        Comment(
            1738315800,
            "7",
            "7",
            "ann",
            "hi",
            None,
            ["41", "42"],
            "crafts",
            {"url": record["permalink"]},
        )
    ]


def test_a_path_that_leads_nowhere_is_named(file):
    path = file(as_lines({"session_id": 1, "user_id": 1, "ts": 1, "text": "hi", "parent": None}))
    _, problems = read(path, columns={"reply_to": "parent.id", "mentions": "userz"})
    assert problems == [(1, "--map names `userz`, which no record has")]


@pytest.mark.parametrize("pair", ["txet=a", "text", "ts=", "meta.=a"])
def test_a_wrong_map_is_named(pair):
    with pytest.raises(UcdError, match=f"--map {pair}"):
        with_flags(POSTGRES, pair)


def test_one_column_for_two_fields_and_columns_for_meta(table):
    path = table('r,u,1,hi,x,"{""a"": 1}"', header="room,user_id,ts,text,Meta.URL,meta")
    (event,) = with_flags(path, "session_id=room", "community=room")
    assert (event.session_id, event.community, event.meta) == ("r", "r", {"a": "1", "url": "x"})


def test_a_file_that_is_one_chat(table):
    path = table("u,1,hi", header="user_id,ts,text")
    with pytest.raises(UcdError, match="--map session_id= for"):
        read(path)
    assert with_flags(path, "session_id=")[0].session_id == "a"


def test_made_up_ids_depend_on_the_row_alone_and_keep_twins_apart(table):
    rows = ["s,u,1,hi", "s,u,1,hi", "s,v,1,hi", "s,u,2,hi", "s,u,1,ho"]
    ids = {event.comment_id for event in clean(table(*rows))}
    assert len(ids) == len(rows)
    assert ids < {event.comment_id for event in clean(table("s,w,0,new", *rows[::-1]))}


def test_replies_that_have_no_ids_to_point_to_are_named_once(table):
    path = table("s,u,1,a,7", "s,u,2,b,7", header="session_id,user_id,ts,text,reply_to")
    events, ((_, reason),) = read(path)
    assert (len(events), "--map comment_id=" in reason) == (2, True)


def test_a_type_column_that_means_something_else(table):
    rows = [
        "post,1,s,u,1,a",
        "Reply,2,s,v,2,b",
        "profile,3,s,v,3,c",
        "delete,3,s,,4,",
        "x,2,s,v,5,",
    ]
    path = table(*rows, header="type,comment_id,session_id,user_id,ts,text")
    events, ((line, reason),) = read(path)
    assert events == [
        Post(1, "s", "u"),
        Comment(1, "s", "1", "u", "a"),
        Comment(2, "s", "2", "v", "b"),
        Comment(3, "s", "3", "v", "c"),
        Delete(4, "s", "3"),
    ]
    assert (line, "--map type=" in reason) == (6, True)
    assert {type(event) for event in read(path, columns={"type": ""})[0]} == {Comment}


@pytest.mark.parametrize(
    ("name", "cell", "value"),
    [
        ("mentions", "{41,42}", ["41", "42"]),
        ("mentions", r'{"ann lee",NULL,"a\"b"}', ["ann lee", 'a"b']),
        ("mentions", "('41', '42')", ["41", "42"]),
        ("mentions", "[41.0, o'neil]", ["41", "o'neil"]),
        ("mentions", "NULL", None),
        ("reply_to", r"\N", None),
        ("reply_to", "41.0", "41"),
        ("ts", "1,735,689,600", 1735689600),
        ("ts", "1735689600,5", 1735689600.5),
        ("ts", "1.735689612E+09", 1735689612),
        ("ts", "20250101", 1735689600),
    ],
)
def test_values_as_databases_and_spreadsheets_write_them(table, name, cell, value):
    quoted = cell.replace('"', '""')
    path = table(f's,c,u,1,hi,"{quoted}"', header="session_id,comment_id,user_id,ts,text,x")
    assert getattr(clean(path, columns={name: "x"})[0], name) == value


def test_an_ambiguous_date_is_settled_by_a_flag_or_by_the_others(table):
    january, february, ambiguous = 1735776000, 1738368000, "s,u,01/02/2025,hi"
    assert with_flags(table(ambiguous), dates="month-first")[0].ts == january
    assert with_flags(table(ambiguous), dates="day-first")[0].ts == february
    assert clean(table(ambiguous, "s,u,13/02/2025,hi"))[0].ts == february
    assert clean(table(ambiguous, "s,u,02/13/2025,hi"))[0].ts == january
    events, ((line, reason),) = read(table(ambiguous, "s,u,02/13/2025,a", "s,u,13/02/2025,b"))
    assert (len(events), line, "--dates day-first" in reason) == (2, 2, True)
    _, problems = read(table(ambiguous, "s,u,02/13/2025,a"), dates="day-first")
    assert problems == [(3, "`ts` is month-first, but --dates says day-first")]


def test_json_settles_its_dates_too(file):
    dates = "01.02.2025", "13.02.2025"
    path = file(as_lines(*({"session_id": 1, "user_id": 1, "text": "", "ts": ts} for ts in dates)))
    assert clean(path)[0].ts == 1738368000


def test_a_time_zone_and_day_numbers_are_flags(table):
    path = table("s,u,2025-01-31 15:00,a", "s,u,2025-01-31 15:00 IST,b", "s,u,45688.625,c")
    events = with_flags(path, timezone="Asia/Kolkata", dates="day-number")
    assert [event.ts for event in events] == [1738315800] * 3
    with pytest.raises(UcdError, match="unknown --timezone"):
        with_flags(path, timezone="Mars")


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0)])
def test_two_stray_quotes_are_named(table, order):
    rows = [("session_id", "user_id", "ts", "text")]
    rows += [("s", "u", str(at), text) for at, text in enumerate(["a", '"b', "c, d", 'e"', "f"])]
    header, *rows = (",".join(row[at] for at in order) for row in rows)
    events, ((line, reason),) = read(table(*rows, header=header))
    assert ([event.text for event in events], line) == (["a", "f"], 3)
    assert 'a quote (") opens a cell that ends only on line 5' in reason


def test_a_quote_that_closes_no_cell_is_text(table):
    rows = ['s,u,1,"no end', "s,u,2,b", 's,u,3,"two,\nlines"', 's,u,4,"Nice" try', 's,u,5,"end']
    texts = ['"no end', "b", "two,\nlines", '"Nice" try', '"end']
    assert [event.text for event in clean(table(*rows))] == texts


@pytest.mark.parametrize(
    "text",
    [
        "eggs, figs, 3 plums, tea\nham, rye, jam, oil",
        "count:\n1,2,3,4",
        "see\ns,u,1735689601,hi\nok?",
    ],
)
def test_real_cells_of_several_lines_stay_whole(table, text):
    assert [event.text for event in clean(table(f's,u,1735689600,"{text}"'))] == [text]


@pytest.mark.parametrize("cell", ["12345", "12 345", '"12,345"', "12345.0", "1.2345E+04"])
def test_counts(table, cell):
    path = table(f"post,s,u,1,{cell}", header="type,session_id,user_id,ts,likes")
    assert clean(path)[0].likes == 12345


def test_a_space_after_each_comma(table):
    (event,) = clean(table('s, u, 1, "a, b"', header="session_id, user_id, ts, text"))
    assert event.text == "a, b"
