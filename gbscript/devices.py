"""The devices that a script gives its programs, besides the keyboard and the pointer."""

from __future__ import annotations

from typing import NamedTuple

from gbscript.errors import InvalidInput


class Devices(NamedTuple):
    """Its fields are top-level keys of a script."""

    gamepads: int = 0
    sound: bool = False

    def require_sound(self) -> None:
        if not self.sound:
            raise InvalidInput("there is no sound to listen to", "give the script `sound: true`, before its steps")

    def require_pad(self, index: int) -> None:
        if index >= self.gamepads:
            lack = f"there is no gamepad {index}, as they count from 0" if self.gamepads else "there is no gamepad"
            raise InvalidInput(lack, f"give the script `gamepads: {index + 1}`, before its steps")

    def as_settings(self) -> dict[str, int | bool]:
        """Returns the top-level keys that give a script these devices."""
        return {key: value for key, value in self._asdict().items() if value}
