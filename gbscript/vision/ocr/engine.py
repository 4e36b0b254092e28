"""Tesseract as a reader of strips: single lines of dark text on white."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Protocol

import PIL.Image

from gbscript.errors import MachineError
from gbscript.geometry import Image
from gbscript.machine import install_command

# Strips are already cut out and dark on light, so layout analysis and a second, inverted try are waste.
_ONE_LINE = 7
_SETTINGS = {"tessedit_do_invert": "0", "user_defined_dpi": "300"}


class StripWord(NamedTuple):
    """A word, and the columns of the strip that it spans."""

    text: str
    left: int
    right: int
    confidence: float


class Engine(Protocol):
    def recognise(self, strips: Sequence[Image]) -> list[list[StripWord]]:
        """The words of each strip."""

    def close(self) -> None: ...


def open_engine(language: str) -> Engine:
    """The fastest installed way to Tesseract. `language` is a code such as `eng`, or `eng+deu`."""
    tessdata = _find_tessdata(language)
    if tessdata and find_spec("tesserocr"):
        return LibraryEngine(language, tessdata)
    return CommandEngine(language)


class LibraryEngine:
    """Tesseract in this process, through tesserocr."""

    def __init__(self, language: str, tessdata: str) -> None:
        with _one_thread():
            import tesserocr
        try:
            self._api = tesserocr.PyTessBaseAPI(tessdata, language, psm=_ONE_LINE, variables=_SETTINGS)
        except RuntimeError as error:
            raise _broken(error) from error

    def recognise(self, strips: Sequence[Image]) -> list[list[StripWord]]:
        table = []
        for page, strip in enumerate(strips):
            height, width = strip.shape
            self._api.SetImageBytes(strip.tobytes(), width, height, 1, width)
            table += self._api.GetTSVText(page).splitlines()
        return _words_by_page(table, len(strips))

    def close(self) -> None:
        self._api.End()


class CommandEngine:
    """The `tesseract` command, through pytesseract. A batch is one TIFF file, so it starts once."""

    def __init__(self, language: str) -> None:
        self._language = language

    def recognise(self, strips: Sequence[Image]) -> list[list[StripWord]]:
        import pytesseract

        first, *rest = (PIL.Image.fromarray(strip) for strip in strips)
        config = f"--psm {_ONE_LINE}" + "".join(f" -c {name}={value}" for name, value in _SETTINGS.items())
        with tempfile.TemporaryDirectory(prefix="gbscript-ocr-") as folder, _one_thread():
            pages = Path(folder, "strips.tif")
            first.save(pages, save_all=True, append_images=rest)
            try:
                table = pytesseract.image_to_data(str(pages), self._language, config)
            except pytesseract.TesseractError as error:
                raise _broken(error) from error
        return _words_by_page(table.splitlines()[1:], len(strips))

    def close(self) -> None:
        """Nothing outlives a batch."""


def _words_by_page(table: list[str], pages: int) -> list[list[StripWord]]:
    words: list[list[StripWord]] = [[] for _ in range(pages)]
    for row in table:
        _, page, *_, left, _, width, _, percent, text = row.split("\t")
        if text.strip():
            word = StripWord(text.strip(), int(left), int(left) + int(width), float(percent) / 100)
            words[int(page) - 1].append(word)
    return words


def _find_tessdata(language: str) -> str | None:
    """The folder of language files, which tesserocr's wheels cannot find alone. Tesseract 4 does not name it."""
    try:
        listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True).stdout
    except FileNotFoundError:
        raise MachineError("Tesseract is not installed", install_command("tesseract-ocr")) from None
    heading, _, codes = listing.partition("\n")
    for code in language.split("+"):
        if code not in codes.split():
            raise MachineError(
                f"Tesseract has no language {code!r} (installed: {', '.join(codes.split()) or 'none'})",
                install_command(f"tesseract-ocr-{code.lower().replace('_', '-')}"),
            )
    folder = re.search(r'"(.+)"', heading)
    return folder[1] if folder else None


def _broken(error: Exception) -> MachineError:
    return MachineError(
        f"Tesseract failed: {error}", install_command("--reinstall", "tesseract-ocr", "tesseract-ocr-eng")
    )


@contextmanager
def _one_thread() -> Iterator[None]:
    """Keep OpenMP's spinning threads off the game's cores, without passing the limit on to the game."""
    before = os.environ.get("OMP_THREAD_LIMIT")
    os.environ["OMP_THREAD_LIMIT"] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop("OMP_THREAD_LIMIT", None)
        else:
            os.environ["OMP_THREAD_LIMIT"] = before
