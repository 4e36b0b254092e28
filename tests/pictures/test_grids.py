"""read_grid against a real window, and its pure functions."""

import random

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from gbscript.vision.colours import ColourSearch
from gbscript.vision.comparison import changed_rows
from tests.reacting.stage import labels, picture

TINTS = {"hidden": "#babdb6", "blank": "#dededc", "near_blank": "#e2e2e0", "unlisted": "#edc38a"}


def tile(name, size=26):
    result = Image.new("RGB", (size, size), TINTS.get(name, TINTS["hidden" if name == "flag" else "blank"]))
    draw = ImageDraw.Draw(result)
    if name == "flag":
        draw.polygon([(8, 5), (19, 10), (8, 15)], "red")
        draw.line((8, 5, 8, 21), "black", 2)
    elif name == "piece":
        draw.ellipse((7, 7, 18, 18), "#0000ff")
    elif name.isdigit() or name == "unlisted":
        draw.text((8, 3), name if name.isdigit() else "4", "black", ImageFont.load_default(18))
    return result


def board(rows, pitch):
    cells = [
        (tile(n), 20 + round(c * pitch), 10 + round(r * pitch)) for r, row in enumerate(rows) for c, n in enumerate(row)
    ]
    return picture(*cells)


def test_cells_are_named_by_colour_and_picture_though_the_region_is_off_by_a_pixel_or_two(stage):
    rows = [random.Random(row).choices([*TINTS, "flag", "piece", "3", "8", "6"], k=12) for row in range(9)]
    for name in ("flag", "3", "8"):
        stage.save(f"{name}.png", tile(name))
    stage.play(board(rows, 28.5))
    names = stage.run("""
        - read_grid:
            region: [20, 8, 342, 257]
            rows: 9
            columns: 12
            cells:
              hidden: {color: "#babdb6"}
              blank: {color: "#dededc"}
              near_blank: {color: "#e2e2e0"}
              piece: {color: "#0000ff"}
              flag: {image: $DIR/flag.png}
              3: {image: $DIR/3.png}
              8: {image: $DIR/8.png}
            as: board
    """)
    # A 6 has no picture, and is not taken for the 8.
    expected = [[{"unlisted": None, "6": "blank"}.get(name, name) for name in row] for row in rows]
    assert names["board"]["rows"] == expected
    place = {"row": 1, "column": 1, "x": 62, "y": 51, "box": [48, 37, 29, 28]}
    assert names["board"]["cells"][13] == place | {"name": expected[1][1], "score": 1, "nearest": None}
    assert {cell["nearest"] for cell in names["board"]["cells"] if cell["name"] is None} == {"hidden"}
    assert labels(stage.entry("read_grid")["frames"][0]) == [name or "" for row in expected for name in row]


def test_text_a_small_mark_and_else(stage):
    stage.play(picture(("Buy", 30, 30), ("Sell", 230, 30), ("#ff0000", 20, 120, 3, 3)))
    names = stage.run("""
        - read_grid:
            region: [0, 0, 400, 200]
            rows: 2
            columns: 2
            cells: {sell: {text: Sell}, buy: {text: Buy}, mark: {color: "#ff0000", min_area: 4}}
            else: none
            as: shop
    """)
    assert names["shop"]["rows"] == [["buy", "sell"], ["mark", "none"]]


def test_a_grid_outside_the_window_and_a_picture_larger_than_a_cell_are_refused(stage):
    stage.play(picture())
    stage.save("large.png", tile("flag", 60))
    grid = "- read_grid: {region: [%d, 0, 200, 200], rows: 8, columns: 8, cells: {flag: {image: $DIR/large.png}}}"
    assert "the grid [201, 0, 200, 200] does not fit inside the 400x300 window" in stage.fails(grid % 201)
    assert "the picture for 'flag' is 60x60, larger than a cell of 25x25" in stage.fails(grid % 0)


def test_the_soft_edges_of_text_are_no_patches_but_a_speck_and_a_thin_line_are(stage):
    text = Image.new("RGB", (400, 300))
    ImageDraw.Draw(text).text((20, 20), "Playing level 12", "white", ImageFont.load_default(36))
    for grey in (0x40, 0x80, 0xC0):
        assert not ColourSearch([grey] * 3, 8).patches(np.asarray(text))
    ImageDraw.Draw(text).point((30, 200), "#808080")
    ImageDraw.Draw(text).line((50, 200, 90, 200), "#808080")
    stage.play(text)
    found = stage.run('- look: {color: "#808080", as: greys}')["greys"]
    assert [patch["box"] for patch in found] == [[30, 200, 1, 1], [50, 200, 41, 1]]


@settings(max_examples=60)
@given(st.lists(st.sets(st.tuples(st.integers(0, 11), st.integers(0, 7)), max_size=12), max_size=5))
def test_searching_only_some_rows_and_columns_finds_what_labelling_everything_does(flips):
    search, image = ColourSearch((255, 255, 255), 8), np.zeros((12, 8, 3), np.uint8)
    for pixels in flips:
        before = image.copy()
        for pixel in pixels:
            image[pixel] ^= 255
        plain = cv2.connectedComponentsWithStats(image[..., 0].copy(), connectivity=8)[2][1:].tolist()
        assert sorted([*box, area] for box, area in search.patches(image, changed_rows(before, image))) == sorted(plain)
