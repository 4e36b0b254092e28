import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gbscript.errors import InvalidInput
from gbscript.language.documents import to_csv
from gbscript.language.tables import read_table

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
