import os

import numpy as np
import pytest

from gbscript.errors import MachineError
from gbscript.vision.ocr import Reader
from gbscript.vision.ocr import reader as reader_module
from tests.ocr.scenes import LOOKS, plain, write


@pytest.fixture
def batches(monkeypatch):
    """The number of strips in each call that a new Reader makes to Tesseract."""
    sizes = []
    open_engine = reader_module.open_engine

    def open_counted(language):
        engine = open_engine(language)
        recognise = engine.recognise
        engine.recognise = lambda strips: sizes.append(len(strips)) or recognise(strips)
        return engine

    monkeypatch.setattr(reader_module, "open_engine", open_counted)
    return sizes


def panel(*lines):
    picture = plain("navy")
    for row, line in enumerate(lines):
        write(picture, line, (20, 10 + 36 * row), fill="white")
    return np.array(picture)


def test_each_engine_reads_many_lines_in_one_call(each_engine, batches):
    reader = Reader()
    batches.clear()
    lines = ["New game", "Options", "Score 120", "Credits", "Quit"]
    assert reader.find(panel(*lines), "Credits").found.box.y in range(118, 130)
    assert len(batches) == 1
    assert [line.text for line in reader.read(panel(*lines))] == lines
    picture, _ = LOOKS["outlined"](1, "You win", 28, None)
    assert reader.find(np.asarray(picture), "You win").found
    reader.close()


def test_another_language(each_engine):
    picture = plain()
    write(picture, "Größe ändern", face="DejaVuSans.ttf")
    assert [line.text for line in Reader("deu").read(np.asarray(picture))] == ["Größe ändern"]


def test_a_missing_language_names_its_package():
    with pytest.raises(MachineError, match="chi_tra_vert") as error:
        Reader("eng+chi_tra_vert")
    assert error.value.hint.endswith("install -y tesseract-ocr-chi-tra-vert")


def test_a_missing_tesseract_names_its_package(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MachineError) as error:
        Reader()
    assert error.value.hint.endswith("install -y tesseract-ocr")


def test_a_damaged_language_file_is_reported(each_engine, monkeypatch, tmp_path):
    (tmp_path / "eng.traineddata").write_bytes(b"")
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    with pytest.raises(MachineError, match="Tesseract failed"):
        Reader()


def test_tesseract_gets_one_thread_and_games_do_not_inherit_the_limit(monkeypatch, tmp_path):
    monkeypatch.setattr("gbscript.vision.ocr.engine.find_spec", lambda name: None)
    monkeypatch.delenv("OMP_THREAD_LIMIT", raising=False)
    wrapper = tmp_path / "tesseract"
    wrapper.write_text(
        f'#!/bin/sh\necho "$OMP_THREAD_LIMIT" > "{tmp_path}/limit"\nPATH="${{PATH#*:}}" exec tesseract "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    Reader()
    assert (tmp_path / "limit").read_text() == "1\n"
    assert "OMP_THREAD_LIMIT" not in os.environ


def test_only_what_changed_is_read_again(batches):
    reader = Reader()
    reader.read(panel("New game", "Options", "Credits", "Score 120"))
    batches.clear()
    reader.read(panel("New game", "Options", "Credits", "Score 120"))
    assert batches == []
    reader.read(panel("Options", "New game", "Credits", "Score 120"))
    assert batches == []
    assert reader.read(panel("Options", "New game", "Credits", "Score 130"))[-1].text == "Score 130"
    assert batches == [1]


def test_nothing_stale_is_reported_from_a_reused_buffer():
    reader = Reader()
    frame = panel()
    for line in ["Score 100", "Score 1000", "Score 10", "", "Get ready now", "Get ready", "Score 100"]:
        frame[:] = panel("Options", line)
        assert [seen.text for seen in reader.read(frame)] == ["Options", line][: 1 + bool(line)]


def test_memory_is_bounded(batches, monkeypatch):
    monkeypatch.setattr(reader_module, "REMEMBERED_STRIPS", 3)
    reader = Reader()
    for score in range(8):
        assert reader.find(panel(f"Score {score}"), "Score").found
    batches.clear()
    assert reader.find(panel("Score 0"), "Score").found
    assert batches


def test_keep_going_stops_the_dearer_passes():
    reader = Reader()
    picture, _ = LOOKS["equally bright"](0, "Hidden", 24, None)
    assert reader.find(np.asarray(picture), "Hidden", lambda: False).found is None
    assert reader.find(np.asarray(picture), "Hidden").found
