import csv
import io
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gbscript.errors import InvalidInput
from gbscript.language.documents import to_csv
from gbscript.language.tables import read_table
from gbscript.language.values import as_text, number_or_text

COLUMNS = ["target_ms", "lane"]
ROWS = [{"target_ms": 1200, "lane": 0}, {"target_ms": 1500, "lane": 3}, {"target_ms": 1800, "lane": 1}]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "song.csv"

    def read(text, columns=COLUMNS, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, columns, **options)

    return read


@given(
    rows=st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 6)), min_size=1, max_size=6),
    separator=st.sampled_from([",", ", ", ";", "\t", " ", "|", " ; "]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    bom=st.sampled_from(["", "\ufeff"]),
    title=st.sampled_from([[], ["BPM=140 LANES=4 TITLE=a song"], ["My song, easy"], ["Song 2", ""], ["2nd song"]]),
    header=st.sampled_from([None, ("target_ms", "lane"), ("Target MS", "LANE"), ("time_ms", "lane"), ("t", "col")]),
    filler=st.sampled_from([None, "", "   ", "# 1,2", "; a comment, really", "EMPTY"]),
    quoted=st.booleans(),
)
def test_a_table_saved_any_usual_way_gives_the_same_rows(
    read, rows, separator, ending, bom, title, header, filler, quoted
):
    def line(cells):
        return separator.join(f'"{cell}"' if quoted or " " in str(cell) else str(cell) for cell in cells)

    assume(separator != " " or title[:1] not in (["Song 2"], ["2nd song"]))  # these could be rows, and are refused
    lines = [*title, *([line(header)] if header else [])]
    for row in rows:
        lines += [line(row)] + ([] if filler is None else [separator if filler == "EMPTY" else filler])
    assert read(bom + ending.join(lines)) == [dict(zip(COLUMNS, row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        "lane,target_ms\n0,1200\n3,1500\n1,1800\n",
        "lane,time_ms\n0,1200\n3,1500\n1,1800\n",
        "id,Lane,Target_ms,note\n1,0,1200,a\n2,3,1500,\n3,1,1800,c\n",
        "sep=;\n1200;0\n;1300;2\n1500;3\n1800;1\n",
        "Song,,\n,,\n1200,0,\n1500,3,\n1800,1,\n",
        ",1200,,0\n,1500,,3\n,1800,,1\n",
        "```csv\n1200,0\n1500,3\n1800,1\n```\n",
        "1200,0;0\n1500,0;3\n1800,0;1\n",
        "1200,0  # intro\n1500,3\n1800,1\n",
    ],
)
def test_other_forms(read, text):
    assert read(text) == ROWS


def test_the_header_names_the_columns_and_cells_are_typed(read):
    rows = read('Results\n\nT ms,Delta,Judgment\n10,-2.5,PERFECT\n20,,"MISS, late"\n', columns=None)
    assert rows == [
        {"t_ms": 10, "delta": -2.5, "judgment": "PERFECT"},
        {"t_ms": 20, "delta": None, "judgment": "MISS, late"},
    ]
    assert [row.position.line for row in rows] == [4, 5]


def test_a_header_alone_is_no_rows(read):
    assert read("t_ms,judgment\n", columns=None) == read("target_ms,lane\n") == read("") == []


def test_a_column_can_be_kept_as_text(read):
    assert read("1,007\n2,x\n", ["at", "key"], as_text=["key"]) == [{"at": 1, "key": "007"}, {"at": 2, "key": "x"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1000,0\n12o0,1\n1400,2\n", "song.csv:2:1: error: target_ms is '12o0', where other rows have numbers"),
        ("12o0,1\n1000,0\n1400,2\n", "song.csv:1:1: error: target_ms is '12o0'"),
        ("12o0,l\n1000,0\n1400,2\n", "song.csv:1:1: error: target_ms is '12o0'"),
        ("1000,0\n1200,x\n1400,2\n", "song.csv:2:6: error: lane is 'x'"),
        ("1000\n1200,1\n1400,2\n", "song.csv:1:1: error: expected 2 values but found 1"),
        ("1000,0\n1200,1,5\n1400,2\n", "song.csv:2:1: error: expected 2 values but found 3"),
        ("1000,0\n1200;1\n1400,2\n", "song.csv:2:1: error: expected 2 values but found 1"),
        ("1000,0\n1200,1\nthe end\n", "song.csv:3:1: error: expected 2 values but found 1"),
        ("1,200;0\n1,400;2\n", "1,200 could be 1200 or 1.200"),
        ("900;0\n1.400;2\n", "1.400 could be 1400 or a decimal number"),
        ("1000,0\n#REF!,1\n1400,2\n", "song.csv:2:1: error: target_ms is '#REF!'"),
        ("#N/A,1\n1000,0\n1400,2\n", "song.csv:1:1: error: target_ms is '#N/A'"),
        ("nothing here\n", "no line has the 2 values"),
        ("1000,0\n".encode("utf-16"), "is not UTF-8 text"),
        ("1,1\n" * 250_001, "limit of 250,000 rows"),
    ],
    ids=lambda text: str(text)[:24],
)
def test_a_broken_row_is_named_and_never_dropped(read, text, message):
    with pytest.raises(InvalidInput) as raised:
        read(text)
    assert message in str(raised.value)


def test_text_written_to_csv_cannot_become_a_formula():
    rows = [{"a": "=1+1", "b": -5, "c": None}, {"a": "@x", "b": "-2.5", "c": 'say "hi", ok'}]
    assert to_csv(rows, None) == 'a,b,c\n\'=1+1,-5,\n\'@x,-2.5,"say ""hi"", ok"\n'


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("a,100ms\nd,200ms\n1,300ms\n2,400ms\n", {}, [["a", "100ms"], ["d", "200ms"], [1, "300ms"], [2, "400ms"]]),
        ("Button,When\nspace,1.5s\nd,2s\nf,3s\n1,4ms\n", {}, [["space", "1.5s"], ["d", "2s"], ["f", "3s"], [1, "4ms"]]),
        ("apple,red\n7up,green\n", {}, [["apple", "red"], ["7up", "green"]]),
        ("2s,\n3s,1\n", {}, [["2s", None], ["3s", 1]]),
        ("Saved,2024-01-02\n1,2\n", {}, [[1, 2]]),
        ("a,100ms\n1,300ms\n2,400ms\n", {"as_text": ["key"]}, [["a", "100ms"], ["1", "300ms"], ["2", "400ms"]]),
        ("Name,Points\nalice,\nbob,3\n", {}, [["alice", None], ["bob", 3]]),
        ("a,up\n1,up\n", {"header": True}, [[1, "up"]]),
        ("key,up\n1,up\n", {"header": False, "as_text": ["key"]}, [["key", "up"], ["1", "up"]]),
        ("#ff0000,1\nred,2\n#0f0,3\n#note\n", {}, [["#ff0000", 1], ["red", 2], ["#0f0", 3]]),
        ("#key,at\n#100,1\n200,2\n", {}, [[200, 2]]),
        ("1\u00a0200,a\n−12\u202f500.5,b\n", {}, [[1200, "a"], [-12500.5, "b"]]),
        ("key;at\na;1\u00a0200,5\n", {}, [["a", 1200.5]]),
    ],
)
def test_rows_that_look_like_something_else_are_kept(read, text, options, values):
    assert [list(row.values()) for row in read(text, ["key", "at"], **options)] == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,up\n1,down\n2,left\n", "song.csv:1:1: error: this line could be a header or a row"),
        ("space,tap\n1,hold\n2,tap\n", "could be a header or a row"),
        ("space,up\nenter,down\n1,left\n", "could be a header or a row"),
        ("a,100ms\n1,300ms\n2,400ms\n", "song.csv:1:1: error: key is 'a', where other rows have numbers"),
        ("red,1\n#general,2\n", "song.csv:2:1: error: this line could be a comment or a row"),
        ("a,1 200\nb,1 400\n", "song.csv:1:3: error: 1 200 could be a number or text"),
        ('a,"1,200.5"\n', "1,200.5 could be a number or text"),
        ('a,b\nc,"d\ne,f\n', "song.csv:2:1: error: this row has a quote that is never closed"),
    ],
)
def test_what_is_ambiguous_is_said(read, text, message):
    with pytest.raises(InvalidInput) as raised:
        read(text, ["key", "at"])
    assert message in str(raised.value)


