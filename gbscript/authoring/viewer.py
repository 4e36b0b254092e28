"""A window on the user's desktop that shows a game's frames and takes the player's input."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gbscript.errors import InvalidInput, MachineError
from gbscript.timeline.trace import Input
from gbscript.x11.keysyms import parse_chord

with contextlib.redirect_stdout(None):  # its greeting
    import pygame

if TYPE_CHECKING:
    from gbscript.x11.capture import Frame

_BUTTONS = {1: "left", 2: "middle", 3: "right", 6: "back", 7: "forward"}
"""By pygame's numbers, in which 4 and 5 repeat the wheel."""
_KEYS = {
    pygame.K_LSHIFT: "Shift_L", pygame.K_RSHIFT: "Shift_R", pygame.K_LCTRL: "Control_L", pygame.K_RCTRL: "Control_R",
    pygame.K_LALT: "Alt_L", pygame.K_RALT: "Alt_R", pygame.K_LGUI: "Super_L", pygame.K_RGUI: "Super_R",
    pygame.K_MODE: "altgr", pygame.K_PRINTSCREEN: "Print", pygame.K_PAUSE: "Pause", pygame.K_KP_ENTER: "KP_Enter",
    pygame.K_KP_PLUS: "KP_Add", pygame.K_KP_MINUS: "KP_Subtract", pygame.K_KP_MULTIPLY: "KP_Multiply",
    pygame.K_KP_DIVIDE: "KP_Divide", pygame.K_KP_PERIOD: "KP_Decimal",
} | {getattr(pygame, f"K_KP{digit}"): f"KP_{digit}" for digit in range(10)}  # fmt: skip
"""The keys whose names in SDL are not names of X."""
_FIRST_KEY_WITHOUT_CHARACTER = 1 << 30


class Viewer:
    def __init__(self, display: str, title: str) -> None:
        self.closed = False
        self.left_out: set[str] = set()
        """The keys that the player pressed and no step can."""
        self._offset = 0, 0
        self._relative = False
        # Without acceleration SDL shows a frame through shared memory, and not through OpenGL.
        os.environ.update(DISPLAY=display, SDL_VIDEODRIVER="x11", SDL_FRAMEBUFFER_ACCELERATION="0")
        os.environ["SDL_MOUSE_FOCUS_CLICKTHROUGH"] = "1"
        try:
            pygame.display.init()
        except pygame.error as error:
            raise MachineError(f"cannot open a window on display {display}: {error}") from None
        pygame.display.set_caption(title)
        pygame.key.stop_text_input()  # or an input method would take some keys

    def show(self, frame: Frame) -> None:
        size, surface = (frame.box.w, frame.box.h), pygame.display.get_surface()
        if surface is None or surface.get_size() != size:
            surface = pygame.display.set_mode(size)
        surface.blit(pygame.image.frombuffer(frame.pixels.data, size, "RGB"), (0, 0))
        pygame.display.flip()
        self._offset = frame.offset

    def set_pointer(self, hidden: bool, grabbed: bool) -> None:
        """Does with the player's pointer what the game does with its own. Hidden and grabbed, it moves by distances."""
        if pygame.mouse.get_visible() == hidden:
            pygame.mouse.set_visible(not hidden)
        if self._relative != (hidden and grabbed):
            self._relative = hidden and grabbed
            pygame.event.set_grab(self._relative)

    def inputs(self) -> Iterator[Input]:
        """Yields what the player has done since the last call. The inputs have no time yet."""
        for event in pygame.event.get():
            down = event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN)
            if event.type == pygame.QUIT:
                self.closed = True
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP) and (key := self._key_name(event.key)):
                yield Input(0, "key", key, down)
            elif event.type == pygame.MOUSEMOTION:
                yield Input(0, "pointer", "by", event.rel) if self._relative else self._move_to(event.pos)
            elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button in _BUTTONS:
                yield from [] if self._relative else [self._move_to(event.pos)]
                yield Input(0, "button", _BUTTONS[event.button], down)
            elif event.type == pygame.MOUSEWHEEL:
                for way, notches in {"up": event.y, "down": -event.y, "right": event.x, "left": -event.x}.items():
                    yield from [Input(0, "button", f"wheel_{way}", pressed) for pressed in (True, False)] * notches

    def _move_to(self, point: tuple[int, int]) -> Input:
        """Returns the move to a point of the viewer. A drag that leaves the viewer stays at its edge."""
        sides = zip(point, pygame.display.get_window_size(), self._offset, strict=True)
        return Input(0, "pointer", "to", tuple(min(max(place, 0), side - 1) + start for place, side, start in sides))

    def _key_name(self, key: int) -> str | None:
        name = chr(key) if key < _FIRST_KEY_WITHOUT_CHARACTER and chr(key).isprintable() else pygame.key.name(key)
        try:
            return parse_chord(_KEYS.get(key, name))[0]
        except InvalidInput:
            self.left_out.add(f"the key '{name}'" if name else "a key with no name")
            return None

    def close(self) -> None:
        pygame.display.quit()
