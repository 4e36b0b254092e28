"""Seven-segment and pixel fonts give their number or nothing, and never another number."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gbscript.vision.ocr import Reader, as_text
from tests.ocr.digit_fonts import sample
from tests.ocr.scenes import SCREENS, plain, write

PICTURES = sorted(Path(__file__).with_name("digits").glob("*.png"))


@pytest.mark.parametrize("path", PICTURES, ids=lambda path: path.stem)
def test_a_picture_gives_the_number_in_its_name(reader, path):
    assert as_text(reader.read(np.asarray(Image.open(path).convert("RGB")))) == path.stem.split("-")[1]


def test_seeded_fonts_are_never_read_as_another_number(reader):
    right = 0
    for seed in (*range(60), 1049, 1071):
        *_, number, frame = sample(seed)
        numbers = re.findall(r"\d+", as_text(reader.read(frame)))
        assert numbers in ([], [number]), seed
        right += bool(numbers)
    assert right >= 35


@pytest.mark.parametrize(("face", "size"), [("8x16", 16), ("6x13-ISO8859-1", 13), ("DejaVuSans.ttf", 11)])
def test_numbers_in_the_fonts_of_terminals_and_toolkits_stay_readable(reader, face, size):
    for text in ("87858", "Score 603818", "00000060"):
        write(picture := plain("black", (200, 50)), text, (10, 10), size, face, fill="white")
        assert as_text(reader.read(np.asarray(picture))) == text


def test_the_stem_of_a_letter_is_no_1(reader):
    frame = np.asarray(Image.open(SCREENS / "tuning/lbreakout2_local.webp").convert("RGB"))
    assert reader.find(frame[250:310, 40:340], "Start Original Set").found


def test_the_neural_engine_reads_a_dotted_font_and_finds_no_other_number():
    reader, frame = (
        Reader(engine="neural"),
        np.asarray(Image.open(SCREENS / "tuning/icebreaker_help.webp").convert("RGB")),
    )
    assert reader.find(frame, "Nobody: 100").found.box.y < 40
    assert reader.find(frame, "Nobody: 700").found is None
