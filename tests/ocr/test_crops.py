import cv2
import numpy as np
import pytesseract
import pytest

from gbscript.geometry import Box
from gbscript.vision.ocr import TextBox
from gbscript.vision.ocr.candidates import _shapes, grey_candidates
from gbscript.vision.ocr.crops import GAME_MODEL, as_strip, read_crops
from gbscript.vision.ocr.readings import Reading, best_words
from gbscript.vision.ocr.tesseract import StripWord, Tesseract
from gbscript.vision.ocr.words import UNREADABLE
from tests.ocr.scenes import LOOKS, plain, write


def crops_of(picture, read):
    return read_crops(read, grey_candidates(np.asarray(picture)), [], spare_effort=0)[0]


def reading(*words, cropped=False):
    """Each word is its text, its left edge and its confidence."""
    boxes = [TextBox(text, Box(left, 0, 10 * len(text), 14), confidence) for text, left, confidence in words]
    return Reading(boxes, 0.9, whole=True, cropped=cropped)


def chosen(*readings):
    return [word.text for word in sorted(best_words(readings), key=lambda word: word.box.x)]


@pytest.mark.parametrize("look", ["over a picture", "outlined", "shadowed"])
def test_the_model_of_games_fonts_reads_uncut_words_and_gives_no_number(look):
    picture, _ = LOOKS[look](0, "Bonus level 250", 24, "DejaVuSans-Bold.ttf")
    readings = crops_of(picture, Tesseract(GAME_MODEL).read)
    assert f"Bonus level {UNREADABLE}" in [each.line.text for each in readings]


def test_a_row_of_like_shapes_is_not_read():
    picture, given = plain(), []
    write(picture, "H" * 24, size=24)
    assert crops_of(picture, lambda strip: given.append(strip) or []) == given == []


def test_words_keep_their_order_when_tesseract_stretches_a_box_back():
    picture = plain()
    box = write(picture, "wife skew jolliest", size=24)

    def read(strip):
        width = strip.shape[1]
        spans = {"wife": (0, width // 4), "skew": (width // 3, width // 2), "jolliest": (1, width)}
        return [StripWord(text, *span, 0.95) for text, span in spans.items()]

    words = best_words(crops_of(picture, read))
    assert chosen(*crops_of(picture, read)) == ["wife", "skew", "jolliest"]
    assert all(word.box.w > box.w / 6 for word in words)


@pytest.mark.parametrize(
    ("cut", "crop", "kept"),
    [
        pytest.param([("Get", 0, 0.9), ("ready", 35, 0.9)], "Getready", ["Get", "ready"], id="spaces"),
        pytest.param([("Score:", 0, 0.8)], "score", ["Score:"], id="marks and case"),
        pytest.param([("505", 0, 0.8)], "SOS", ["505"], id="a number"),
        pytest.param([("Opt", 0, 0.95)], "Options", ["Options"], id="a piece"),
        pytest.param([("Optlcns", 0, 0.4)], "Options", ["Options"], id="a doubtful word"),
    ],
)
def test_a_crop_replaces_only_what_it_reads_better(cut, crop, kept):
    assert chosen(reading(*cut), reading((crop, 0, 0.99), cropped=True)) == kept


@pytest.mark.skipif(pytesseract.get_tesseract_version().major < 5, reason="Tesseract 4 gives no close seconds")
def test_a_clear_word_has_no_close_second_and_a_letter_between_two_has():
    def read(*texts):
        pictures = [plain("black", (130, 44)) for _ in texts]
        for picture, text in zip(pictures, texts, strict=True):
            write(picture, text, (12, 4), 30, "DejaVuSansMono.ttf", fill="white")
        (word,) = Tesseract(GAME_MODEL).read(as_strip(np.mean(pictures, axis=(0, 3)).astype(np.uint8)))
        return {word.text, *word.close_seconds}

    assert read("FIELD") == {"FIELD"}
    assert any(read(*["FIELD"] * n, *["EIELD"] * (20 - n)) == {"FIELD", "EIELD"} for n in range(20))


@pytest.mark.parametrize(("cut", "others"), [("Gaine", ("Game", "Gate")), ("Game", ("Game",))])
def test_a_close_second_counts_unless_both_models_read_the_same(cut, others):
    crop = Reading([TextBox("Game", Box(0, 0, 40, 14), 0.8, ("Gate",))], 0.7, whole=True, cropped=True)
    assert best_words([reading((cut, 0, 0.95)), crop])[0].other_readings == others


@pytest.mark.parametrize(("confidence", "kept"), [(0.9, ["to", "play"]), (0.95, ["toplay"])])
def test_a_space_that_a_sure_crop_shows_parts_a_less_sure_word(confidence, kept):
    crop = reading(("to", 0, 0.7), ("play", 20, 0.96), cropped=True)
    assert chosen(reading(("toplay", 0, confidence)), crop) == kept


def test_a_word_has_other_readings_and_a_number_has_none():
    cut = reading(("Gome", 0, 0.95), ("505", 60, 0.95))
    crop = reading(("Game", 0, 0.7), ("SOS", 60, 0.9), cropped=True)
    assert {word.text: word.other_readings for word in best_words([cut, crop])} == {"Gome": ("Game",), "505": ()}


@pytest.mark.parametrize("seed", range(20))
def test_shapes_are_measured_as_opencv_measures_them(seed):
    random = np.random.default_rng(seed)
    cut = (random.random(random.integers(1, 60, 2)) < random.random()).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cut)
    ours, measured = _shapes(cut)
    inked = cut.ravel() > 0
    assert np.array_equal(measured[ours[inked]], stats[labels.ravel()[inked]])
