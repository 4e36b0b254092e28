"""Tesseract as a reader of strips: single lines of dark text on white.

The library that the `tesseract` command is built on runs in this process, through its C interface. Starting the
command costs as much as reading fifty strips, and its threads can be limited only through the environment.
"""

from __future__ import annotations

import ctypes
import ctypes.util
import functools
import html
import re
import subprocess
from ctypes import c_char_p, c_int, c_void_p
from pathlib import Path
from typing import NamedTuple

from gbscript.errors import MachineError
from gbscript.geometry import Box, Image
from gbscript.machine import install_command

# Strips are already cut out and dark on light, so layout analysis and a second, inverted try are waste.
_ONE_LINE, _WHOLE_PICTURE = 7, 13
_SETTINGS = {b"tessedit_do_invert": b"0", b"user_defined_dpi": b"300"}
_WITH_CHOICES = {b"lstm_choice_mode": b"2", b"lstm_choice_iterations": b"1"}
"""Has the hOCR output list, for each character, the network's choices with their ratings."""

CLOSE_SECOND = 55
"""A second choice with this rating out of 100 may well be right. Unrelated letters are mostly rated under 35."""

_LINE_LEVEL, _WORD_LEVEL = "4", "5"
_CHOICE = re.compile(r"x_confs ([\d.]+)'>(.*?)</span>")
_FUNCTIONS = {
    "TessBaseAPICreate": (c_void_p, []),
    "TessBaseAPIInit3": (c_int, [c_void_p, c_char_p, c_char_p]),
    "TessBaseAPISetVariable": (c_int, [c_void_p, c_char_p, c_char_p]),
    "TessBaseAPISetPageSegMode": (None, [c_void_p, c_int]),
    "TessBaseAPISetImage": (None, [c_void_p, c_char_p, c_int, c_int, c_int, c_int]),
    "TessBaseAPIGetTsvText": (c_void_p, [c_void_p, c_int]),
    "TessBaseAPIGetHOCRText": (c_void_p, [c_void_p, c_int]),
    "TessDeleteText": (None, [c_void_p]),
    "TessBaseAPIDelete": (None, [c_void_p]),
}


class StripWord(NamedTuple):
    """A word, and the columns of the strip that it spans."""

    text: str
    left: int
    right: int
    confidence: float
    close_seconds: tuple[str, ...] = ()
    """The word with one letter changed to a second choice that the network rated highly."""


class Tesseract:
    """Reads strips in a language such as `eng` or `eng+deu`, or with a model's file. For one thread at a time."""

    def __init__(self, model: str | Path) -> None:
        if isinstance(model, Path):
            folder, language, layout = bytes(model.parent), model.stem, _WHOLE_PICTURE
        else:
            _require_language(model)
            folder, language, layout = None, model, _ONE_LINE
        self._library = _load_library()
        self._api = self._library.TessBaseAPICreate()
        self._gives_choices = isinstance(model, Path)
        self._library.TessBaseAPISetVariable(self._api, b"debug_file", b"/dev/null")
        if self._library.TessBaseAPIInit3(self._api, folder, language.encode()):
            self.close()
            if isinstance(model, Path):
                raise MachineError(f"Tesseract failed to load {model}", "install gbscript again")
            hint = install_command("--reinstall", *map(_package_of, language.split("+")))
            raise MachineError(f"Tesseract failed to load the language {language!r}", hint)
        # Loading a model resets every setting but that of the debug file.
        for name, value in (_SETTINGS | _WITH_CHOICES if self._gives_choices else _SETTINGS).items():
            self._library.TessBaseAPISetVariable(self._api, name, value)
        self._library.TessBaseAPISetPageSegMode(self._api, layout)

    def read(self, strip: Image) -> list[StripWord]:
        """Returns the words of a strip, from left to right."""
        if not self._api:
            raise ValueError("the reader is closed")
        # OpenMP's spinning threads would take the game's cores. This setting belongs to the calling thread alone.
        if hasattr(self._library, "omp_set_max_active_levels"):
            self._library.omp_set_max_active_levels(0)
        height, width = strip.shape
        self._library.TessBaseAPISetImage(self._api, strip.tobytes(), width, height, 1, width)
        table = self._take_text(self._library.TessBaseAPIGetTsvText(self._api, 0))
        page = self._take_text(self._library.TessBaseAPIGetHOCRText(self._api, 0)) if self._gives_choices else ""
        seconds = dict(map(_close_seconds, page.split("class='ocrx_word'")[1:]))
        return [word._replace(close_seconds=seconds.get(word.text, ())) for _, line in lines_in(table) for word in line]

    def _take_text(self, address: int | None) -> str:
        text = ctypes.string_at(address).decode(errors="replace") if address else ""
        self._library.TessDeleteText(address)
        return text

    def close(self) -> None:
        self._library.TessBaseAPIDelete(self._api)
        self._api = None


def lines_in(table: str) -> list[tuple[Box, list[StripWord]]]:
    """Returns the box and the words of each line in Tesseract's tab-separated output."""
    lines: list[tuple[Box, list[StripWord]]] = []
    for level, *_, left, top, width, height, percent, text in (row.split("\t") for row in table.split("\n") if row):
        if level == _LINE_LEVEL:
            lines.append((Box(int(left), int(top), int(width), int(height)), []))
        elif level == _WORD_LEVEL and text.strip():
            lines[-1][1].append(StripWord(text.strip(), int(left), int(left) + int(width), float(percent) / 100))
    return lines


def _close_seconds(hocr_word: str) -> tuple[str, tuple[str, ...]]:
    """Returns a word of hOCR, and its spellings with one letter changed to a close second choice."""
    places = [choices for part in hocr_word.split("lstm_choices")[1:] if (choices := _CHOICE.findall(part))]
    letters = [html.unescape(choices[0][1]).strip() for choices in places]
    return "".join(letters), tuple(
        "".join([*letters[:at], other, *letters[at + 1 :]])
        for at, (_, *others) in enumerate(places)
        for rating, other in others
        if float(rating) >= CLOSE_SECOND and other.isalpha() and letters[at].isalpha()
    )


@functools.cache
def _load_library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(ctypes.util.find_library("tesseract") or "libtesseract.so.5")
    except OSError as error:
        raise MachineError(f"Tesseract's library cannot be loaded: {error}", install_command("tesseract-ocr")) from None
    for name, (result, arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _require_language(language: str) -> None:
    try:
        listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True).stdout
    except FileNotFoundError:
        raise MachineError("Tesseract is not installed", install_command("tesseract-ocr")) from None
    installed = listing.partition("\n")[2].split()
    for code in language.split("+"):
        if code not in installed:
            raise MachineError(
                f"Tesseract has no language {code!r} (installed: {', '.join(installed) or 'none'})",
                install_command(_package_of(code)),
            )


def _package_of(code: str) -> str:
    return f"tesseract-ocr-{code.lower().replace('_', '-')}"
