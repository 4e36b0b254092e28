import ctypes
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from gbscript.errors import InvalidInput, MachineError
from gbscript.vision.ocr import Reader, pages
from gbscript.vision.ocr.tesseract import Tesseract
from tests.ocr.scenes import LOOKS, plain, write


@pytest.fixture
def strips(monkeypatch):
    """The strips that Tesseract is given."""
    given, read = [], Tesseract.read
    monkeypatch.setattr(Tesseract, "read", lambda self, strip: given.append(strip) or read(self, strip))
    return given


def panel(*lines):
    picture = plain("navy")
    for row, line in enumerate(lines):
        write(picture, line, (20, 10 + 36 * row), fill="white")
    return np.array(picture)


def test_find_all_gives_every_match_in_reading_order(reader):
    frame = panel("Buy 10 or buy 25", "Sell 3", "Rebuy 7")
    found = reader.find_all(frame, re.compile(r"(?i)buy (\d+)"), whole=False)
    assert [(each.match[1], each.inside_word) for each in found] == [("10", False), ("25", False), ("7", True)]
    assert [each.found.text for each in reader.find_all(frame, "buy")] == ["Buy", "buy"]


def test_another_language():
    picture = plain()
    write(picture, "Größe ändern", face="DejaVuSans.ttf")
    assert [line.text for line in Reader("deu").read(np.asarray(picture))] == ["Größe ändern"]


def test_a_missing_language_names_its_package():
    with pytest.raises(MachineError, match="chi_tra_vert") as error:
        Reader("eng+chi_tra_vert")
    assert error.value.hint.endswith("install -y tesseract-ocr-chi-tra-vert")


@pytest.mark.parametrize("language", ["rus", "no-such", "eng+kor"])
def test_the_neural_engine_refuses_a_language_that_it_cannot_read(language):
    with pytest.raises(InvalidInput, match=f"cannot read the language '{language.removeprefix('eng+')}'"):
        Reader(language, "neural")


def test_a_missing_tesseract_names_its_package(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MachineError) as error:
        Reader()
    assert error.value.hint.endswith("install -y tesseract-ocr")


def test_a_damaged_language_file_is_reported(monkeypatch, tmp_path):
    (tmp_path / "eng.traineddata").write_bytes(b"")
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    with pytest.raises(MachineError, match="Tesseract failed"):
        Reader()


def test_a_damaged_font_model_is_reported(tmp_path):
    (tmp_path / "games.traineddata").write_bytes(b"")
    with pytest.raises(MachineError, match=r"failed to load .*games\.traineddata"):
        Tesseract(tmp_path / "games.traineddata")


def test_settings_outlast_the_loading_of_the_model():
    tesseract, inverts = Tesseract("eng"), ctypes.c_int(1)
    api = ctypes.c_void_p(tesseract._api)
    tesseract._library.TessBaseAPIGetBoolVariable(api, b"tessedit_do_invert", ctypes.byref(inverts))
    assert not inverts.value


def test_tesseract_starts_no_threads_and_the_environment_is_never_changed():
    program = """
import os, sys, threading, numpy
from gbscript.vision.ocr.tesseract import Tesseract
sys.addaudithook(lambda event, arguments: event in ("os.putenv", "os.unsetenv") and print(arguments))
def read():
    before = len(os.listdir("/proc/self/task"))
    Tesseract("eng").read(numpy.random.default_rng(0).integers(0, 255, (40, 200), numpy.uint8))
    print(len(os.listdir("/proc/self/task")) - before)
threading.Thread(target=read).start()
"""
    unlimited = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
    assert subprocess.check_output([sys.executable, "-c", program], env=unlimited, text=True) == "0\n"


def test_an_interrupted_reading_is_not_remembered_as_finished(monkeypatch):
    reader = Reader()
    frame = np.asarray(LOOKS["equally bright"](0, "Hidden", 24, None)[0])
    reader.find(frame, "Hidden", lambda: False)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("gbscript.vision.ocr.survey.draw_strip", lambda *_: 1 / 0)
        reader.read(frame)
    assert reader.find(frame, "Hidden").found


def test_only_what_changed_is_read_again(strips):
    reader = Reader()
    reader.read(panel("New game", "Options", "Credits", "Score 120"))
    strips.clear()
    reader.read(panel("New game", "Options", "Credits", "Score 120"))
    assert strips == []
    reader.read(panel("Options", "New game", "Credits", "Score 120"))
    assert strips == []
    assert reader.read(panel("Options", "New game", "Credits", "Score 130"))[-1].text == "Score 130"
    assert len(strips) <= 2


def test_nothing_stale_is_reported_from_a_reused_buffer():
    reader = Reader()
    frame = panel()
    for line in ["Score 100", "Score 1000", "Score 10", "", "Get ready now", "Get ready", "Score 100"]:
        frame[:] = panel("Options", line)
        assert [seen.text for seen in reader.read(frame)] == ["Options", line][: 1 + bool(line)]


def test_memory_is_bounded(strips, monkeypatch):
    monkeypatch.setattr(pages, "REMEMBERED_LINES", 3)
    reader = Reader()
    for score in range(8):
        assert reader.find(panel(f"Score {score}"), "Score").found
    strips.clear()
    assert reader.find(panel("Score 0"), "Score").found
    assert strips


def test_keep_going_stops_the_dearer_passes():
    reader = Reader()
    picture, _ = LOOKS["equally bright"](0, "Hidden", 24, None)
    assert reader.find(np.asarray(picture), "Hidden", lambda: False).found is None
    assert reader.find(np.asarray(picture), "Hidden").found
