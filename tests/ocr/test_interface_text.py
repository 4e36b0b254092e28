"""Ordinary text, in the default fonts of toolkits and engines."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks.ocr_accuracy import has_another_number, judged, load_labels, load_screen
from gbscript.vision.ocr import Reader, as_text, layout
from tests.ocr.interface_text import FACES, TUNING_FACES, sample
from tests.ocr.scenes import plain, write

FACE = "DejaVuSans.ttf"
DOCUMENTED_MISSES = 5
DISPUTED = 20832, 20885, 24407, 24420, 25010, 25513, 28668, 30493, 30662


def screen(name):
    return np.asarray(Image.open(Path(__file__).with_name("screens") / name).convert("RGB"))


def test_a_sample_of_the_game_screens_has_no_more_misses_than_the_docs_give_for_them_all(reader):
    misses = 0
    for name, labels in list(load_labels("held_out").items())[::3]:
        frame = load_screen(name)
        finds = judged(labels, [reader.find(frame, label.phrase).found for label in labels])
        assert not any(found for label, found in zip(labels, finds, strict=True) if not label.places), name
        misses += sum(bool(label.places) for label in labels) - sum(finds)
    assert misses <= DOCUMENTED_MISSES


def test_a_sample_of_interface_text_is_found_and_gives_no_other_number(reader):
    # The last seeds have a separator beside a number, and a small sign before a price.
    for seed in (*range(30), 273, 814):
        text, *_, picture = sample(seed)
        assert reader.find(picture, text).found, seed
        assert not has_another_number(as_text(reader.read(picture)), text), seed


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(10229, id="a separator lowers the trust in a number"),
        pytest.param(10425, id="some rows of a line look like a number"),
        pytest.param(23367, id="a separator takes in the first digit"),
        pytest.param(23768, id="the tip of a 4 is no minus"),
        pytest.param(23042, id="some rows of a number do not dispute it"),
        pytest.param(27024, id="thin letters are no segments"),
        pytest.param(29313, id="a plus looks like 4"),
    ],
)
def test_lines_between_separators_are_read_once_and_whole(reader, seed):
    text, *_, picture = sample(seed, FACES)
    assert as_text(reader.read(picture)).strip("| ") == " ".join(text.split())


@pytest.mark.parametrize(("seed", "faces"), [(369, TUNING_FACES), *((seed, FACES) for seed in DISPUTED)])
def test_a_number_whose_readings_disagree_is_not_given_as_another(reader, seed, faces):
    text, *_, picture = sample(seed, faces)
    assert not has_another_number(as_text(reader.read(picture)), text)


@pytest.mark.parametrize("smoothing", ["1", "L"])
def test_every_digit_after_a_label(reader, smoothing):
    for digit in range(10):
        write(picture := plain("#101030", (160, 50)), f"Score {digit}", (10, 10), 24, FACE, smoothing, fill="white")
        assert as_text(reader.read(np.asarray(picture))) == f"Score {digit}"


@pytest.mark.parametrize(("name", "number"), [("status.png", "424,242"), ("removed.png", "00:00:11 | Removed: 2/144")])
def test_the_numbers_of_a_status_bar(reader, name, number):
    assert number in as_text(reader.read(screen(name)))


def test_signs_count_and_a_confident_word_is_no_slip(reader):
    picture, shown = plain("#14143c", (400, 260)), ["Grade A-", "Warming up", "You won't pass", "Price £5"]
    for row, text in enumerate(shown):
        write(picture, text, (30, 10 + 60 * row), 32, FACE, fill="white")
    others = ["Grade A+", "Warning", "You won", "Price $5"]
    assert [text for text in shown + others if reader.find(np.asarray(picture), text).found] == shown


@pytest.mark.parametrize("size", [14, 22, 33])
def test_a_lone_letter_is_neither_a_digit_nor_two_letters(reader, size):
    for character in "O0X":
        write(picture := plain(size=(80, 80)), character, (14, 20), size, FACE)
        assert as_text(reader.read(np.asarray(picture))).upper() == character


def test_characters_with_parts_above_each_other():
    reader = Reader("chi_sim")
    finds = [
        reader.find(screen("zh.png"), word).found for word in ["音量", "背景音乐", "第三章", "双人", "装备", "竞赛"]
    ]
    assert [found.box.centre[1] for found in finds] == pytest.approx(range(45, 400, 70), abs=4)


def test_a_page_full_of_print_is_read_in_one_call_and_a_board_of_tiles_is_not(reader):
    page, board = plain("black", (420, 290)), plain("black", (420, 290))
    lines = [f"The quick brown fox jumps over {7919 * row} lazy dogs" for row in range(1, 17)]
    for row, line in enumerate(lines):
        write(page, line, (4, 4 + 17 * row), 14, "DejaVuSansMono.ttf", fill="#ddd")
        write(board, "o" * 48, (4, 4 + 17 * row), 14, "DejaVuSansMono.ttf", fill="#ddd")
    first_pass = reader.find(np.asarray(page), lines[-1], keep_going=lambda: False).found
    assert first_pass.box.centre[1] == pytest.approx(268, abs=4)
    assert [" ".join(word.text for word in words) for words, _ in layout.read_layout(np.asarray(page), "eng")] == lines
    assert list(layout.read_layout(np.asarray(board), "eng")) == []