PIECES = ["#", "ff0000", ";", ",", "|", "\t", " ", '"', "'", "\n", "\r", "=", "-", "1", "200", ".", "\u00a0", "\ufeff"]
TEXTS = st.lists(st.sampled_from([*PIECES, "sep=", "```", "true", "red", "\0"]), min_size=1, max_size=4).map("".join)
VALUES = st.one_of(
    TEXTS,
    st.text(min_size=1),
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False, allow_infinity=False),
)


@given(st.data(), st.lists(st.sampled_from(["a", "b", "t_ms", "é"]), min_size=1, unique=True), st.booleans())
def test_what_write_saves_read_table_gives_back(read, data, names, all_text):
    cells = st.lists(TEXTS if all_text else VALUES, min_size=len(names), max_size=len(names))
    rows = data.draw(st.lists(cells, max_size=4))
    saved = to_csv([dict(zip(names, row, strict=True)) for row in rows], names)
    # CSV cannot tell the text "7" from the number, but the number keeps its spelling.
    typed = [[number_or_text(value) if isinstance(value, str) else value for value in row] for row in rows]
    for columns in (None, names):
        assert read(saved, columns) == [dict(zip(names, row, strict=True)) for row in typed]
    texts = [["" if value is None else as_text(value) for value in row] for row in rows]
    assert [list(row.values()) for row in read(saved, None, as_text=names)] == texts


@given(st.lists(TEXTS, min_size=1, max_size=3, unique=True), st.integers())
def test_any_written_header_is_found_by_its_names(read, names, value):
    rows = [dict.fromkeys(["n", *names], value)]
    assert read(to_csv(rows, None), ["n", *names]) == rows


def test_written_lists_come_back(read):
    rows = [["#ff0000", 1], ["red", "n/a"], ["# two", 3]]
    assert [list(row.values()) for row in read(to_csv(rows, None))] == rows


@pytest.mark.parametrize("cell", ["a;=1+1", "a;=1+1;", "a\t@x", 'a;"=1', "a\n+b", "a;'=1", "a; -b"])
@pytest.mark.parametrize("separator", ",;\t")
def test_no_part_of_a_cell_becomes_a_formula_wherever_a_spreadsheet_splits(read, cell, separator):
    rows = [{"first": cell, "second": cell, "third": "3;-5"}]
    saved = to_csv(rows, None)
    cells = [part for line in csv.reader(io.StringIO(saved), delimiter=separator) for part in line]
    assert not [part for part in cells if re.match(r" *[-=+@](?!5)", part)]
    assert read(saved, None) == rows
