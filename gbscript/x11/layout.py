"""The keyboard layout and the locks that are in force now, read through the XKB extension.

The core protocol's keymap cannot say which modifier reaches which symbol, nor which of several layouts is active.
"""

from __future__ import annotations

import functools
import struct
from typing import NamedTuple

from gbscript.errors import MachineError
from gbscript.x11.keysyms import keysym_of
from gbscript.x11.xtest import RawConnection

_GET_STATE, _LATCH_LOCK_STATE, _GET_MAP = 4, 5, 8
_CORE_KEYBOARD = 0x100
_TYPES_SYMBOLS_AND_MODIFIERS = 7
_ASK_STATE_AND_MAP = struct.Struct("=BBHH2x BBHHH20x")
_LOCKS_AND_GROUP = struct.Struct("=11xBB")
_REPLY_HEADER_BYTES = 8
_MAP_HEADER = struct.Struct("=7xBxB2xB12xB6x")
"""The number of key types, the first keycode, the number of keys and the number of modifier keys."""
_KEY_TYPE = struct.Struct("=B4xB?x")
"""The modifiers that matter, the number of level entries, and whether a table of preserved modifiers follows."""
_LEVEL_ENTRY = struct.Struct("=?BB5x")
"""Whether the entry is active, its modifiers and its level."""
_KEY = struct.Struct("=4sBBH")
"""The key type of each group, the number of groups (in the low four bits), levels in a group, and keysyms in all."""
_LEVEL_KEYS = ((), ("Shift_L",), ("ISO_Level3_Shift",), ("ISO_Level3_Shift", "Shift_L"))
"""Ctrl and Alt are left out: a symbol that needs one of them would reach the program as a shortcut."""
_LAST_TYPEWRITER_KEY = 65


class KeyPlace(NamedTuple):
    """How to produce one keysym."""

    keycode: int
    level_keys: tuple[int, ...] = ()
    """The keycodes of the modifiers that must be down."""
    num_lock: bool | None = None
    """The state that Num Lock must have, or None if the key ignores Num Lock."""


class _Key(NamedTuple):
    keysyms: tuple[int, ...]
    mask: int
    levels: dict[int, int]

    def keysym(self, modifiers: int) -> int:
        level = self.levels.get(modifiers & self.mask, 0)
        return self.keysyms[level] if level < len(self.keysyms) else 0


class Layout:
    """One group of the server's keymap."""

    def __init__(self, reply: bytes, group: int) -> None:
        keys, self.modifiers = _parse_map(reply, group)
        self.plain = {keycode: key.keysym(0) for keycode, key in keys.items()}
        """The keysym of each keycode when no modifier is down."""
        self.empty = [keycode for keycode, key in keys.items() if not key.keysyms]
        modifier_key = {self.plain[keycode]: keycode for keycode in sorted(self.modifiers, reverse=True)}
        self.num_lock = self.modifiers.get(modifier_key.get(keysym_of("Num_Lock"), 0), 0)
        """Num Lock's bit among the modifiers."""
        ranked = []
        for rank, names in enumerate(_LEVEL_KEYS):
            level_keys = tuple(modifier_key.get(keysym_of(name), 0) for name in names)
            if not all(level_keys):
                continue
            held = sum({self.modifiers[keycode] for keycode in level_keys})
            for keycode, key in keys.items():
                for num_lock in (False, True) if key.mask & self.num_lock else (None,):
                    keysym = key.keysym(held | (self.num_lock if num_lock else 0))
                    # Games read positions, so the main block wins over a lower level on an odd key: ( is Shift+9.
                    ranked.append(
                        (keycode > _LAST_TYPEWRITER_KEY, rank, KeyPlace(keycode, level_keys, num_lock), keysym)
                    )
        self.places = {keysym: place for *_, place, keysym in sorted(ranked, reverse=True) if keysym}


def _parse_map(reply: bytes, group: int) -> tuple[dict[int, _Key], dict[int, int]]:
    """Returns each keycode's key in one group, and each modifier key's bits."""
    type_count, first_keycode, key_count, modifier_count = _MAP_HEADER.unpack_from(reply)
    at, types, keys = _MAP_HEADER.size, [], {}
    for _ in range(type_count):
        mask, entry_count, preserves = _KEY_TYPE.unpack_from(reply, at)
        at += _KEY_TYPE.size
        entries = _LEVEL_ENTRY.iter_unpack(reply[at : at + entry_count * _LEVEL_ENTRY.size])
        types.append((mask, {modifiers: level for active, modifiers, level in entries if active}))
        at += entry_count * (_LEVEL_ENTRY.size + 4 * preserves)
    for keycode in range(first_keycode, first_keycode + key_count):
        type_of_group, groups, width, count = _KEY.unpack_from(reply, at)
        keysyms = struct.unpack_from(f"={count}I", reply, at + _KEY.size)
        at += _KEY.size + 4 * count
        own = group % max(1, groups & 0xF)
        keys[keycode] = _Key(keysyms[own * width : (own + 1) * width], *types[type_of_group[own]])
    return keys, dict(struct.iter_unpack("BB", reply[at : at + 2 * modifier_count]))


class Xkb:
    """Reads the layout, and encodes the request that sets locks."""

    def __init__(self, raw: RawConnection) -> None:
        self._raw, self._opcode = raw, raw.xkb_opcode
        if self._opcode is None:
            raise MachineError("this X server has no XKEYBOARD extension")
        self._layout_of = functools.lru_cache(maxsize=1)(Layout)

    def read(self) -> tuple[Layout, int]:
        """Returns the active layout and the locked modifiers. Every key waits for this, so it is one raw round trip."""
        ask_state = self._opcode, _GET_STATE, 2, _CORE_KEYBOARD
        ask_map = self._opcode, _GET_MAP, 7, _CORE_KEYBOARD, _TYPES_SYMBOLS_AND_MODIFIERS
        state, keymap = self._raw.ask(_ASK_STATE_AND_MAP.pack(*ask_state, *ask_map), 2)
        locked, group = _LOCKS_AND_GROUP.unpack_from(state)
        return self._layout_of(keymap[_REPLY_HEADER_BYTES:], group), locked

    def set_locks(self, mask: int, locked: int) -> bytes:
        """Returns the request that gives the modifiers in `mask` their state in `locked`, without a key event."""
        return struct.pack("=BBHHBB8x", self._opcode, _LATCH_LOCK_STATE, 4, _CORE_KEYBOARD, mask, locked & mask)
