"""From a key's name to the strokes that produce it on the server's layout."""

from __future__ import annotations

from collections.abc import Callable, Collection

from Xlib import X
from Xlib.protocol import request

from gbscript.errors import StepFailure
from gbscript.x11.connection import Connection, server_alive
from gbscript.x11.keysyms import keysym_of
from gbscript.x11.layout import KeyPlace, Xkb
from gbscript.x11.xtest import Encoder, RawConnection, Stroke


class Keyboard:
    """Finds keys on the layout, or maps them to spare keycodes and gives `before_remap` the undoing request."""

    def __init__(
        self, connection: Connection, raw: RawConnection, encoder: Encoder, before_remap: Callable[[bytes], None]
    ) -> None:
        self._connection = connection
        self._encoder = encoder
        self._before_remap = before_remap
        self._xkb = Xkb(raw)
        self._lent: dict[int, int] = {}
        """Keysym to spare keycode, the longest unused first."""
        self.refresh()

    @server_alive()
    def refresh(self) -> None:
        """Reads the layout and the locks again, since any program may change them at any time."""
        self._layout, self._locked = self._xkb.read()
        self._lent = {keysym: code for keysym, code in self._lent.items() if self._layout.plain[code] == keysym}
        self._free = list(self._layout.empty)

    @property
    def spare_keys(self) -> int:
        return len(self._free) + len(self._lent)

    def lacks(self, key: str) -> bool:
        return (keysym := keysym_of(key)) in self._lent or keysym not in self._layout.places

    def unmapped(self, keys: Collection[str]) -> set[int]:
        """Returns the keysyms of the keys that are neither on the layout nor on a spare keycode yet."""
        return {keysym_of(key) for key in keys if self.lacks(key)} - set(self._lent)

    def must_recycle(self, keys: Collection[str]) -> bool:
        return len(self.unmapped(keys)) > len(self._free)

    @server_alive()
    def provide(self, keys: Collection[str]) -> None:
        """Maps each of `keys` that the layout lacks to a spare keycode."""
        needed = {keysym_of(key) for key in keys if self.lacks(key)}
        if len(needed) > self.spare_keys:
            raise StepFailure(
                f"{len(needed)} keys are not on this layout, and only {self.spare_keys} keycodes are spare",
                "choose a layout that has them with display.layout, or type them outside a timeline",
            )
        for keysym in sorted(needed, key=lambda keysym: keysym not in self._lent):
            self._lent[keysym] = self._lent.pop(keysym, 0) or self._lend(keysym)
        if needed:
            self._connection.focus()

    def _lend(self, keysym: int) -> int:
        if self._free:
            keycode = self._free.pop()
            blank = request.ChangeKeyboardMapping._request.to_binary(first_keycode=keycode, keysyms=[(0, 0)])
            self._before_remap(blank)
        else:
            keycode = self._lent.pop(next(iter(self._lent)))
        request.ChangeKeyboardMapping(display=self._connection, first_keycode=keycode, keysyms=[(keysym, keysym)])
        return keycode

    def strokes(self, key: str, down: bool, typed: bool = False) -> tuple[Stroke, ...]:
        """Returns the strokes that press or release a key. A `typed` character is not changed by Caps Lock.

        Call this in the order in which the keys will be sent, since a lock key changes the keys after it.
        """
        keysym, num_lock = keysym_of(key), self._layout.num_lock
        place = KeyPlace(self._lent[keysym]) if keysym in self._lent else self._layout.places[keysym]
        stroke = self._encoder.key(place.keycode, down, shared=place.keycode in self._layout.modifiers)
        if not down:
            return (stroke,)
        wanted = self._locked & num_lock if typed else self._locked
        if place.num_lock is not None:
            wanted = wanted & ~num_lock | num_lock * place.num_lock
        if changed := wanted ^ self._locked:
            lock, restore = (self._xkb.set_locks(changed, locks) for locks in (wanted, self._locked))
            stroke = stroke._replace(request=lock + stroke.request, release=lock + stroke.release + restore)
        self._locked ^= {"Caps_Lock": X.LockMask, "Num_Lock": num_lock}.get(key, 0)
        # The level's modifiers go up again at once, so that they do not change the keys that overlap this one.
        before = (self._encoder.key(level, True, shared=True) for level in place.level_keys)
        return (*before, stroke, *(self._encoder.key(level, False) for level in place.level_keys))
