"""Seven-segment and pixel fonts give their number or nothing, and never another number."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gbscript.vision.ocr import UNREADABLE, Reader, as_text
from tests.ocr.digit_fonts import sample
from tests.ocr.scenes import SCREENS, plain, write

PICTURES = sorted(Path(__file__).with_name("digits").glob("*.png"))
SEEDS = range(1000, 1100)
"""Most of the benchmark's seeds."""
UNREAD_SEED = 76


@pytest.mark.parametrize("path", PICTURES, ids=lambda path: path.stem)
def test_a_picture_gives_the_number_in_its_name(reader, path):
    assert as_text(reader.read(np.asarray(Image.open(path).convert("RGB")))) == path.stem.split("-")[1]


def test_seeded_fonts_are_never_read_as_another_number(reader):
    right = 0
    for seed in SEEDS:
        *_, number, frame = sample(seed)
        numbers = re.findall(r"\d+", as_text(reader.read(frame)))
        assert numbers in ([], [number]), seed
        right += bool(numbers)
    assert right >= 0.8 * len(SEEDS)


def test_a_number_that_is_left_unread_is_marked_and_explained(workspace):
    Image.fromarray(sample(UNREAD_SEED)[-1]).save(workspace.folder / "score.png")
    assert workspace.passes("- ocr_read: {image: score.png, as: score}").names["score"] == UNREADABLE
    assert "left unread" in workspace.record()["warnings"][0]
    assert "left unread" in workspace.fails("- ocr_find: {image: score.png, text: '123'}")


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
