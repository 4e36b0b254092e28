import pytest

from gbscript.vision.ocr import Reader, engine


@pytest.fixture(scope="module")
def reader():
    reader = Reader()
    yield reader
    reader.close()


@pytest.fixture(params=["tesserocr", "pytesseract"])
def each_engine(request, monkeypatch):
    """Makes a new Reader use each engine in turn."""
    if request.param == "tesserocr":
        pytest.importorskip("tesserocr")
    else:
        monkeypatch.setattr(engine, "find_spec", lambda name: None)
    return request.param
