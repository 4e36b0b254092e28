"""Text on game screens: finding it and reading it."""

from gbscript.vision.ocr.reader import Reader, Search
from gbscript.vision.ocr.words import UNREADABLE, TextBox, as_text

__all__ = ["UNREADABLE", "Reader", "Search", "TextBox", "as_text"]
