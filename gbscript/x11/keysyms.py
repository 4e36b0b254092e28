"""Key names as people write them, and the keysyms they stand for."""

import functools
import importlib
import unicodedata

from gbscript.errors import InvalidInput
from gbscript.language.diagnostics import did_you_mean
from gbscript.pads.layout import button_name, split_name

_ALIASES = {
    "alt": "Alt_L", "altgr": "ISO_Level3_Shift", "capslock": "Caps_Lock", "cmd": "Super_L",
    "control": "Control_L", "ctrl": "Control_L", "del": "Delete", "enter": "Return", "esc": "Escape",
    "ins": "Insert", "meta": "Super_L", "numlock": "Num_Lock", "pagedown": "Page_Down", "pageup": "Page_Up",
    "pgdn": "Page_Down", "pgup": "Page_Up", "shift": "Shift_L", "spacebar": "space", "super": "Super_L",
    "win": "Super_L", "arrowleft": "Left", "arrowright": "Right", "arrowup": "Up", "arrowdown": "Down",
}  # fmt: skip
_CHARACTERS = {"\n": "Return", "\t": "Tab", " ": "space", "\b": "BackSpace", "\x1b": "Escape"}
_UNICODE_BASE = 0x1000000


@functools.cache
def _keysyms() -> dict[str, int]:
    # Loaded on demand: a script whose keys are all single characters is checked without it.
    table = {}
    for group in importlib.import_module("Xlib.keysymdef").__all__:
        for name, keysym in vars(importlib.import_module(f"Xlib.keysymdef.{group}")).items():
            if name.startswith("XK_"):
                table[name[3:].replace("XF86_", "XF86")] = keysym
    return table


@functools.cache
def _by_lowercase() -> dict[str, str]:
    # Sorted so that of Eacute and eacute the small letter wins: a name stands for a key, not for a capital.
    return {name.lower(): name for name in sorted(_keysyms())} | _ALIASES


def character_key(character: str) -> str:
    """Returns the name of the key that types exactly this character."""
    if character not in _CHARACTERS and unicodedata.category(character) in ("Cc", "Cs"):
        raise InvalidInput(f"the control character {character!r} cannot be typed", "use press, as in ctrl+c")
    return _CHARACTERS.get(character, character)


@functools.lru_cache(maxsize=1024)
def parse_chord(text: str) -> tuple[str, ...]:
    """Splits a chord such as `d`, `Enter`, `ctrl+s` or `pad:a` into the canonical names of its keys."""
    if len(text) == 1:
        return (_key(text),)
    names = [*text[:-2].split("+"), "+"] if text.endswith("++") else text.split("+")
    return tuple(dict.fromkeys(_key(name.strip()) for name in names))


def _key(name: str) -> str:
    if len(name) == 1:
        return character_key(name.lower()[0])
    if on_pad := split_name(name):
        return button_name(*on_pad)
    if proper := _by_lowercase().get(name.lower().replace(" ", "_")):
        return proper
    hint = did_you_mean(name, [*_by_lowercase().values(), *_ALIASES]) or "keys are X keysym names: a, space, F1"
    raise InvalidInput(f"unknown key '{name}'", hint)


def keysym_of(key: str) -> int:
    if len(key) > 1:
        return _keysyms()[key]
    return ord(key) if ord(key) < 0x100 else _UNICODE_BASE + ord(key)


def name_of(keysym: int) -> str | None:
    """Returns the name under which a script presses this keysym."""
    if 0x20 < keysym < 0x100 or (keysym > _UNICODE_BASE + 0xFF and keysym < _UNICODE_BASE + 0x110000):
        return chr(keysym % _UNICODE_BASE)
    return next((name for name, known in _keysyms().items() if known == keysym), None)
