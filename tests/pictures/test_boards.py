"""read_grid on picture files: folders of cells, boxes, cells that are alike, and cutting a folder with inspect."""

import pytest
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

from gbscript.authoring.cells import parse_names
from gbscript.cli.app import app
from gbscript.errors import GbscriptError, InvalidInput
from gbscript.vision.grids import cell_name, file_stem

SUDOKU = ["".join(str((row * 3 + row // 3 + column) % 9 + 1) for column in range(9)) for row in range(9)]


def board(rows, pitch=40, grounds=("white",)):
    """Letters on squares, the capitals white with an outline. A pitch that is not whole puts them between pixels."""
    side = round(3 * pitch)
    large = Image.new("RGB", (side * len(rows[0]), side * len(rows)))
    draw, font = ImageDraw.Draw(large), ImageFont.load_default(72)
    for row, line in enumerate(rows):
        for column, mark in enumerate(line):
            x, y = column * side, row * side
            draw.rectangle((x, y, x + side, y + side), grounds[(row + column) % len(grounds)], "black", 2)
            style = (
                {"fill": "white", "stroke_width": 5, "stroke_fill": "black"} if mark.isupper() else {"fill": "black"}
            )
            draw.text((x + 60, y + 60), mark.strip("."), font=font, anchor="mm", **style)
    return large.reduce(3)


@pytest.fixture
def cut(workspace, monkeypatch):
    monkeypatch.chdir(workspace.folder)

    def cut(picture, grid, names):
        picture.save("shot.png")
        arguments = ["inspect", "shot.png", "--grid", grid, "--names", names, "--cells", "pieces/"]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return sorted(path.name for path in (workspace.folder / "pieces").iterdir())

    return cut


@pytest.fixture
def read(workspace, stage):
    def read(picture, arguments):
        picture.save(workspace.folder / "board.png")
        arguments = arguments.replace("pieces/", f"{workspace.folder}/pieces/")
        return stage.run(f"- read_grid: {{image: {workspace.folder}/board.png, {arguments}, as: board}}")["board"]

    return read


def lines(result):
    return ["".join(str(name or "?") for name in row) for row in result["rows"]]


def test_pieces_cut_from_one_colour_of_square_are_read_on_the_other(cut, read):
    squares = "#c8c365", "#77a26d"
    files = cut(board(["kKqe", "....", "FEf."], grounds=squares), "4x3", "kKqe/4/FEf1")
    assert files == [f"{name}.png" for name in ["dot.2", "dot", "e", "f", "k", "q", "upper-e", "upper-f", "upper-k"]]
    position = ["Kk.q", "e..E", "Ff.k"]
    result = read(board(position, grounds=squares[::-1]), "rows: 3, columns: 4, cells: pieces/, unknown: fail")
    assert lines(result) == position
    assert all(cell["score"] >= 0.9 and cell["nearest"] is None for cell in result["cells"])
    assert cut(board(["k.z"], grounds=squares), "3x1", "k?z") == [*files, "z.png"]


def test_cells_that_lie_between_pixels_are_read_by_cut_pictures_plain_crops_and_likeness(workspace, cut, read):
    sudoku = board(SUDOKU, 40 + 1 / 3)
    assert lines(read(sudoku, "rows: 9, columns: 9, cells: alike")) == SUDOKU
    cut(sudoku.crop((0, 0, 363, 40)), "9x1", SUDOKU[0])
    assert lines(read(sudoku, "rows: 9, columns: 9, cells: pieces/")) == SUDOKU
    for n in range(9):
        sudoku.crop((n * 40 + 9, 6, n * 40 + 33, 34)).save(workspace.folder / f"pieces/{n + 1}.png")
    assert lines(read(sudoku, "rows: 9, columns: 9, cells: pieces/")) == SUDOKU


def test_a_cell_that_shows_no_target_has_the_nearest_and_is_not_passed_over_in_silence(stage, cut, read):
    cut(board(["x8."]), "3x1", "x8.")
    grid = "rows: 1, columns: 3, cells: pieces/"
    cell = read(board(["x3."]), grid)["cells"][1]
    assert (cell["name"], cell["nearest"]) == (None, "8") and cell["score"] < 0.9
    assert "left cells null" in stage.session.context.evidence.recorder.data["warnings"][-1]
    with pytest.raises(
        Exception, match=r"1 cell shows none .*\nrow 0, column 1, at \[40, 0, 40, 40\]: the nearest is '8'"
    ):
        read(board(["x3."]), f"{grid}, unknown: fail")


def test_boxes_of_any_size_and_order(read):
    marks = board(["ab.", "b.a"])
    boxes = "boxes: [[80, 40, 40, 40], {box: [40, 0, 40, 40]}, [0, 0, 41, 41], [84, 4, 30, 30], [0, 40, 40, 40]]"
    result = read(marks, f"{boxes}, cells: alike")
    assert result["rows"] == [[1, 2, 1, 3, 2]]
    assert [result["cells"][3][key] for key in ("row", "column", "x", "y")] == [0, 3, 99, 19]
    assert read(marks, f'{boxes}, cells: {{paper: {{color: "#ffffff"}}}}')["rows"] == [["paper"] * 5]
    assert read(marks, "boxes: [], cells: alike")["cells"] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cells: alike", "needs one of rows, boxes"),
        ("rows: 2, cells: alike", "needs 'columns'"),
        ("rows: 2, boxes: [], cells: alike", "rows or boxes, not both"),
        ("boxes: [[30, 0, 20, 20]], cells: alike", "the box .* does not fit inside the 40x40 picture"),
        ("rows: 1, columns: 1, cells: alike, unknown: fail, else: x", "one or the other"),
        ("rows: 1, columns: 1, cells: {a: {color: '#000000', scale: 2}}", "scale goes with image"),
        ("rows: 1, columns: 1, cells: nowhere/", "nowhere"),
        ("rows: 1, columns: 1, cells: pieces/", "has 0 pictures"),
    ],
)
def test_mistakes_are_named(workspace, read, arguments, message):
    (workspace.folder / "pieces").mkdir()
    with pytest.raises(GbscriptError, match=message):
        read(board(["a"]), arguments)


def test_wrong_names_cut_nothing(workspace, cut):
    with pytest.raises(InvalidInput, match=r"is named '[ab]', but looks the same as"):
        cut(board(["aa"]), "2x1", "ab")
    with pytest.raises(InvalidInput, match="needs 2 rows with 2 names each, and has 2 with 2, 3"):
        cut(board(["aa"]), "2x2", "ab/cde")
    assert not (workspace.folder / "pieces").exists()


def test_names_may_be_words_and_stay_inside_the_folder(tmp_path):
    assert parse_names("red-king, pawn/10,?", 2, 2) == ["red-king", "pawn", "10", "?"]
    for name in ("K", "k", ".", "..", "a.b", "a\\b", "%41", "♞", "red-king"):
        path = tmp_path / f"{file_stem(name)}.2.png"
        assert (path.parent, cell_name(path)) == (tmp_path, name)


def test_inspect_replaces_its_own_pictures_only_and_leaves_none_after_a_failure(workspace, monkeypatch):
    monkeypatch.chdir(workspace.folder)

    def inspect(*arguments):
        CliRunner().invoke(app, ["inspect", *arguments], catch_exceptions=False)

    old, own = (workspace.write("old", f"{folder}/frame.png") for folder in ("results/inspect", "mine"))
    with pytest.raises(GbscriptError, match="no-such-program"):
        inspect("--", "no-such-program")
    with pytest.raises(InvalidInput, match="would be lost"):
        inspect("--out", "mine", "--", "no-such-program")
    assert own.exists() and not old.exists()
    board(["a"]).save("shot.png")
    for _ in range(2):
        inspect("shot.png", "--out", "mine", "--grid", "1x1", "--names", "a", "--cells", "pieces")
