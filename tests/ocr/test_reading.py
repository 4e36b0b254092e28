import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gbscript.geometry import Box
from tests.ocr.scenes import LOOKS, SCREENS, plain, scenery, write


def find(reader, picture, wanted):
    return reader.find(np.asarray(picture), wanted).found


def texts(reader, picture):
    return [line.text for line in reader.read(np.asarray(picture))]


def on(found, box):
    return found is not None and box.intersection(Box(*found.box.centre, 1, 1)) is not None


@pytest.mark.parametrize("look", LOOKS)
def test_text_as_games_draw_it(reader, look):
    for seed, (text, size, face) in enumerate(
        [
            ("Press any key", 16, None),
            ("Game over", 40, "DejaVuSans-Bold.ttf"),
            ("Score 1250", 20, "DejaVuSans.ttf"),
        ]
    ):
        picture, box = LOOKS[look](seed, text, size, face)
        assert on(find(reader, picture, text), box), text
    assert find(reader, picture, "Score 125") is None
    assert find(reader, picture, "Score 7250") is None


def test_light_and_dark_in_one_frame(reader):
    picture = plain("white")
    picture.paste("black", (240, 0, 480, 200))
    dark, light = write(picture, "Options"), write(picture, "Credits", (300, 80), fill="white")
    assert on(find(reader, picture, "Options"), dark)
    assert on(find(reader, picture, "Credits"), light)


@pytest.mark.parametrize("text", ["7", "0", "Lives 3", "a small line of text"])
@pytest.mark.parametrize(("ink", "ground"), [("black", "white"), ("white", "navy")])
def test_a_crop_with_no_margin(reader, text, ink, ground):
    picture = plain(ground)
    box = write(picture, text, size=12, face="DejaVuSans.ttf", fill=ink)
    assert texts(reader, box.crop(np.asarray(picture))) == [text]


@pytest.mark.parametrize(("face", "size"), [("6x13-ISO8859-1", 13), ("9x15-ISO8859-1", 15), ("8x16", 16)])
def test_bitmap_fonts(reader, face, size):
    picture = plain()
    lines = ["The quick brown fox", "Score 00004210", "Level 7 of 12"]
    for row, line in enumerate(lines):
        write(picture, line, (4, 4 + row * size), size, face)
    assert texts(reader, picture) == lines


@pytest.mark.parametrize("text", ["Get ready", "Remedies: 1401", "Tied, told. Cuts!"])
@pytest.mark.parametrize("size", [14, 20])
def test_clean_text_keeps_its_spaces_and_marks(reader, text, size):
    picture = plain("navy")
    write(picture, text, size=size, fill="white")
    assert texts(reader, picture) == [text]


def test_an_enlarged_pixel_font(reader):
    picture = plain("black", (120, 30))
    write(picture, "GAME OVER 250", (4, 4), 13, "8x13B-ISO8859-1", fill="white")
    assert texts(reader, picture.resize((600, 150), Image.Resampling.NEAREST)) == ["GAME OVER 250"]


def test_every_digit_on_a_calculator(reader):
    picture = Image.open(Path(__file__).with_name("screens") / "xcalc.png")
    for row, keys in enumerate(["789", "456", "123", "0"]):
        for column, key in enumerate(keys):
            assert on(find(reader, picture, key), Box(48 + 44 * column, 272 + 30 * row, 42, 28)), key
    assert on(find(reader, picture, "75"), Box(12, 6, 204, 38))


def test_a_real_game_screen(reader):
    picture = Image.open(SCREENS / "tuning" / "bamboo.webp").convert("RGB")
    assert on(find(reader, picture, "Hedgehog 1"), Box(135, 220, 92, 18))
    assert on(find(reader, picture, "Eliminate the enemy"), Box(435, 500, 150, 18))
    assert find(reader, picture, "Hedgehog 7") is None


def test_the_box_holds_the_matched_words_only(reader):
    picture = plain()
    word = write(picture, "Start", (200, 80))
    write(picture, "Now press", (100, 80))
    write(picture, "to play", (254, 80))
    box = find(reader, picture, "start").box
    assert (box.x, box.y, box.w) == pytest.approx(word[:3], abs=3)


def test_a_whole_word_is_preferred_even_when_it_is_harder_to_see(reader):
    picture = plain((0, 130, 0))
    write(picture, "Restart", (30, 30), fill="white")
    button = write(picture, "Start", (30, 120), fill="red")
    assert on(find(reader, picture, "Start"), button)


def test_a_line_in_two_colours(reader):
    picture = plain("grey")
    write(picture, "Score", fill="black")
    write(picture, "420", (90, 80), fill="white")
    assert find(reader, picture, re.compile(r"Score \d+")).text == "Score 420"


def test_lines_come_in_reading_order(reader):
    picture = plain()
    for text, at in [("third", (20, 120)), ("second one", (300, 18)), ("first", (20, 20))]:
        write(picture, text, at)
    assert texts(reader, picture) == ["first", "second one", "third"]


def test_a_miss_gives_the_nearest_text(reader):
    picture = plain()
    write(picture, "Options", (30, 20))
    write(picture, "Lever 2")
    search = reader.find(np.asarray(picture), "Level 2")
    assert search.found is None
    assert [line.text for line in search.nearest] == ["Lever 2", "Options"]


def test_scenery_holds_no_words(reader):
    for seed in range(3):
        assert find(reader, scenery(seed), re.compile(r"\w{5}|\d{3}")) is None


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (1, 500), (500, 2), (200, 300)])
def test_blank_and_degenerate_regions(reader, shape):
    assert reader.read(np.zeros((*shape, 3), np.uint8)) == []
    assert reader.read(np.full((*shape, 3), 90, np.uint8)) == []


@pytest.mark.parametrize(
    ("screen", "text"),
    [
        pytest.param("alien_blaster", "1-Player", id="a number joined to a word"),
        pytest.param("team", "Hedgehog 8", id="an unread number among like lines"),
        pytest.param("njam", "Two player game", id="letters of changing hue"),
        pytest.param("njam", "Join network duel", id="letters that no one cut shows"),
        pytest.param("supertux_menu", "free software", id="small outlined letters on scenery"),
    ],
)
def test_text_of_real_games(reader, screen, text):
    assert find(reader, Image.open(SCREENS / "tuning" / f"{screen}.webp").convert("RGB"), text)


def test_a_font_of_dots_is_read_in_a_region(reader):
    picture = Image.open(SCREENS / "tuning/icebreaker_help.webp").convert("RGB").crop((0, 0, 200, 32))
    assert find(reader, picture, "High scores")


def test_a_slash_is_not_read_as_a_seven(reader):
    picture = Image.open(SCREENS / "tuning/supertux_paused.webp").convert("RGB")
    assert not find(reader, picture, "07105")
    assert not find(reader, picture.crop((640, 440, 760, 475)), "07105")
