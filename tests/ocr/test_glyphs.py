import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gbscript.errors import InvalidInput
from gbscript.geometry import Box
from gbscript.vision.ocr import UNREADABLE, Reader, as_text
from gbscript.vision.ocr.cutting import cut_glyphs
from gbscript.vision.ocr.fonts import character_of, file_name_of
from tests.ocr.digit_fonts import draw_number, pixel_font, segment_font
from tests.ocr.scenes import SCREENS, plain, scenery, write

CASES = sorted(Path(__file__).with_name("digits").glob("*.png"))
SIZE = (280, 100)
STYLES = ["transparent", "opaque", "tight transparent"]
FONTS = {
    "3x5": lambda: pixel_font("3x5", 6),
    "5x7 small": lambda: pixel_font("5x7", 1),
    "5x5 bold": lambda: pixel_font("5x5 bold", 3),
    **{f"segments {seed}": lambda seed=seed: segment_font(seed) for seed in range(3)},
}


def save_font(folder, cells, style="transparent", colour=(255, 220, 60)):
    """Saves the cells in one of the ways that users do."""
    for character, cell in cells.items():
        picture = Image.new("RGBA", cell.shape[::-1], (*colour, 0) if "transparent" in style else (20, 20, 50, 255))
        picture.paste((*colour, 255), mask=Image.fromarray(cell))
        picture = picture.crop(Image.fromarray(cell).getbbox()) if "tight" in style else picture
        picture.save(folder / file_name_of(character))
    return Reader(glyphs=folder)


def cut_font(folder, picture, text):
    for character, pixels in cut_glyphs(np.asarray(picture), text).items():
        Image.fromarray(pixels).save(folder / file_name_of(character))
    return Reader(glyphs=folder)


def read(reader, picture):
    return as_text(reader.read(np.asarray(picture)))


def noise(seed):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 170, (*SIZE[::-1], 3), np.uint8))


@pytest.mark.parametrize(
    ("name", "style"),
    [
        *((name, "tight opaque") for name in FONTS),
        *zip(FONTS, 2 * STYLES, strict=True),
    ],
)
def test_digits_are_read_on_any_ground(tmp_path, name, style):
    cells = FONTS[name]()
    reader = save_font(tmp_path, cells, style)
    for ground, text in [(plain("teal", SIZE), "571 1"), (scenery(1, SIZE, 170), "8903"), (noise(2), "2461")]:
        assert read(reader, draw_number(ground, cells, text, (255, 220, 60))) == text


@pytest.mark.parametrize("name", FONTS)
def test_a_digit_that_the_font_lacks_gives_no_other_number(tmp_path, name):
    cells = FONTS[name]()
    reader = save_font(tmp_path, {digit: cell for digit, cell in cells.items() if digit not in "48"})
    for text in ["180", "18", "41", "8"]:
        frame = draw_number(plain("black", SIZE), cells, text, (255, 220, 60))
        assert read(reader, frame) in ("", UNREADABLE)
        assert reader.find(frame, re.compile(r"\d+")).found is None


def test_the_font_is_read_in_another_colour(tmp_path):
    cells = pixel_font("5x7", 3)
    reader = save_font(tmp_path, cells)
    assert read(reader, draw_number(plain("white", SIZE), cells, "2048", (200, 0, 0))) == "2048"


def test_scenery_holds_no_characters(tmp_path):
    reader = save_font(tmp_path, pixel_font("3x5", 3))
    assert [read(reader, ground) for ground in (scenery(3), noise(4), plain((255, 220, 60)))] == ["", "", ""]


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_a_font_cut_from_a_picture_reads_its_number(tmp_path, case):
    number, picture = case.stem.split("-")[1], Image.open(case)
    assert read(cut_font(tmp_path, picture, number), picture) == number


@pytest.mark.parametrize("style", [{}, {"stroke_width": 2, "stroke_fill": "black"}], ids=["smooth", "outlined"])
def test_a_font_cut_from_one_ground_reads_on_others(tmp_path, style):
    sample = scenery(5, (720, 120), 150)
    alphabet = "0 1 2 3 4 5 6 7 8 9 : . - / T t i m e"
    x, y, w, h = write(sample, alphabet, (20, 40), 24, "DejaVuSans-Bold.ttf", fill="white", **style)
    reader = cut_font(tmp_path, Box(x - 6, y - 6, w + 12, h + 12).crop(np.asarray(sample)), alphabet)
    grounds = [plain("darkgreen"), scenery(6, brightest=150), *([plain("white"), scenery(7)] if style else [])]
    for ground in grounds:
        write(ground, "time 1:30", (30, 30), 24, "DejaVuSans-Bold.ttf", fill="white", **style)
        write(ground, "-24.5 86/97", (30, 90), 24, "DejaVuSans-Bold.ttf", fill="white", **style)
        assert read(reader, ground) == "time 1:30\n-24.5 86/97"
        assert reader.find(np.asarray(ground), "time 1").found is None


def test_a_real_font_is_read_in_other_lines(tmp_path):
    frame = np.asarray(Image.open(SCREENS / "tuning" / "supertux_paused.webp").convert("RGB"))
    cut_font(tmp_path, Box(654, 444, 69, 23).crop(frame), "0/105")
    reader = cut_font(tmp_path, Box(707, 477, 15, 23).crop(frame), "4")
    assert read(reader, frame[420:560, 560:]) == "0/105\n0/14\n0/1"


def test_a_character_drawn_like_a_digit_is_a_letter_among_letters(tmp_path):
    cells = pixel_font("3x5", 3)
    cells |= {"O": cells["0"], "S": cells["5"], "L": cells["7"][::-1, ::-1]}
    assert read(save_font(tmp_path, cells), draw_number(plain("black"), cells, "LOSS 50", (255, 220, 60))) == "LOSS 50"


def test_text_that_is_not_what_shows_is_not_cut():
    frame = draw_number(plain("black", SIZE), pixel_font("5x7", 3), "100", "white")
    for text in ["1000", "123", "110"]:
        with pytest.raises(InvalidInput, match="cannot find"):
            cut_glyphs(frame, text)


def test_every_character_has_a_file_name_of_its_own():
    characters = [chr(code) for code in range(32, 127)] + list("éÉ€Ж")
    names = [file_name_of(character) for character in characters]
    assert [character_of(Path(name)) for name in names] == characters
    assert len({name.lower() for name in names}) == len(names)
    assert all(re.fullmatch(r"[\w+-]+\.png", name, re.ASCII) for name in names)
    assert [character_of(Path(name)) for name in ("A.png", ":.png", "..png", "7.red.png", "Colon.PNG")] == list("A:.7:")


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("notes.txt", None, "has no pictures"),
        ("7.png", None, "cannot read 7.png"),
        ("screenshot.png", 9, "screenshot.png .* names no character"),
        ("7.png", 9, "blank"),
        ("7.png", 900, "too large"),
    ],
)
def test_a_bad_folder_is_refused_by_name(tmp_path, name, size, message):
    plain(size=(size, size)).save(tmp_path / name) if size else (tmp_path / name).write_text("text")
    with pytest.raises(InvalidInput, match=message):
        Reader(glyphs=tmp_path)
