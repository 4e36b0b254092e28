"""The ways in which programs and messages write a text, as a regex. It is valid for UTF-8 bytes too."""

from __future__ import annotations

import base64
import functools
import html.entities
import json
import re
from urllib.parse import quote_plus

_SHORTEST_PREFIX = 3
"""Characters. A message that cuts a text shorter than this gives nothing away."""
_CUT = r"(?:\\\w{0,4})?(?=\.\.\.)"
"""The place at which a message has cut a text short, perhaps inside an escape."""
_SHORTEST_ENCODED = 6
"""Bytes. The base64 or hexadecimal of a shorter text would match other text by chance."""
_IN_QUOTES = {"'": ("''", "'\\''", "'\"'\"'", "&apos;", "&#039;"), '"': ('""',)}
"""How shells, SQL, XML and CSV write a quote inside quotes."""


def pattern_of(text: str) -> str:
    """Returns a regex for the text with any of its characters escaped, cut short by `...`, or encoded as a whole."""
    head = "".join(f"(?:{_character(character)})" for character in text[:_SHORTEST_PREFIX])
    rest = "".join(f"(?:{_character(character)}|{_CUT})" for character in text[_SHORTEST_PREFIX:])
    return "|".join([head + rest, *map(re.escape, _encodings(text.encode(errors="replace")))])


@functools.cache
def _character(character: str) -> str:
    """Returns a regex for a character as URLs, markup, shells and the string literals of common languages have it."""
    if character.isascii() and character.isalnum():
        return character
    code, data = ord(character), character.encode(errors="replace")
    forms = {character, json.dumps(character)[1:-1], ascii(character)[1:-1], quote_plus(data), f"&#{code};"}
    forms |= {f"&{html.entities.codepoint2name.get(code, '#')};", *_IN_QUOTES.get(character, ())}
    forms |= {form.format(code) for form in ("&#x{:x};", "&#x{:X};", "\\u{:04x}", "\\u{:04X}", "\\u{{{:x}}}")}
    for form in ("%{:02X}", "%{:02x}", "%25{:02X}", "\\x{:02x}", "\\x{:02X}", "\\{:03o}", "\\{:03}"):
        forms.add("".join(map(form.format, data)))
    # Each further quoting doubles the backslashes, and may put one before any sign.
    longest_first = sorted(forms, key=lambda form: (-len(form), form))
    choices = "|".join(re.escape(form).replace("\\\\", r"\\{1,4}") for form in longest_first)
    return choices if character == "\\" else rf"{choices}|\\{{1,4}}{re.escape(character)}"


def _encodings(data: bytes) -> list[str]:
    """Returns the hexadecimal, and the part of the base64 that no neighbour changes at each of its three alignments."""
    if len(data) < _SHORTEST_ENCODED:
        return []
    aligned = [data[skipped : len(data) - (len(data) - skipped) % 3] for skipped in range(3)]
    encoded = [encode(part) for part in (data, *aligned) for encode in (base64.b64encode, base64.urlsafe_b64encode)]
    return list(dict.fromkeys([data.hex(), data.hex().upper(), *map(bytes.decode, encoded)]))
